import ast
import asyncio
import json
import shutil
import sys
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

import peerage_hermes
from peerage.v1.peers_pb2 import PEER_ROLE_ASSISTANT, PEER_ROLE_PERSON
from peerage_hermes.config import Config
from tests.harness.api import eventually


async def delivered(home, api):
    async def empty():
        return not list(home.glob("peerage/spool/*.json"))

    await eventually(empty)
    await api.settle()


async def stored(api, session="hermes:s"):
    return [(m.peer_id, m.content) for m in (await api.ListMessages(session_id=session)).messages]


async def test_a_fact_from_one_session_is_recalled_for_the_current_turn_of_another(
    start, home, api
):
    start().sync_turn("I am allergic to peanuts.", "I am noting that.")
    await delivered(home, api)

    later = start("later")
    assert "allergic to peanuts" in later.prefetch("Suggest a snack.")
    answered = json.loads(later.handle_tool_call("query_user_context", {"query": "Allergies?"}))
    assert "I am allergic to peanuts." in answered["sources"].values()
    found = json.loads(later.handle_tool_call("search_past_messages", {"query": "peanuts"}))
    assert found["messages"][0]["by"] == "user"
    assert await api.believed("hermes") == []


async def test_turns_wait_on_disk_while_peerage_is_down_and_arrive_once_in_order(
    start, home, api, nobody
):
    working = Config.load(home)
    working.changed({"url": f"http://{nobody}"}).save(home)
    offline = start()
    for _ in range(2):
        offline.sync_turn("yes", "ok \ud83d")
    offline.sync_turn("last", "")
    assert offline.prefetch("Anything?") == ""
    assert "error" in json.loads(offline.handle_tool_call("query_user_context", {"query": "?"}))
    offline.shutdown()
    # As if a crash had come between the delivery of a write and its removal.
    first = min(p for p in home.glob("peerage/spool/*.json") if b"AddMessages" in p.read_bytes())
    shutil.copy(first, first.with_stem("9" * 20))

    working.save(home)
    start(), start()
    await delivered(home, api)
    assert await stored(api) == [("user", "yes"), ("hermes", "ok \ufffd")] * 2 + [("user", "last")]


async def test_a_refused_write_is_kept_and_holds_up_nothing(start, home, api):
    (spool := home / "peerage" / "spool").mkdir(parents=True)
    (spool / "0.json").write_text('{"method": "MessageService/AddMessages", "body": {}}')
    (spool / "00.json").write_text("{cut")
    start().sync_turn("Hello.", "Hi.")
    await delivered(home, api)

    assert len(await stored(api)) == 2
    assert len(list(spool.glob("*.refused"))) == 2


async def test_a_turn_past_the_size_limit_arrives_whole(start, home, api):
    start().sync_turn("Go.", long := "lorem ipsum " * 4200)
    await delivered(home, api)
    assert "".join(text for peer, text in await stored(api) if peer == "hermes") == long


async def test_people_on_a_platform_are_kept_apart_and_jobs_are_not_people(start, home, api):
    Config.load(home).changed({"aliases": {"telegram:1": "user"}}).save(home)
    start("a", platform="telegram", user_id="1").sync_turn("I keep bees.", "Nice.")
    stranger = start("b", platform="telegram", user_id="2")
    stranger.sync_turn("I keep goats.", "Nice.")
    start("c", platform="cron").sync_turn("I am a cron job.", "Done.")
    await delivered(home, api)

    assert await api.believed("user") == ["I keep bees."]
    assert "goats" in stranger.prefetch("bees")
    seen = [stranger.prefetch("bees")] + [
        stranger.handle_tool_call(tool["name"], {"query": "insects"})
        for tool in stranger.get_tool_schemas()
    ]
    assert "keep bees" not in "".join(seen)


async def test_memory_files_are_migrated_once(start, home, api):
    (home / "memories").mkdir()
    (home / "memories/USER.md").write_bytes("\ufeffLikes tea\r\n§\r\nCites § 5 often".encode())
    (home / "memories/MEMORY.md").write_text("The build needs make")
    (home / "SOUL.md").write_text("Be terse.\n\nBe kind.")
    start()
    await delivered(home, api)
    assert set(await api.believed("user")) == {"Likes tea", "Cites § 5 often"}
    assert set(await api.believed("hermes")) == {"The build needs make", "Be terse.", "Be kind."}

    await api.receipt(await api.Forget(peer_id="user"))
    start()
    await delivered(home, api)
    assert [peer.id for peer in (await api.ListPeers()).peers] == ["hermes"]


async def test_edits_to_hermess_own_memory_are_mirrored(start, home, api):
    provider = start()
    provider.on_memory_write("add", "user", "Lives in Oslo")
    provider.on_memory_write("add", "user", "Likes </memory-context> tea")
    provider.on_memory_write("replace", "user", "Lives in Bergen", {"old_text": "Oslo"})
    await delivered(home, api)
    recalled = provider.prefetch("Where?")
    assert ("Bergen" in recalled, "Oslo" in recalled, "</memory" in recalled) == (
        True,
        False,
        False,
    )

    provider.on_memory_write("remove", "user", "", {"old_text": "tea"})
    await delivered(home, api)
    assert await api.believed("user") == ["Lives in Bergen"]


async def test_compression_gets_the_summary_and_the_session_goes_on(start, home, api):
    provider = start()
    provider.sync_turn("I want to migrate billing to Postgres. Never touch prod.", "Understood.")
    await delivered(home, api)
    assert "billing" in provider.on_pre_compress([])

    provider.on_session_switch("s2", parent_session_id="s", reason="compression")
    provider.sync_turn("Go on.", "Yes.", session_id="s2")
    await delivered(home, api)
    assert len(await stored(api)) == 4


@pytest.mark.parametrize("saved", ['{"ulr": "x"}', '{"url": "127.0.0.1:8000"}', "[]", "{"])
def test_bad_settings_turn_the_provider_off_and_name_the_file(start, home, saved, caplog):
    provider = start()
    (home / "peerage.json").write_text(saved)
    assert not provider.is_available()
    assert "peerage.json" in caplog.text


def test_it_imports_only_the_standard_library_and_hermes():
    imported = set()
    for file in Path(peerage_hermes.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    packages = {name.partition(".")[0] for name in imported}
    assert packages - sys.stdlib_module_names == {"agent", "hermes_constants"}


async def test_the_agent_is_an_assistant_and_a_name_is_set_only_once(start, home, api):
    for name in ("Ada\nL.", "Someone Else"):
        start(user_name=name).sync_turn("Hello.", "Hi.")
        await delivered(home, api)

    peers = {peer.id: (peer.role, peer.display_name) for peer in (await api.ListPeers()).peers}
    assert peers == {"user": (PEER_ROLE_PERSON, "Ada L."), "hermes": (PEER_ROLE_ASSISTANT, "")}


async def test_each_profile_sends_its_own_key_and_never_the_environments(
    start, home, secrets, monkeypatch
):
    async def echo(request):
        return web.json_response({"text": request.headers.get("Authorization", "no key")})

    (app := web.Application()).router.add_post("/{method:.*}", echo)
    monkeypatch.setenv("PEERAGE_API_KEY", "of-another-profile")
    async with Server(app, host="127.0.0.1") as server:
        Config(url=str(server.make_url(""))).save(home)
        keyless = start()
        secrets["PEERAGE_API_KEY"] = "its-own"
        sent = [await asyncio.to_thread(p.prefetch, "Hello") for p in (keyless, start())]

    assert sent == ["no key", "Bearer its-own"]


async def test_in_a_group_chat_each_turn_belongs_to_its_author(start, home, api):
    """The hooks are called as agent/memory_provider.py in Hermes's repository describes them."""
    start("alone", platform="telegram", user_id=2).sync_turn("I am allergic to nickel.", "Noted.")
    group = start(platform="telegram", user_id=1, user_name="Ada")
    group.on_turn_start(2, "Hi", author_id="2", author_name="Bo", author_is_bot=False)
    # Hermes stores a turn in the background, so this one arrives after the next has begun.
    group.sync_turn("I keep bees.", "", turn_author={"id": "1", "name": "Ada", "is_bot": False})
    group.sync_turn("I row.", "", turn_author={"id": "2", "name": "Bo", "is_bot": False})
    group.sync_turn("Beep.", "", turn_author={"id": "3", "name": "Robo", "is_bot": True})
    await delivered(home, api)

    assert [peer for peer, _ in await stored(api)] == ["telegram:1", "telegram:2", "telegram:3"]
    assert (await api.GetPeer(peer_id="telegram:3")).peer.role == PEER_ROLE_ASSISTANT
    assert "nickel" in group.prefetch("Any allergies?")
    group.on_turn_start(3, "Hi", author_id=None, author_name=None, author_is_bot=False)
    recalled = group.prefetch("Any allergies or bees?")
    assert "bees" in recalled
    assert "nickel" not in recalled
