"""The disk that holds Peerage's data fills up. It only says so: no real disk is filled."""

import shutil
import signal
from types import SimpleNamespace

import asyncpg
import psutil
import pytest

from peerage_context.index.edge.store import EdgeStore
from peerage_context.index.store import MAX_CHUNKS, Address, Marker, Point, Sparse, Where
from peerage_domain.errors import Unavailable
from peerage_runtime.rpc.errors import public_error
from tests.harness.api import eventually
from tests.harness.stack import Stack

PRETENDING = """
import os, shutil
real = shutil.disk_usage
full = os.path.join(os.path.dirname(__file__), "full")
shutil.disk_usage = lambda path: real(path)._replace(free=0) if os.path.exists(full) else real(path)
"""


@pytest.fixture
async def up(tmp_path):
    """With its private PostgreSQL. Its disk is full while the file `full` exists."""
    (tmp_path / "sitecustomize.py").write_text(PRETENDING)
    stack = await Stack(tmp_path, PYTHONPATH=tmp_path).start()
    yield stack
    await stack.stop()


def postgres_of(stack):
    pid = (stack.data_dir / "postgres" / "postmaster.pid").read_text().split()[0]
    return psutil.Process(int(pid))


async def test_erasure_outlasts_indexing_and_a_full_disk_is_no_lost_index(tmp_path, monkeypatch):
    def leave(megabytes):
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=megabytes << 20))

    store, point = EdgeStore(tmp_path), Point(MAX_CHUNKS, Sparse([1], [1]), 1, Address(1))
    await store.create("c", None)
    await store.upsert("c", [point], Marker("g", 1))

    leave(50)
    with pytest.raises(Unavailable, match=f"The disk that holds {tmp_path} is full: 50 MB"):
        await store.upsert("c", [point])
    await store.delete("c", Where(1))
    assert await store.count("c", Where(1)) == 0

    await store.close()
    leave(0)
    with pytest.raises(Unavailable, match="is full"):
        await store.watermarks("c", [0])


async def test_the_disk_of_the_database_is_named(postgres):
    connection = await asyncpg.connect(postgres)
    with pytest.raises(asyncpg.PostgresError) as caught:
        await connection.execute("DO 'BEGIN RAISE disk_full; END'")
    await connection.close()
    assert str(public_error(caught.value)) == "The disk that holds the database is full."


@pytest.mark.slow
async def test_indexing_names_the_disk_waits_and_goes_on(up, tmp_path):
    api, named = up.api(), f"The disk that holds {up.data_dir / 'index'} is full"

    async def failures():
        return (await api.GetQueueStatus(hurry=True)).failures

    await api.say("s", "ada", "I keep bees.")
    await api.settle()
    (tmp_path / "full").touch()
    await api.say("s", "ada", *(f"I keep note{n}." for n in range(20)))

    assert named in (await eventually(failures))[0].cause
    assert named in up.log.read_text()
    found = await api.SearchMessages(query="bees")
    assert (found.hits[0].message.content, found.lag.keyword_items) == ("I keep bees.", 20)

    (tmp_path / "full").unlink()
    await api.settle()
    assert len(await api.found("keep", limit=100)) == 21


@pytest.mark.slow
async def test_a_crash_leaves_no_postgres_and_its_own_end_names_the_disk(up, tmp_path):
    server = postgres_of(up)

    async def has_ended():
        return not server.is_running() or server.status() == psutil.STATUS_ZOMBIE

    # Like the SIGBUS of a mapped file with no room, but it leaves no core dump.
    assert await up.stop(signal.SIGKILL) == -signal.SIGKILL
    await eventually(has_ended)

    await up.start()
    (tmp_path / "full").touch()
    postgres_of(up).send_signal(signal.SIGQUIT)
    assert await up.process.wait() == 1
    assert f"The disk that holds {up.data_dir} is full." in " ".join(up.log.read_text().split())
