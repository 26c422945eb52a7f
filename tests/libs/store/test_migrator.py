"""Migrations on a database that is in use, with locks that are really held."""

import asyncio

import asyncpg
import pytest

from peerage_domain.errors import StartupError
from peerage_store.migrator import migrate
from tests.harness.api import eventually
from tests.harness.stack import new_database

TABLE = """CREATE TABLE things (id bigint PRIMARY KEY, n int);
INSERT INTO things SELECT generate_series(1, 25), 1;
"""
COLUMN = "ALTER TABLE things ADD COLUMN twice int;\n"
INDEX = "-- A comment.\nCREATE INDEX CONCURRENTLY by_n\n    ON things (n);\n"
FILL = """-- in batches
WITH batch AS (SELECT id FROM things WHERE id > $after ORDER BY id LIMIT 10),
filled AS (UPDATE things SET twice = 2 * n WHERE id IN (SELECT id FROM batch))
SELECT max(id) FROM batch;
"""


class Site:
    def __init__(self, url, folder):
        self.url, self.folder, self.said, self.connections = url, folder, [], []

    def migrate(self, *texts, **options):
        for number, text in enumerate((TABLE, *texts), start=1):
            (self.folder / f"{number}.sql").write_text(text)
        return asyncio.create_task(migrate(self.url, self.said.append, self.folder, **options))

    async def session(self, sql="SELECT"):
        connection = await asyncpg.connect(self.url, server_settings={"application_name": "report"})
        self.connections.append(connection)
        await connection.execute(sql)
        return connection

    async def value(self, sql):
        return await self.connections[0].fetchval(sql, timeout=30)

    async def says(self, words):
        async def said():
            return any(words in line for line in self.said)

        await eventually(said)

    async def index_is_valid(self):
        return await self.value(
            "SELECT indisvalid FROM pg_index WHERE indexrelid = 'by_n'::regclass"
        )


@pytest.fixture
async def site(postgres, tmp_path):
    site = Site(await new_database(postgres), tmp_path)
    await site.migrate()
    await site.session()
    yield site
    for connection in site.connections:
        connection.terminate()


async def test_requests_pass_a_migration_that_waits_for_a_lock(site):
    holder = await site.session("BEGIN; SELECT FROM things")
    migrating = site.migrate(COLUMN)
    await site.says(f"2.sql is waiting for PostgreSQL process {holder.get_server_pid()} (report)")

    assert await site.value("UPDATE things SET n = 2 WHERE id = 1 RETURNING n") == 2
    assert not migrating.done()
    await holder.execute("COMMIT")
    assert await migrating == ["2.sql"]


async def test_it_gives_up_by_naming_the_holder_and_keeps_what_it_did(site):
    holder = await site.session("BEGIN; SELECT FROM things")
    texts = "CREATE TABLE first ();", "CREATE TABLE second ();" + COLUMN

    with pytest.raises(StartupError, match=rf"3.sql could not .* {holder.get_server_pid()} "):
        await site.migrate(*texts, patience=2)

    assert await site.value("SELECT to_regclass('second')") is None
    await holder.execute("COMMIT")
    assert await site.migrate(*texts) == ["3.sql"]


async def test_an_index_is_built_beside_writers_and_other_migrators(site):
    writer = await site.session("BEGIN; UPDATE things SET n = 3 WHERE id = 1")
    first = site.migrate(INDEX)
    await site.says("2.sql is waiting")
    second = site.migrate(INDEX)
    await site.says("Another process is migrating")

    assert await site.value("UPDATE things SET n = 2 WHERE id = 2 RETURNING n") == 2
    # As the migrator of 0.1.0 does.
    await site.value("SELECT pg_advisory_xact_lock(hashtextextended('peerage migrations', 0))")
    await writer.execute("COMMIT")
    assert await asyncio.gather(first, second) == [["2.sql"], []]
    assert await site.index_is_valid()


async def test_an_index_that_a_crash_left_invalid_is_built_again(site):
    text = "CREATE TABLE once ();\n" + INDEX
    writer = await site.session("BEGIN; UPDATE things SET n = 3 WHERE id = 1")
    migrating = site.migrate(text)
    await site.says("2.sql is waiting")
    await site.value(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_progress_create_index"
        " WHERE datname = current_database()"
    )
    with pytest.raises(StartupError, match=r"2\.sql failed"):
        await migrating
    await writer.execute("COMMIT")
    assert await site.index_is_valid() is False

    assert await site.migrate(text) == ["2.sql"]
    assert await site.index_is_valid()


async def test_each_batch_commits_alone(site):
    await site.migrate(COLUMN)
    holder = await site.session("BEGIN; SELECT FROM things WHERE id = 15 FOR UPDATE")
    migrating = site.migrate(COLUMN, FILL)
    await site.says("3.sql is waiting")

    assert await site.value("SELECT count(twice) FROM things") == 10
    await holder.execute("COMMIT")
    await migrating
    assert await site.value("SELECT sum(twice) FROM things") == 50
