"""When an upgrade from the stored 0.1.0 database counts as finished."""

import asyncpg
import pytest

from peerage_queue.upgrade import finish
from peerage_store.database import open_pool
from peerage_store.migrator import migrate
from peerage_store.upgrade import SQL
from tests.compatibility.checksums import FIXTURES
from tests.harness.stack import new_database, run_cli


async def test_a_new_database_has_nothing_to_wait_for(postgres):
    url = await new_database(postgres)

    await migrate(url, print)

    async with open_pool(url, 1) as pool:
        assert await SQL.is_finished.value(pool)


async def test_only_what_may_be_0_1_0_is_waited_for_and_then_refused(postgres):
    url = await new_database(postgres)
    assert (await run_cli("restore", FIXTURES / "0.1.0/database.dump", database_url=url))[0] == 0
    named = {
        name: await asyncpg.connect(url, server_settings={"application_name": name})
        for name in ("", "app - 127.0.0.1:4000", "memory", "psql", "pg_dump")
    }
    old = named[""]
    await old.execute("CREATE ROLE monitor LOGIN")
    monitor = await asyncpg.connect(url, user="monitor")
    claim = "UPDATE work SET lease = gen_random_uuid(), due_at = 'infinity'"
    await old.execute(claim)

    async with open_pool(f"{url}&application_name=memory", 2) as pool, pool.acquire():
        assert not await SQL.is_finished.value(pool)
        waited_for = {int(line.split()[1]) for line in await SQL.old_connections.column(pool)}
        await finish(pool)

    assert waited_for == {connection.get_server_pid() for connection in list(named.values())[:3]}
    assert await old.fetchval("SELECT count(lease) FROM work") == 0
    for statement in (claim, "SELECT name FROM migrations"):
        with pytest.raises(asyncpg.RaiseError, match="can no longer use it"):
            await old.execute(statement)
    for connection in (monitor, *named.values()):
        await connection.close()
