import asyncio
from datetime import UTC, datetime, timedelta

import asyncpg
import pytest

from tests.harness.api import eventually, refused
from tests.harness.scripted_model import stating

MAY = datetime(2024, 5, 1, tzinfo=UTC)
OF_WORKSPACE = "workspace_id = (SELECT id FROM workspaces WHERE name = $1)"


def counts(erasure):
    return erasure.message_count, erasure.conclusion_count, erasure.summary_count


async def contents(api, session):
    listed = await api.ListMessages(session_id=session, page={"size": 1000})
    return [message.content for message in listed.messages]


@pytest.fixture
async def connection(stack):
    """For holding locks, which is how these tests keep a write or a purge in flight."""
    opened = await asyncpg.connect(stack.settings["database_url"])
    yield opened
    await opened.close()


async def until_blocked(stack):
    waiting = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"  # noqa: E501
    await eventually(lambda: stack.sql(waiting))


@pytest.mark.parametrize("kind", ["message_id", "session_id", "peer_id", "whole_workspace"])
async def test_a_dry_run_changes_nothing_and_foretells_the_receipt(api, kind):
    written = await api.say("s", "ada", "I grow ferns. I keep bees.", *["ok"] * 19)
    await api.say("other", "ada", "I keep bees.")
    await api.say("other", "bob", "I live in Oslo.")
    await api.settle()
    names = {"message_id": written.messages[0].id, "session_id": "s", "peer_id": "ada"}
    target = {kind: names.get(kind, True)}

    dry = await api.Forget(dry_run=True, **target)

    going = [conclusion.content for conclusion in dry.preview.conclusions]
    assert "I grow ferns." in going
    assert ("I keep bees." in going) == (kind in ("peer_id", "whole_workspace"))
    assert written.messages[0].id in dry.preview.message_ids
    assert len(await contents(api, "s")) == 20
    assert not (await api.ListAuditLog()).entries
    assert counts(dry.erasure) == counts(await api.receipt(await api.Forget(**target)))


async def test_forgetting_message_17_of_50_leaves_49_and_blocks_its_replay(stack, api):
    said = [f"I like opera number {n}." for n in range(50)]
    said[16] = "I grow thistlewick."
    written = await api.say("s", "ada", *said, created_at=MAY)
    clone = (await api.CloneSession(session_id="s")).session.id
    await api.settle()

    await api.receipt(await api.Forget(message_id=written.messages[16].id))
    replay = await api.say("s", "ada", *said, created_at=MAY)
    await api.settle()

    assert replay.forgotten_count == 1
    assert len(await contents(api, "s")) == len(await contents(api, clone)) == 49
    assert len(await api.believed("ada")) == 49
    assert await stack.tables_holding("thistlewick") == []
    assert await stack.sql(f"SELECT 1 FROM summaries WHERE {OF_WORKSPACE}", api.workspace)


async def test_a_stalled_purge_hides_its_target_and_holds_up_no_one_else(stack, api, connection):
    await api.say("s", "ada", "I grow marrowgleam.", "I keep bees.")
    await api.say("kept", "ada", "I keep bees.")
    await api.settle()
    async with connection.transaction():
        await connection.execute(
            f"SELECT pg_advisory_xact_lock(id) FROM peers WHERE {OF_WORKSPACE}", api.workspace
        )
        forgotten = await api.Forget(session_id="s")
        await until_blocked(stack)

        assert await api.believed("ada") == ["I keep bees."]
        await api.say("new", "bob", "I play the cello.")
        assert await api.found("cello marrowgleam") == ["I play the cello.", "I keep bees."]
        assert await eventually(lambda: api.believed("bob")) == ["I play the cello."]
        await api.say("kept", "ada", "I grow marrowgleam.")

    await api.receipt(forgotten)
    await api.settle()
    held = {belief.content: belief.times_derived for belief in await api.beliefs("ada")}
    assert held == {"I keep bees.": 1, "I grow marrowgleam.": 1}


@pytest.mark.parametrize("target", [{"peer_id": "ada"}, {"whole_workspace": True}])
async def test_an_append_in_flight_leaves_no_row_behind(stack, api, connection, target):
    await api.say("s", "ada", "Hello.")
    await api.settle()
    # The append stores its row, then waits here to ask for work.
    async with connection.transaction():
        await connection.execute(
            f"SELECT FROM work WHERE {OF_WORKSPACE} AND kind = 'verbatim' FOR UPDATE", api.workspace
        )
        append = asyncio.create_task(api.say("s", "ada", "I grow brindlemoss."))
        await until_blocked(stack)
        forgotten = await api.Forget(**target)
        early = await api.GetErasure(erasure_id=forgotten.erasure.id, wait=True, deadline=2)
        assert not early.erasure.HasField("completed_at")

    await append
    assert (await api.receipt(forgotten)).message_count == 2
    assert await stack.tables_holding("brindlemoss") == []


async def test_a_derivation_in_flight_stores_nothing_of_what_was_forgotten(
    model_stack, model_api, model
):
    asked, released = asyncio.Event(), asyncio.Event()

    async def slowly(call):
        asked.set()
        await released.wait()
        return stating({"vellowbark": "ada grows vellowbark", "bees": "ada keeps bees"})(call)

    model.on("deriver", "extract", slowly)
    written = await model_api.say("s", "ada", "I grow vellowbark.", "I keep bees.")
    settling = asyncio.create_task(model_api.settle())
    await asked.wait()
    await model_api.receipt(await model_api.Forget(message_id=written.messages[0].id))
    released.set()
    await settling

    assert await model_api.believed("ada") == ["ada keeps bees"]
    assert await model_stack.tables_holding("vellowbark") == []


async def test_erasures_that_overlap_all_complete(stack, api):
    written = await api.say("s", "ada", *(f"I grow duskpetal number {n}." for n in range(40)))
    await api.CloneSession(session_id="s")
    await api.settle()
    targets = [
        {"message_id": written.messages[3].id},
        {"session_id": "s"},
        {"session_id": "s"},
        {"peer_id": "ada"},
        {"whole_workspace": True},
    ]

    replies = await asyncio.gather(*(api.Forget(**t) for t in targets), return_exceptions=True)

    assert {r.code().name for r in replies if isinstance(r, Exception)} == {"NOT_FOUND"}
    receipts = [await api.receipt(r) for r in replies if not isinstance(r, Exception)]
    assert [sum(column) for column in zip(*map(counts, receipts), strict=True)][:2] == [80, 40]
    assert await stack.tables_holding("duskpetal") == []
    assert await stack.tables_holding(api.workspace) == []


async def test_a_forgotten_peer_leaves_neither_name_nor_key(stack, api):
    await api.ChangeMembers(session_id="s", join={"ysolde": {"observe_others": True}})
    for batch in range(3):
        mine = [{"peer_id": "ysolde", "content": f"I own kite {batch}-{n}."} for n in range(100)]
        await api.AddMessages(session_id="hers", messages=mine, request_id=f"ysolde-{batch}")
    await api.say("s", "bob", "I keep bees.", *["ok"] * 19)
    await api.settle()
    await api.PinConclusion(conclusion_id=(await api.beliefs("ysolde"))[0].id)
    ((key,),) = await stack.sql("SELECT id FROM peers WHERE name = 'ysolde'")

    forgotten = await api.Forget(peer_id="ysolde")
    assert await contents(api, "hers") == []
    assert "kite" not in str(await api.found("kite")) + str(await api.ListConclusions())
    with refused("PEER_NOT_FOUND"):
        await api.GetPeer(peer_id="ysolde")

    assert (await api.receipt(forgotten)).message_count == 300
    assert await stack.tables_holding("ysolde") == []
    assert await api.believed("bob") == ["I keep bees."]
    for holding in (
        "messages WHERE $1 = ANY(witnesses || audience)",
        "summaries WHERE $1 = ANY(witnesses)",
        "derivations WHERE $1 = ANY(audience)",
        "work WHERE peer_id = $1",
        "audit_log WHERE peer_id = $1",
    ):
        assert not await stack.sql(f"SELECT 1 FROM {holding}", key), holding
    newest = (await api.ListAuditLog()).entries[0]
    assert (newest.action, newest.ids) == ("forget", [forgotten.erasure.id])


async def test_retention_forgets_old_messages_and_what_came_from_them(stack, api):
    now = datetime.now(UTC)
    await api.say("s", "ada", "I grow emberleaf.", created_at=now - timedelta(days=31))
    await api.say("s", "ada", "I keep bees.", created_at=now - timedelta(days=29))
    await api.settle()

    await api.UpdateWorkspace(configuration={"retention_days": 30})

    async def logged():
        return (await api.ListAuditLog(actor="retention")).entries

    (entry,) = await eventually(logged)
    receipt = (await api.GetErasure(erasure_id=entry.ids[0], wait=True)).erasure
    assert (receipt.requested_by, receipt.message_count) == ("retention", 1)
    assert await contents(api, "s") == await api.believed("ada") == ["I keep bees."]
    assert await stack.tables_holding("emberleaf") == []
