"""The dispatcher and the outcomes on a real database, with no service running."""

from collections import Counter
from datetime import timedelta

import pytest

from peerage_queue import policy
from peerage_queue.dispatcher import take_due
from peerage_queue.job import claim
from peerage_queue.kinds import Waiting, WorkKind
from peerage_queue.outcomes import Done, Fault, More, Parked, Retry, Stale
from peerage_queue.store import Subject, request_work
from peerage_queue.transitions import record
from peerage_store.database import open_pool
from tests.harness.stack import new_database

LEASE = timedelta(minutes=1)
FILL = """INSERT INTO work (kind, subject, workspace_id, due_at, waiting)
SELECT $1, n, $2::bigint + n % $3, now() + $4::interval, $5
FROM generate_series($6::bigint, $7) n"""
PAGES_READ = """SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class
WHERE relname ~ '^work($|_)'"""
MANY = {"workspaces": 10**6}
BACKLOGS = {
    "one backlog": {},
    "many backlogs": MANY,
    "many backing off": MANY | {"hours": 1},
    "many scheduled": MANY | {"hours": 1, "waiting": "schedule"},
}


@pytest.fixture(scope="module")
async def database(postgres, migrated):
    url = await new_database(postgres, migrated)
    async with open_pool(url, 3) as pool:
        # It drops the work of a workspace that does not exist.
        await pool.execute("ALTER TABLE work DISABLE TRIGGER on_erased")
        await pool.execute("ALTER TABLE work SET (autovacuum_enabled = false)")
        yield pool


@pytest.fixture
async def pool(database):
    await database.execute("TRUNCATE work")
    return database


async def fill(pool, subjects, *, first=1, workspaces=1, kind="verbatim", hours=0, waiting=None):
    delay = timedelta(hours=hours)
    await pool.execute(FILL, kind, first, workspaces, delay, waiting, subjects[0], subjects[-1])


async def pages_read_by_a_pass(pool, plans):
    async with pool.acquire() as db, db.transaction():
        await db.execute("UPDATE work SET published_at = NULL WHERE published_at IS NOT NULL")
        await db.execute(f"SET LOCAL plan_cache_mode = force_{plans}_plan")
        before = await db.fetchval(PAGES_READ)
        await take_due(db, {})
        return await db.fetchval(PAGES_READ) - before


async def take_statistics(pool, past):
    """Leaves the table empty of open work, and Postgres believing that it is as it was."""
    await fill(pool, range(10**6, 10**6 + 2000), **BACKLOGS.get(past, MANY))
    if past == "idle":
        await pool.execute("UPDATE work SET due_at = NULL")
    await pool.execute("VACUUM ANALYZE work")
    if past != "idle":
        await pool.execute("TRUNCATE work")


@pytest.mark.parametrize("past", ["idle", "one backlog", "many backlogs", "many scheduled"])
@pytest.mark.parametrize("backlog", BACKLOGS)
async def test_a_pass_does_not_grow_with_other_tenants_work(pool, backlog, past):
    await take_statistics(pool, past)
    pages = []
    for subjects in (range(1, 501), range(501, 5001)):
        await fill(pool, subjects, **BACKLOGS[backlog])
        pages.append([await pages_read_by_a_pass(pool, plans) for plans in ("custom", "generic")])

    for small, large in zip(*pages, strict=True):
        assert 0 < large < 3 * small


async def test_every_workspace_gets_its_share_and_no_more(pool):
    workspaces = 2 * policy.WORKSPACES_PER_PASS + 7
    await fill(pool, range(1, 10 * workspaces + 1), workspaces=workspaces)

    published, after = Counter(), {}
    for _ in range(6):
        due, after = await take_due(pool, after)
        published.update(row["workspace_id"] for row in due)

    assert published == dict.fromkeys(range(1, workspaces + 1), policy.SHARE)


@pytest.mark.parametrize("kind", [WorkKind.VERBATIM, WorkKind.EMBED_MESSAGES])
async def test_running_excerpts_and_indexing_count_against_the_share(pool, kind):
    await fill(pool, range(1, 11), kind=kind)
    due, _ = await take_due(pool, {})
    jobs = [await claim(pool, kind, row["subject"], LEASE) for row in due]
    await pool.execute("UPDATE work SET published_at = published_at - interval '30 s'")
    assert (await take_due(pool, {}))[0] == []

    await record(pool, jobs[0], Done())

    assert len((await take_due(pool, {}))[0]) == 1


async def test_parked_work_wakes_at_its_date(pool):
    await fill(pool, [1], kind="dream", waiting="schedule", hours=-1)
    await fill(pool, [2], kind="dream", waiting="schedule", hours=1)
    await fill(pool, [3], kind="distill", waiting="budget", hours=-1)

    published = [row["subject"] for _ in range(2) for row in (await take_due(pool, {}))[0]]

    assert sorted(published) == [1, 3]


@pytest.mark.parametrize("requested", [False, True])
async def test_a_step_that_asks_for_a_pause_is_woken_by_a_request_during_its_run(pool, requested):
    await fill(pool, [1], kind="distill")
    job = await claim(pool, WorkKind.DISTILL, 1, LEASE)
    if requested:
        await request_work(pool, [WorkKind.DISTILL], Subject(1, 1))

    await record(pool, job, More(timedelta(hours=1)))

    assert len((await take_due(pool, {}))[0]) == requested


async def test_stale_work_slows_down_and_shows_until_it_succeeds(pool):
    await fill(pool, [1], kind="distill")
    pauses = []
    for _ in range(10):
        await record(pool, await claim(pool, WorkKind.DISTILL, 1, LEASE), Stale())
        await request_work(pool, [WorkKind.DISTILL], Subject(1, 1))
        pause, cause = await pool.fetchrow("SELECT due_at - now(), last_error FROM work")
        pauses.append(pause.total_seconds())
        await pool.execute("UPDATE work SET due_at = now()")

    assert pauses[0] <= 0 and 50 < pauses[-1] <= 60
    assert "keeps changing" in cause
    await record(pool, await claim(pool, WorkKind.DISTILL, 1, LEASE), Done())
    assert tuple(await pool.fetchrow("SELECT stale_runs, last_error FROM work")) == (0, None)


async def test_a_halved_batch_grows_again_and_can_still_be_searched(pool):
    await fill(pool, [1], kind="distill")
    await pool.execute("UPDATE work SET halvings = $1", policy.MAX_HALVINGS)
    for _ in range(2 * policy.RUNS_TO_DOUBLE):
        await record(pool, await claim(pool, WorkKind.DISTILL, 1, LEASE), More())
    assert await pool.fetchval("SELECT halvings FROM work") == policy.MAX_HALVINGS - 2

    await pool.execute("UPDATE work SET halvings = $1", policy.MAX_HALVINGS)
    refusal = Retry("refused", fault=Fault.INPUT)
    await record(pool, await claim(pool, WorkKind.DISTILL, 1, LEASE), refusal)

    assert (await claim(pool, WorkKind.DISTILL, 1, LEASE)).bisection


@pytest.mark.parametrize(("alive_for", "attempts"), [(LEASE, 1), (-LEASE, 0)])
async def test_a_replica_with_no_model_leaves_anothers_findings(pool, alive_for, attempts):
    await fill(pool, [1], kind="distill")
    await pool.execute("TRUNCATE model_runners")
    runner = "INSERT INTO model_runners VALUES (gen_random_uuid(), '{distill}', now() + $1)"
    await pool.execute(runner, alive_for)
    for outcome in Retry("refused", fault=Fault.INPUT), Parked(Waiting.MODEL):
        await record(pool, await claim(pool, WorkKind.DISTILL, 1, LEASE), outcome)

    kept = await pool.fetchrow("SELECT attempts, (search IS NOT NULL)::int FROM work")

    assert tuple(kept) == (attempts, attempts)
