"""Times the embedded index alone, as one workspace grows beside a small and a middling one.

    python -m bench.index --points 1000000

Each message has a keyword point and a dense one. The vectors are made up: 384 dimensions, in topics
within broader themes, and varying mostly along a few dozen directions, as a text model's do. Words
follow Zipf's law. A search is one by keyword and one by meaning, for 50 candidates each, and its
recall is the share of the exact top 10, worked out with numpy, that are in its own top 10.
"""

import argparse
import asyncio
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from bench.load import print_heading, print_row
from peerage_context.index.edge.store import EdgeStore
from peerage_context.index.store import MAX_CHUNKS, Address, Point, Sparse, Where

DIMENSIONS, DIRECTIONS, THEMES, TOPICS = 384, 48, 40, 2000
VOCABULARY, MESSAGE_WORDS, QUERY_WORDS = 50_000, 18, 5
BATCH, QUERIES, CANDIDATES, TOP = 250, 100, 50, 10
LARGE, MIDDLING, SMALL = 1, 2, 3
# Besides the large workspace's points, the others get these shares of that number.
SHARES = {LARGE: 1, MIDDLING: 0.05, SMALL: 0.002}
# Left in the shard that takes writes, which is then as full as it gets.
NEWEST = 9000
WARM_AFTER = 500

dice = np.random.default_rng(0)
_axes = np.linalg.qr(dice.normal(size=(DIMENSIONS, DIRECTIONS)))[0].T
_themes = dice.normal(size=(THEMES, DIRECTIONS))
_topics = _themes[dice.integers(THEMES, size=TOPICS)] + dice.normal(size=(TOPICS, DIRECTIONS))


def vectors(count):
    topics = (TOPICS * dice.random(count) ** 2).astype(int)
    meant = (_topics[topics] + dice.normal(size=(count, DIRECTIONS))) @ _axes
    noisy = meant + 0.25 * dice.normal(size=(count, DIMENSIONS))
    return (noisy / np.linalg.norm(noisy, axis=1, keepdims=True)).astype(np.float32)


def words(count):
    """The commonest 20 are stop words, which are not indexed."""
    drawn = sorted({int(20 * (VOCABULARY / 20) ** draw) for draw in dice.random(count)})
    return Sparse(drawn, [1 + dice.random() / 2] * len(drawn))


class Truth:
    """The exact best of a workspace for each query, kept up as its points go by."""

    def __init__(self):
        self.queries = vectors(QUERIES)
        self.scores = np.full((QUERIES, TOP), -np.inf)
        self.keys = np.zeros((QUERIES, TOP), int)

    def add(self, keys, batch):
        scores = np.hstack([self.scores, self.queries @ batch.T])
        keys = np.hstack([self.keys, np.tile(keys, (QUERIES, 1))])
        best = np.argsort(-scores, axis=1)[:, :TOP]
        self.scores, self.keys = (np.take_along_axis(a, best, 1) for a in (scores, keys))


async def fill(store, truths, first, count):
    shares = np.array(list(SHARES.values()))
    for start in range(first, first + count, BATCH):
        keys, batch = np.arange(start, start + BATCH), vectors(BATCH)
        owners = dice.choice(list(SHARES), BATCH, p=shares / shares.sum())
        for workspace, truth in truths.items():
            truth.add(keys[owners == workspace], batch[owners == workspace])
        for name, encoded in ("dense", batch), ("sparse", [words(MESSAGE_WORDS) for _ in keys]):
            rows = zip(keys.tolist(), encoded, owners.tolist(), strict=True)
            points = [
                Point(k * MAX_CHUNKS, v, w, Address(k, 1 + k // 1000, k // 1000, k, k // 3000))
                for k, v, w in rows
            ]
            await store.upsert(name, points)
        await asyncio.sleep(0)


async def build_all(store):
    """Returns the longest that it kept this thread busy at a time."""
    longest, building = 0, asyncio.create_task(store.optimize())
    while not building.done():
        before = time.thread_time()
        await asyncio.sleep(0.001)
        longest = max(longest, time.thread_time() - before)
    building.result()
    return longest


async def searches(store, workspace, truth):
    where, wall, cpu, found = Where(workspace), [], [], 0
    for query, exact in zip(truth.queries, truth.keys, strict=True):
        asked, began = words(QUERY_WORDS), (time.perf_counter(), time.process_time())
        await store.search("sparse", asked, where, CANDIDATES)
        matches = await store.search("dense", query, where, CANDIDATES)
        wall.append(time.perf_counter() - began[0])
        cpu.append(time.process_time() - began[1])
        found += len({match.address.key for match in matches[:TOP]} & set(exact))
    spreads = ("{:.1f} / {:.1f} ms".format(*np.percentile(t, [50, 95]) * 1000) for t in (wall, cpu))
    return f"{await store.count('dense', where):,}", *spreads, f"{found / QUERIES / TOP:.1%}"


async def report(store, truths):
    print_heading("Messages", "Searches before", "p50 / p95", "CPU time", "Recall")
    for workspace, truth in truths.items():
        # Searches read the index's files in as they go, so the first ones are slower.
        size, *first, _ = await searches(store, workspace, Truth())
        print_row(size, 0, *first, "")
        for _ in range(WARM_AFTER // QUERIES - 1):
            await searches(store, workspace, Truth())
        size, *later = await searches(store, workspace, truth)
        print_row(size, WARM_AFTER, *later)


async def main(options):
    total = int(options.points * sum(SHARES.values()))
    truths = {workspace: Truth() for workspace in SHARES}
    with tempfile.TemporaryDirectory() as folder:
        store, pause, before = EdgeStore(Path(folder)), 0, private_megabytes()
        await store.create("dense", DIMENSIONS)
        await store.create("sparse", None)
        # Shards of the sizes that growth leaves behind, without the merges that lead to them.
        stored = 0
        while (left := total - NEWEST - stored) > 0:
            count = -(-min(320_000, left if left < 20_000 else left * 2 // 3) // BATCH) * BATCH
            await fill(store, truths, 1 + stored, count)
            pause, stored = max(pause, await build_all(store)), stored + count
            print(f"Built {stored:,} at {time.strftime('%X')}", file=sys.stderr, flush=True)
        await fill(store, truths, 1 + stored, NEWEST)
        await report(store, truths)
        print(f"\nLongest pause for a build: {pause * 1000:.0f} ms of CPU time")
        print(f"Private memory: {private_megabytes()} MB, of which {before} MB without the index")
        builder = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000
        print(f"The builder at its largest, with mapped files: {builder} MB", flush=True)
        await store.close()


def private_megabytes():
    used = psutil.Process().memory_info()
    return (used.rss - used.shared) // 1_000_000


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--points", type=int, default=100_000, help="in the large workspace")
    asyncio.run(main(parser.parse_args()))
