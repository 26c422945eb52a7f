"""The embedded index once it has more than one shard. The sizes are small so that it soon has."""

import asyncio

import numpy as np
import psutil
import pytest

from peerage_context.index.edge.collection import ShardSizes
from peerage_context.index.edge.store import EdgeStore
from peerage_context.index.store import MAX_CHUNKS, Address, Marker, Point, Sparse, Where
from peerage_domain.errors import Unavailable
from tests.harness.api import eventually

SIZES = ShardSizes(plain=100, finished=20_000)
LARGE, SMALL = 1, 2


@pytest.fixture
async def open_store(tmp_path):
    stores = []

    def opened(folder="index", sizes=SIZES):
        stores.append(EdgeStore(tmp_path / folder, sizes))
        return stores[-1]

    yield opened
    for store in stores:
        await store.close()


def dense(key):
    vector = np.random.default_rng(key).normal(size=16).astype(np.float32)
    return vector / np.linalg.norm(vector)


def sparse(key):
    dice = np.random.default_rng(key)
    words = sorted({int(60**draw) for draw in dice.random(6)})
    return Sparse(words, (1 + dice.random(len(words))).tolist())


def points(keys, encode=dense, peer=None):
    """Every tenth is in the small workspace."""
    return [
        Point(
            key * MAX_CHUNKS,
            encode(key),
            LARGE if key % 10 else SMALL,
            Address(key, peer or 1 + key % 3, key % 7, key),
        )
        for key in keys
    ]


async def held(store):
    found = [await store.search("c", dense(0), Where(w), 10_000) for w in (LARGE, SMALL)]
    return sorted(match.address.key for matches in found for match in matches)


async def builder():
    """The process that is building a shard."""

    async def running():
        children = psutil.Process().children()
        return [child for child in children if "index.edge.builder" in " ".join(child.cmdline())]

    return (await eventually(running))[0]


@pytest.mark.slow
@pytest.mark.parametrize(("encode", "dimensions"), [(dense, 16), (sparse, None)])
async def test_shards_together_rank_as_one_would(open_store, encode, dimensions):
    one, many = open_store("one"), open_store("many")
    for store in (one, many):
        await store.create("c", dimensions)
    for keys in (range(1, 400), range(400, 520), range(520, 560)):
        for store in (one, many):
            await store.upsert("c", points(keys, encode))
        assert await many.optimize() == (len(keys) >= SIZES.plain)

    for where in (
        Where(LARGE),
        Where(SMALL),
        Where(LARGE, sessions=[2, 3]),
        Where(LARGE, peers=[2], peer_statistics=True),
    ):
        for query in map(encode, range(1000, 1005)):
            expected, found = [await store.search("c", query, where, 10) for store in (one, many)]
            assert [m.address for m in found] == [m.address for m in expected] != []
            assert [m.score for m in found] == pytest.approx([m.score for m in expected], abs=1e-3)


async def test_what_changes_during_a_build_holds_after_it_and_after_a_restart(open_store):
    store = open_store()
    await store.create("c", 16)
    await store.upsert("c", points(range(1, 301)), Marker("g", 5, slot=3))
    building = asyncio.create_task(store.optimize())
    process = await builder()
    process.suspend()
    await asyncio.sleep(0.1)  # It has been sent the points.

    await store.delete("c", Where(LARGE, sessions=[0]))
    await store.upsert("c", points([1, 301], peer=99))
    kept = [key for key in range(1, 302) if key % 7 or not key % 10 or key == 301]
    assert await held(store) == kept
    process.resume()
    assert await building

    assert await held(store) == kept
    await store.delete("c", Where(SMALL))
    await store.close()
    store = open_store()
    assert await held(store) == [key for key in kept if key % 10]
    assert await store.count("c", Where(LARGE, peers=[99])) == 2
    assert await store.watermarks("c", [3]) == {3: 5}


async def test_a_point_rewritten_between_two_builds_takes_no_others_with_it(open_store):
    store = open_store()
    await store.create("c", 16)
    await store.upsert("c", points(range(1, 301)), Marker("g", 5))
    await store.optimize()
    await store.upsert("c", points(range(301, 501)))
    again = asyncio.create_task(store.optimize())
    await asyncio.sleep(0)  # The next build has been asked for, and has not begun.

    await store.upsert("c", points([1]))

    assert await again
    assert await held(store) == list(range(1, 501))


async def test_a_crash_in_the_middle_of_a_build_loses_nothing(open_store, tmp_path):
    store = open_store()
    await store.create("c", 16)
    await store.upsert("c", points(range(1, 301)), Marker("g", 5))
    building = asyncio.create_task(store.optimize())
    process = await builder()
    process.suspend()
    await store.delete("c", Where(SMALL))
    await store.upsert("c", points([301]))
    (tmp_path / "index" / "c" / "shard-unfinished").mkdir()
    # What a server that is killed now leaves behind. Most of each file is a hole.
    copying = await asyncio.create_subprocess_exec("cp", "-R", "index", "crashed", cwd=tmp_path)
    await copying.wait()

    process.kill()
    with pytest.raises(Unavailable, match="ended with status -9"):
        await building

    kept = [key for key in range(1, 302) if key % 10]
    assert await held(store) == kept
    restarted = open_store("crashed")
    assert await held(restarted) == kept
    assert await restarted.optimize()
    assert (await held(restarted), await restarted.watermarks("c", [0])) == (kept, {0: 5})
    assert len([path for path in (tmp_path / "crashed" / "c").iterdir() if path.is_dir()]) == 2


async def test_dropping_a_collection_ends_its_build(open_store):
    store = open_store()
    await store.create("c", 16)
    await store.upsert("c", points(range(1, 301)))
    building = asyncio.create_task(store.optimize())
    process = await builder()

    await store.drop("c")

    await building
    assert not process.is_running()
    assert await store.collections() == []


@pytest.mark.slow
async def test_shards_are_split_merged_and_rid_of_what_was_erased(open_store, tmp_path):
    def finished():
        return len(list((tmp_path / "index" / "c").glob("*/word_counts.npy")))

    store = open_store(sizes=ShardSizes(plain=100, finished=400))
    await store.create("c", 16)
    for keys, shards in ((range(1, 1001), 2), (range(1001, 1101), 3), (range(1101, 1201), 3)):
        await store.upsert("c", points(keys))
        assert await store.optimize()
        assert (finished(), await held(store)) == (shards, list(range(1, keys.stop)))

    await store.delete("c", Where(LARGE))
    assert await store.optimize()
    assert (finished(), await held(store)) == (1, list(range(10, 1201, 10)))
    assert not await store.optimize()


@pytest.mark.slow
async def test_a_graph_finds_the_nearest_and_a_small_workspace_stays_exact(open_store):
    store, stored = open_store(), points(range(1, 12_001))
    await store.create("c", 16)
    await store.upsert("c", stored)
    assert await store.optimize()

    for workspace, least in ((LARGE, 0.95), (SMALL, 1)):
        own = [point for point in stored if point.workspace == workspace]
        vectors, found = np.array([point.vector for point in own]), 0
        for query in map(dense, range(20_000, 20_050)):
            exact = {own[place].address.key for place in np.argsort(-vectors @ query)[:10]}
            matches = await store.search("c", query, Where(workspace), 10)
            found += len(exact & {match.address.key for match in matches})
        assert found >= least * 500
