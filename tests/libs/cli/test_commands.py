import asyncio
import json

import pytest

from tests.harness.commands import invoke
from tests.harness.scripted_model import refusal
from tests.harness.stack import new_database, run_cli


def runner(stack, api):
    variables = {
        "PEERAGE_URL": stack.grpc_address,
        "PEERAGE_WORKSPACE": api.workspace,
        "PEERAGE_API_KEY": "",
        "COLUMNS": "200",
    }

    async def cli(*arguments, code=0, stdin=None):
        done = await asyncio.to_thread(invoke, *arguments, stdin=stdin, **variables)
        assert done.exit_code == code, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.output

    return cli


@pytest.fixture
def cli(stack, api):
    return runner(stack, api)


async def test_what_is_added_is_found_shown_and_answered_from(cli):
    await cli("add", "I", "keep", "bees.", "--at", "2025-03-01T09:30+01:00", "--wait")
    await cli("add", "-", "-p", "bo", stdin="\ufeffThe tax is due.\r\n".encode())

    best = (await cli("search", "insects", "--json"))["hits"][0]["message"]
    assert (best["createdAt"], best["utcOffsetMinutes"]) == ("2025-03-01T08:30:00Z", 60)
    assert "I keep bees." in await cli("search", "-c", "insects", "-p", "user")
    assert "“I keep bees.”  user in cli" in await cli("ask", "Any hobbies?", "--as", "user")
    assert "- Mar 2025: I keep bees." in await cli("brief", "order", "honey", "jars")
    assert "turn" in await cli("brief", "beekeeping", "--why")
    assert (await cli("context", "--about", "user")).count("I keep bees.") >= 2
    assert [peer["id"] for peer in (await cli("show", "--json"))["peers"]] == ["bo", "user"]
    messages = (await cli("show", "-s", "cli", "--json"))["messages"]
    assert [message["content"] for message in messages] == ["I keep bees.", "The tax is due."]


async def test_a_new_user_is_told_what_to_do_first(cli):
    assert "`peerage add`" in await cli("show", code=1)


async def test_a_conclusion_is_explained_corrected_pinned_retracted_and_restored(cli, api):
    await cli("add", "Hello! I live in Oslo.", "--wait")
    (wrong,) = await api.beliefs("user")
    assert "“I live in Oslo.”  user in cli" in await cli("explain", wrong.id)

    right = (await cli("correct", wrong.id, "I live in Bergen.", "--json"))["id"]
    assert await api.believed("user") == ["I live in Bergen."]
    assert "Oslo" in await cli("show", "user", "--history")
    assert "pinned" in await cli("correct", right, "--pin")
    await cli("correct", right, "--retract")
    assert await api.believed("user") == []
    await cli("correct", right, "--restore")
    assert await api.believed("user") == ["I live in Bergen."]


async def test_forgetting_shows_what_would_go_and_needs_a_yes(cli, api):
    await cli("add", "I keep bees.", "--wait")

    preview = await cli("forget", "-s", "cli", "--dry-run", "--yes")
    assert "I keep bees." in preview
    assert "1 message, 1 conclusion" in preview
    assert "Pass --yes" in await cli("forget", "-s", "cli", code=1)
    assert await api.believed("user") == ["I keep bees."]
    assert "Erased 1 message, 1 conclusion" in await cli("forget", "-s", "cli", "--yes")
    assert await api.believed("user") == []


async def test_users_text_is_never_markup_or_a_terminals_command(cli, api):
    peer = "[red]\x9bada"
    await cli("add", "I like [/bold] :smile: \x1b]0;title\x07 tea.", "-p", peer, "--wait")
    (belief,) = await api.beliefs(peer)

    for command in (
        ("search", "tea"),
        ("search", "-c", "tea"),
        ("ask", "tea?"),
        ("context", "--about", peer),
        ("show", peer),
        ("show", "-s", "cli"),
        ("explain", belief.id),
    ):
        printed = await cli(*command)
        assert "[/bold] :smile:" in printed, command
        assert not {"\x1b", "\x07", "\x9b"} & set(printed), command


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("show", "nobody"), "No peer 'nobody'"),
        (("explain", "x"), "No conclusion"),
        (("add", "hi", "--at", "01/02/2024"), "ISO 8601"),
        (("add", "x" * 25_001), "25,000"),
        (("add", " "), "empty"),
        (("correct", "x"), "Give one of"),
        (("forget", "-p", "a", "-s", "b"), "Name one of"),
        (("usage", "--by", "week"), "day, peer"),
    ],
)
async def test_a_mistake_gets_one_line_with_its_cause(cli, api, arguments, cause):
    await api.EnsureWorkspace()
    (line,) = (await cli(*arguments, code=1)).splitlines()
    assert cause in line


async def test_status_usage_and_reindex(model_stack, model_api):
    cli = runner(model_stack, model_api)
    await cli("add", "I keep bees.", "--wait")

    assert "extract" in await cli("usage")
    assert int((await cli("usage", "--json"))["total"]["inputTokens"]) >= 100
    before = int((await cli("status", "--json"))["counts"]["completed"])
    await cli("reindex", "--wait")
    assert int((await cli("status", "--json"))["counts"]["completed"]) > before
    assert "pending" in await cli("status", "--retry")


@pytest.mark.slow
async def test_a_backup_of_a_running_peerage_restores_with_its_search(
    start_stack, postgres, tmp_path
):
    private = await start_stack(database_url="")
    api, file = private.api(), tmp_path / "memory.dump"
    await api.say("s", "ada", "I keep bees.")
    await api.settle()
    assert (await run_cli("backup", file, "--data-dir", private.data_dir))[0] == 0
    assert file.stat().st_mode & 0o077 == 0
    assert "exists" in (await run_cli("backup", file, "--data-dir", private.data_dir))[2]
    assert "already in use" in (await run_cli("restore", file, "--data-dir", private.data_dir))[2]

    empty = await new_database(postgres)
    (junk := tmp_path / "junk").write_text("not a backup")
    assert "archive" in (await run_cli("restore", junk, database_url=empty))[2]
    assert (await run_cli("restore", file, database_url=empty))[0] == 0
    restored = (await start_stack(database_url=empty)).api(api.workspace)
    await restored.settle()
    assert await restored.believed("ada") == ["I keep bees."]
    assert await restored.found("insects") == ["I keep bees."]


async def test_the_doctor_names_each_broken_part_and_how_to_mend_it(
    stack, own_model, tmp_path, nobody
):
    own_model.intercept = lambda call: refusal(401, "no") if call.body["model"] == "bad" else None
    code, printed, _ = await run_cli(
        "doctor",
        "--json",
        url=stack.grpc_address,
        data_dir=tmp_path,
        database_url=f"postgresql://me:hunter2@{nobody}/db",
        llm_base_url=own_model.url,
        llm_model="good",
        qdrant_url=f"http://{nobody}",
        rerank_base_url=f"http://{nobody}",
        rerank_model="gone",
        models__extract__model="bad",
    )

    checks = {check["part"]: check for check in json.loads(printed)["checks"]}
    failed = {part for part, check in checks.items() if check["state"] == "failed"}
    assert (code, failed) == (1, {"PostgreSQL", "Qdrant", "Reranker", "Model for extract"})
    assert "PEERAGE_DATABASE_URL" in checks["PostgreSQL"]["detail"]
    assert "384" in checks["Embedder"]["detail"]
    assert "hunter2" not in printed


async def test_show_gives_roles_names_and_tool_messages(cli, api):
    await api.EnsurePeer(peer_id="bot", display_name="Hal")
    await api.say("s", "bot", "", tool={"calls": [{"id": "1", "name": "ls"}]})

    assert "bot Hal assistant" in " ".join((await cli("show")).split())
    assert "[Tool call] ls()" in await cli("show", "-s", "s")
