import os
import uuid

import numpy as np
import pytest

from peerage_context.index.edge.store import EdgeStore
from peerage_context.index.store import MAX_CHUNKS, Address, Marker, Point, Sparse, Where

pytestmark = pytest.mark.filterwarnings(
    "ignore:Payload indexes have no effect", "ignore:Local mode"
)

MARKER = Marker("generation", 7, slot=9)
SERVER = os.environ.get("PEERAGE_TEST_QDRANT_URL")


@pytest.fixture(params=["edge", "client-local", *(["server"] if SERVER else [])])
async def store(request, tmp_path):
    if request.param == "edge":
        opened = EdgeStore(tmp_path)
    else:
        from qdrant_client import AsyncQdrantClient

        from peerage_context.index.qdrant_server import ServerStore

        opened = ServerStore(AsyncQdrantClient(SERVER if request.param == "server" else ":memory:"))
    yield opened
    await opened.close()


@pytest.fixture
async def name(store):
    name = f"test_{uuid.uuid4().hex}"
    yield name
    await store.drop(name)


def dense(*values):
    return np.array(values, np.float32) / np.linalg.norm(values)


async def filled(store, name):
    await store.create(name, 2)
    points = [
        Point(1, dense(1, 0), 1, Address(key=1, peer=10, session=100, position=1)),
        Point(2, dense(1, 1), 1, Address(key=2, peer=11, session=100, position=2)),
        Point(3, dense(0, 1), 1, Address(key=3, peer=10, session=101, position=1)),
        Point(4, dense(1, 0), 2, Address(key=4, peer=10, session=100, position=1)),
    ]
    await store.upsert(name, points, MARKER)
    return points


async def keys(store, name, where):
    return [match.address.key for match in await store.search(name, dense(1, 0), where, 10)]


async def test_a_search_for_keys_alone_knows_them_by_their_points(store, name):
    await store.create(name, 2)
    point = Point(7 * MAX_CHUNKS + 3, dense(1, 0), 1, Address(key=7, peer=10))
    await store.upsert(name, [point], MARKER)

    (match,) = await store.search(name, dense(1, 0), Where(1, peers=[10]), 10, keys_only=True)

    assert match.address == Address(key=7, chunk=3)


async def test_words_can_be_weighed_among_one_peer_alone(store, name):
    await store.create(name, None)
    # Word 1 is rare for peer 10 and common in the workspace. Word 2 is the other way round.
    said = [(10, 1), (10, 2), (10, 2), *[(11, 1)] * 8]
    points = [
        Point(key * MAX_CHUNKS, Sparse([word], [1.0]), 1, Address(key, peer))
        for key, (peer, word) in enumerate(said, start=1)
    ]
    await store.upsert(name, points, MARKER)

    async def best(**options):
        where = Where(1, peers=[10], **options)
        return (await store.search(name, Sparse([1, 2], [1.0, 1.0]), where, 1))[0].address.key

    assert await best() != 1
    assert await best(peer_statistics=True) == 1


async def test_search_ranks_by_similarity_within_the_filter(store, name):
    points = await filled(store, name)

    best, *_ = await store.search(name, dense(1, 0), Where(1), 1)
    assert (best.address._replace(chunk=0), best.score) == (points[0].address, pytest.approx(1))
    assert await keys(store, name, Where(1)) == [1, 2, 3]
    assert await keys(store, name, Where(1, peers=[10])) == [1, 3]
    assert await keys(store, name, Where(1, sessions=[100], keys=[2, 3, 4])) == [2]
    assert await keys(store, name, Where(1, sessions=[])) == []


async def test_deleting_takes_only_what_the_filter_names(store, name):
    await filled(store, name)

    await store.delete(name, Where(1, keys=[]))
    await store.delete(name, Where(1, sessions=[100]))
    assert [await store.count(name, Where(workspace)) for workspace in (1, 2)] == [1, 1]
    assert await store.watermarks(name, [0, 9]) == {9: 7}


async def test_a_rare_word_outweighs_a_common_one(store, name):
    await store.create(name, None)
    words = {1: 5, 2: 5, 3: 5, 4: 6}
    points = [Point(key, Sparse([word], [1.0]), 1, Address(key, 10)) for key, word in words.items()]
    await store.upsert(name, points, MARKER)

    matches = await store.search(name, Sparse([5, 6], [1.0, 1.0]), Where(1), 10)
    assert [match.address.key for match in matches][:1] == [4]
    assert await store.search(name, Sparse([], []), Where(1), 10) == []


async def test_a_dropped_collection_has_no_marker(store, name):
    await filled(store, name)
    assert name in await store.collections()

    await store.drop(name)
    assert await store.watermarks(name, [9]) == {}
    assert name not in await store.collections()
