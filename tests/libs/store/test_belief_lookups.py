"""Looking beliefs up by id reads only those beliefs, whatever Postgres's statistics say."""

import json

import asyncpg
import pytest

from peerage_store.reads.beliefs import SQL, BeliefView
from peerage_store.reads.catalog import ReadBounds, locate
from peerage_store.statements import Statement

BELIEFS = 200


def rows_read(node):
    own = (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]
    return own * ("Relation Name" in node) + sum(map(rows_read, node.get("Plans", [])))


@pytest.mark.slow
async def test_a_lookup_does_not_walk_a_peer_whose_beliefs_are_newer_than_the_statistics(
    start_stack,
):
    stack = await start_stack()
    api = stack.api()
    await stack.sql("ALTER TABLE beliefs SET (autovacuum_enabled = false)")
    for start in range(0, BELIEFS, 100):
        await api.say("s", "ada", *(f"I own {n} red bicycles." for n in range(start, start + 100)))
    await api.settle()
    db = await asyncpg.connect(stack.settings["database_url"])
    await db.execute("SET enable_seqscan = off")
    names = await locate(db, api.workspace, peers=["ada"])
    view = BeliefView(ReadBounds(names.workspace), names.peer("ada"), names.peer("ada"))
    asked = [key for (key,) in await db.fetch("SELECT id FROM conclusions LIMIT 10")]

    explain = Statement(f"EXPLAIN (ANALYZE, FORMAT JSON) {SQL.for_conclusions.sql}")
    plan = await explain.value(db, lookup=view.lookup(), columns=view.columns(), conclusions=asked)

    assert len(await view.for_conclusions(db, asked)) == 10
    assert rows_read(json.loads(plan)[0]["Plan"]) < BELIEFS / 2
    await db.close()


async def test_a_briefing_that_has_found_its_peer_reads_nothing_once_the_peer_is_hidden(stack, api):
    await api.say("s", "ada", "I keep bees.")
    await api.settle()
    db = await asyncpg.connect(stack.settings["database_url"])
    names = await locate(db, api.workspace, peers=["ada"])
    ada = names.peer("ada")
    view = BeliefView(ReadBounds(names.workspace), ada, ada, brief=True)
    assert await view.newest(db, 10)

    async with db.transaction():
        # The purge has to delete this row, so it cannot be what empties the read.
        await db.execute("SELECT FROM beliefs WHERE observed_id = $1 FOR KEY SHARE", ada)
        await api.Forget(peer_id="ada")
        assert await db.fetch("SELECT FROM beliefs WHERE observed_id = $1", ada)
        assert not await view.newest(db, 10)
    await db.close()
