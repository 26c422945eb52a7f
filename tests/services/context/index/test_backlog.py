"""A read looks for its own unindexed items without walking its workspace's other work."""

from peerage_context.index.index import SQL
from peerage_store.database import open_pool, transaction
from tests.harness.stack import new_database

OPEN_WORK = """INSERT INTO work (kind, subject, workspace_id, peer_id, due_at)
SELECT 'index_conclusions', n, 1, n, now() FROM generate_series(1, 3000) n"""
ROWS_READ = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
WHERE relname ~ '^work($|_)'"""


async def test_one_peers_backlog_is_found_by_its_key(postgres, migrated):
    async with (
        open_pool(await new_database(postgres, migrated), 1) as pool,
        transaction(pool) as db,
    ):
        await db.execute("ALTER TABLE work DISABLE TRIGGER on_erased")
        await db.execute(OPEN_WORK)
        await db.execute("SET LOCAL plan_cache_mode = force_generic_plan")
        asked = {"workspace": 1, "kinds": ["index_conclusions"], "previous": [], "subjects": [7]}

        backlog = await SQL.backlog.rows(db, work=SQL.of_one_subject.clause(), **asked)

        assert [row["subject"] for row in backlog] == [7]
        assert 0 < await db.fetchval(ROWS_READ) < 10
