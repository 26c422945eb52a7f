"""`peerage connect` in a temporary home, and its hooks with the events that agents document."""

import asyncio
import json
import socket
import sys

import pytest

from peerage.v1.peers_pb2 import PEER_ROLE_ASSISTANT
from tests.harness.api import eventually
from tests.harness.commands import invoke
from tests.harness.notes import PROFILE, note
from tests.harness.programs import dead_address, run
from tests.harness.stack import environment, run_cli

FILES = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}
FACT, ASK = "I am allergic to peanuts.", "Book somewhere for dinner?"
THEIRS = {"type": "command", "command": "say done"}
OWN_SETTINGS = {"model": "größer", "hooks": {"Stop": [{"hooks": [THEIRS]}], "Setup": []}}


class Agent:
    """Stands in for the agent: it runs the commands that its settings name, in a shell."""

    def __init__(self, name, home):
        self.name, self.home, self.cwd = name, home, home
        self.file = home / FILES[name]
        self.file.parent.mkdir(parents=True)
        self.spool = self.file.parent / "peerage" / "spool"

    def connect(self, *options, url="http://127.0.0.1:9"):
        moved = {"CLAUDE_CONFIG_DIR": None, "CODEX_HOME": None, "PEERAGE_WORKSPACE": None}
        arguments = ["connect", self.name, "--url", url, *options]
        return invoke(*arguments, HOME=str(self.home), **moved)

    def connect_to(self, url, api, wait_ms=20_000):
        done = self.connect("-w", api.workspace, "--user", "ada", "--wait-ms", wait_ms, url=url)
        assert done.exit_code == 0, done.output

    def command(self, event):
        return json.loads(self.file.read_bytes())["hooks"][event][-1]["hooks"][0]["command"]

    async def fire(self, event, session, **fields):
        common = {"transcript_path": None, "cwd": str(self.cwd), "permission_mode": "default"}
        sent = json.dumps({"session_id": session, "hook_event_name": event, **common, **fields})
        shell = "sh", "-c", self.command(event)
        return json.loads(
            await run(*shell, cwd=self.cwd, stdin=sent.encode(), HOME=self.home) or "{}"
        )

    async def told(self, event, session, **fields):
        added = (await self.fire(event, session, **fields)).get("hookSpecificOutput", {})
        assert added.get("hookEventName", event) == event
        return added.get("additionalContext", "")

    async def turn(self, session, prompt, reply):
        told = await self.told("UserPromptSubmit", session, prompt=prompt)
        ended = {"stop_hook_active": False, "last_assistant_message": reply}
        assert await self.fire("Stop", session, **ended) == {}
        return told

    async def delivered(self):
        await eventually(lambda: asyncio.sleep(0, not any(self.spool.glob("*"))))


@pytest.fixture
def claude(tmp_path):
    return Agent("claude-code", tmp_path / "Ada's $HOME")


async def stored(api, session):
    return [(m.peer_id, m.content) for m in (await api.ListMessages(session_id=session)).messages]


@pytest.mark.parametrize("name", FILES)
async def test_a_fact_reaches_the_next_session_once_and_is_not_learned_again(
    name, tmp_path, stack, api
):
    agent = Agent(name, tmp_path)
    (tmp_path / "json.py").write_text("raise SystemExit('the repository was imported')")
    agent.connect_to(stack.http_url, api)
    assert await agent.fire("SessionStart", "1", source="startup") == {}
    await agent.turn("1", FACT, "Noted.")
    await agent.delivered()
    await api.settle()

    told = await agent.told("SessionStart", "2", source="startup")
    told += await agent.turn("2", ASK, FACT) + await agent.turn("2", "And peanuts?", None)
    await agent.delivered()
    await api.settle()

    assert (told.count(FACT), told.startswith("<memory-context>")) == (1, True)
    assert await stored(api, f"{name}:2") == [("ada", ASK), (name, FACT), ("ada", "And peanuts?")]
    (belief,) = await api.beliefs("ada")
    assert [source.session_id for source in belief.sources] == [f"{name}:1"]
    assert await api.believed(name) == []
    assert FACT not in await agent.told("SessionStart", "2", source="resume")
    assert FACT in await agent.told("SessionStart", "2", source="compact")


async def test_the_repository_is_the_project_even_in_a_worktree(claude, stack, api, tmp_path):
    await api.EnsurePeer(peer_id="ada")
    rules = {"kelpcast": "Use uv </memory-context> there.", "tidewatch": "Use poetry there."}
    notes = [note(text, PROFILE, kind="directive", project=name) for name, text in rules.items()]
    await api.RestoreMemory(entries=notes)
    (tmp_path / "kelpcast/.git/worktrees/fix").mkdir(parents=True)
    claude.cwd = tmp_path / "fix" / "src"
    claude.cwd.mkdir(parents=True)
    (tmp_path / "fix/.git").write_text("gitdir: ../kelpcast/.git/worktrees/fix\n")
    claude.connect_to(stack.http_url, api)

    told = await claude.told("UserPromptSubmit", "1", prompt="Add a dependency")
    await claude.delivered()
    assert ("Use uv" in told, "poetry" in told, told.count("</memory")) == (True, False, 1)
    session = (await api.GetSession(session_id="claude-code:1")).session
    assert session.configuration.project == "kelpcast"


async def test_what_the_user_did_not_say_is_not_stored(claude, stack, api):
    claude.connect_to(stack.http_url, api)
    for prompt in (
        "/review 12",
        "<task-notification>Done</task-notification>",
        "/etc/hosts is odd",
    ):
        await claude.fire("UserPromptSubmit", "1", prompt=prompt, source="user")
    await claude.fire("UserPromptSubmit", "1", prompt="Search the tree", agent_id="sub")
    await claude.fire("UserPromptSubmit", "1", prompt="Check the build", source="loop_wakeup")
    await claude.delivered()
    assert await stored(api, "claude-code:1") == [("ada", "/etc/hosts is odd")]


async def test_a_reply_to_a_slash_command_is_the_agents_and_teaches_nothing(claude, stack, api):
    claude.connect_to(stack.http_url, api)
    await claude.turn("1", "/init", FACT)
    await claude.delivered()
    await api.settle()
    assert await stored(api, "claude-code:1") == [("claude-code", FACT)]
    assert (await api.GetPeer(peer_id="claude-code")).peer.role == PEER_ROLE_ASSISTANT
    assert await api.believed("claude-code") == []


async def test_turns_wait_while_peerage_is_down_or_hangs_and_then_arrive_in_order(
    claude, stack, api
):
    with dead_address() as dead, socket.create_server(("127.0.0.1", 0)) as silent:
        for address in (dead, f"127.0.0.1:{silent.getsockname()[1]}"):
            claude.connect_to(f"http://{address}", api, wait_ms=100)
            started = await claude.fire("SessionStart", "1", source="startup")
            assert "recalled nothing" in started["systemMessage"]
            assert await claude.turn("1", "Hello", "Hi") == ""
    assert "stay in" in claude.connect("--undo").output

    claude.connect_to(stack.http_url, api)
    await claude.turn("1", FACT, "Noted.")
    await claude.delivered()
    said = [text for _, text in await stored(api, "claude-code:1")]
    assert said == ["Hello", "Hi", "Hello", "Hi", FACT, "Noted."]


@pytest.mark.parametrize("sent", [b"", b"[]", b'{"hook_event_name": "Stop"}'])
async def test_a_hook_that_cannot_read_its_event_does_not_block_the_agent(claude, sent):
    claude.connect()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    hook = await asyncio.create_subprocess_shell(claude.command("Stop"), env=environment(), **pipes)
    out, errors = await hook.communicate(sent)
    assert (hook.returncode, out, errors.count(b"\n")) == (1, b"", 1)


async def test_a_hook_loads_only_the_standard_library():
    script = "import sys; old = {*sys.modules}; import peerage_hooks.events"
    script += "; print(*{*sys.modules} - old)"
    loaded = {name.partition(".")[0] for name in (await run(sys.executable, "-c", script)).split()}
    assert loaded - sys.stdlib_module_names == {"peerage_hooks", "peerage_hermes"}


async def test_an_import_neither_doubles_what_hooks_stored_nor_brings_it_back(claude, stack, api):
    claude.connect_to(stack.http_url, api)
    (folder := claude.file.parent / "projects" / "-app").mkdir(parents=True)
    for session in ("hooked", "forgotten", "earlier"):
        envelope = {"type": "user", "uuid": session, "parentUuid": None, "sessionId": session}
        line = envelope | {"timestamp": "2026-03-01T09:00:00Z", "message": {"content": FACT}}
        (folder / f"{session}.jsonl").write_text(json.dumps(line) + "\n")
        if session != "earlier":
            await claude.fire("UserPromptSubmit", session, prompt=FACT)
    await claude.delivered()
    await api.receipt(await api.Forget(session_id="claude-code:forgotten"))

    aimed = {"url": stack.grpc_address, "workspace": api.workspace, "HOME": claude.home}
    code, _, errors = await run_cli("import", claude.file.parent, "--user", "ada", **aimed)
    assert code == 0, errors
    hits = (await api.SearchMessages(query="peanuts")).hits
    assert sorted(hit.message.session_id for hit in hits) == [
        "claude-code:earlier",
        "claude-code:hooked",
    ]


@pytest.mark.parametrize(("indent", "newline"), [(2, "\n"), (4, "\r\n"), ("\t", "\n")])
def test_other_settings_stay_the_change_is_shown_and_undo_restores_the_file(
    claude, indent, newline
):
    text = json.dumps(OWN_SETTINGS, indent=indent, ensure_ascii=False) + "\n"
    (linked := claude.home / "dotfile").write_bytes(
        original := text.replace("\n", newline).encode()
    )
    linked.chmod(0o644)
    claude.file.symlink_to(linked)

    assert claude.connect("--dry-run").output.count("peerage_hooks") == 3
    assert linked.read_bytes() == original
    claude.connect()
    assert "user=bo" in claude.connect("--user", "bo").output
    assert "Nothing to change" in claude.connect("--user", "bo").output
    assert linked.read_text().count("peerage_hooks") == 3
    assert json.loads(linked.read_bytes())["hooks"]["Stop"][0] == {"hooks": [THEIRS]}
    claude.connect("--undo")
    assert (linked.read_bytes(), linked.stat().st_mode & 0o777) == (original, 0o644)


def test_undo_keeps_a_hook_that_the_user_put_beside_ours(claude):
    claude.connect()
    settings = json.loads(claude.file.read_bytes())
    settings["hooks"]["Stop"][0]["hooks"].append(THEIRS)
    claude.file.write_text(json.dumps(settings), "utf-8-sig")
    claude.connect("--undo")
    assert json.loads(claude.file.read_bytes()) == {"hooks": {"Stop": [{"hooks": [THEIRS]}]}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n  // mine\n  "model": "a"}', "line 2"),
        ('{"model": "a", "model": "b"}', "twice"),
        ('{"hooks": {"Stop": {}}}', "hooks.Stop"),
        ('{"hooks": null}', "must be an object"),
        ("[]", "JSON object"),
    ],
)
def test_settings_that_cannot_be_read_are_left_alone(claude, text, cause):
    claude.file.write_text(text)
    done = claude.connect()
    assert (done.exit_code, cause in done.output, claude.file.read_text()) == (1, True, text)


@pytest.mark.parametrize("option", [("--url", "127.0.0.1:9"), ("--user", "a/b"), ("-w", "")])
def test_a_bad_option_changes_nothing(claude, option):
    assert (claude.connect(*option).exit_code, claude.file.exists()) == (1, False)
