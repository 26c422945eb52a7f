"""The disk that holds the embedded index fills up."""

import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from peerage_context.index.edge import EdgeStore
from peerage_context.index.store import MAX_CHUNKS, Address, Marker, Point, Sparse, Where
from peerage_domain.errors import Unavailable
from tests.harness.api import eventually
from tests.harness.stack import Stack, new_database


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("Only root can make a small disk.")
    yield folder
    subprocess.run(["umount", folder], check=True)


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


@pytest.mark.slow
async def test_indexing_names_the_disk_waits_and_goes_on(postgres, small_disk, tmp_path):
    (tmp_path / "data").symlink_to(small_disk)
    stack = await Stack(tmp_path, database_url=await new_database(postgres)).start()
    api, notes = stack.api(), [f"I keep note{n}." for n in range(20)]

    async def failures():
        return (await api.GetQueueStatus(hurry=True)).failures

    try:
        await api.say("s", "ada", "I keep bees.")
        await api.settle()
        with (small_disk / "filler").open("wb") as filler:
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(small_disk).free)
        await api.say("s", "ada", *notes)

        assert "The disk that holds" in (await eventually(failures))[0].cause
        assert "The disk that holds" in stack.log.read_text()
        found = await api.SearchMessages(query="bees")
        assert (found.hits[0].message.content, found.lag.keyword_items) == ("I keep bees.", 20)

        (small_disk / "filler").unlink()
        await api.settle()
        assert len(await api.found("keep", limit=100)) == 21
    finally:
        assert await stack.stop() == 0
