"""Times reads as the store grows tenfold, and again, under `peerage up` with no chat model.

    python -m bench.growth large    # all of it in one workspace, 1,000 messages to a peer
    python -m bench.growth small    # spread over 1,000 workspaces

What is read stays the same: a peer with 2,000 messages. In `large` she is in the workspace that
grows. Search is also timed in a workspace that holds only her.
"""

import argparse
import asyncio
import sys
import time

import psutil

from bench.load import Grpc, Rest, each, measure, print_heading, print_row
from bench.rig import MODEL_URL_HELP, embedding_with, open_rig

SIZES = (10_000, 100_000, 1_000_000)
WORKSPACES = 1000
PEER_MESSAGES = 1000
HISTORY_MESSAGES = 2000
SECONDS = 6
WRITERS = 4
# An idle Postgres backend reports its counters within ten seconds.
COUNTER_SECONDS = 11

ROWS_READ = """
    SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0))::bigint, sum(seq_tup_read)::bigint
    FROM pg_stat_user_tables"""
# Opens the stopped server's index in a bare process, to tell its memory from the rest.
INDEX_MEMORY = """
import pathlib, sys, psutil, qdrant_edge
def private():
    memory = psutil.Process().memory_info()
    return memory.rss - memory.shared
before = private()
shards = [qdrant_edge.EdgeShard.load(str(path)) for path in pathlib.Path(sys.argv[1]).iterdir()]
print(private() - before)
"""


async def grow_large(channel, size, before):
    rpc = Grpc(channel, "large")
    peers = range(before // PEER_MESSAGES, size // PEER_MESSAGES)
    await each(lambda n: rpc.say(f"session{n}", f"peer{n}", PEER_MESSAGES), peers, WRITERS)
    await rpc.settle()


async def grow_small(channel, size, before):
    tenants = [Grpc(channel, f"small{number}") for number in range(WORKSPACES)]
    count = (size - before) // WORKSPACES
    await each(lambda rpc: rpc.say("session", "peer", count), tenants, WRITERS)
    await each(lambda rpc: rpc.settle(), tenants, 1)


async def counters(stack):
    await asyncio.sleep(COUNTER_SECONDS)
    return tuple((await stack.sql(ROWS_READ))[0])


async def time_calls(stack, steps):
    """Each step's latency, then the rows that Postgres read for a call, and by scanning in all."""
    for step in steps:
        await measure(step, 1, 1)
    read_before, scanned_before = await counters(stack)
    timings = [await measure(step, 1, SECONDS) for step in steps]
    read, scanned = await counters(stack)
    calls = sum(len(timing.milliseconds) for timing in timings)
    return *(t.spread for t in timings), (read - read_before) // calls, scanned - scanned_before


async def memory(stack):
    """Private memory, of the index and of the rest, and the time to start again."""
    used = psutil.Process(stack.process.pid).memory_info()
    await stack.stop()
    probe = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", INDEX_MEMORY, stack.data_dir / "index"),
        stdout=asyncio.subprocess.PIPE,
    )
    index = int((await probe.communicate())[0])
    began = time.perf_counter()
    await stack.start()
    start = f"{time.perf_counter() - began:.1f} s"
    again = psutil.Process(stack.process.pid).memory_info()
    sizes = used.rss - used.shared, again.rss - again.shared, index
    return *(f"{size / 1e6:,.0f} MB" for size in sizes), start


async def main(options):
    grow = grow_large if options.shape == "large" else grow_small
    async with open_rig() as rig:
        url = options.model_url or await rig.run("bench.stand_in")
        stack = await rig.stack(**embedding_with(url))
        for workspace in ("large", "unchanged"):
            await Grpc(rig.channel(stack.grpc_address), workspace).seed(HISTORY_MESSAGES)
        print_heading(
            *("Messages", "Written, derived and indexed", "Context", "Search, unchanged"),
            *("Search, her workspace", "Write", "Rows read a call", "Rows scanned"),
            *("Memory after loading", "After a restart", "Of which the index", "Start"),
        )
        before = 0
        for size in (size for size in SIZES if size <= options.up_to):
            began = time.perf_counter()
            await grow(rig.channel(stack.grpc_address), size, before)
            rate = f"{(size - before) / (time.perf_counter() - began):,.0f}/s"
            hers, unchanged, other = (
                Rest(rig.http, stack.http_url, name) for name in ("large", "unchanged", "other")
            )
            steps = hers.context, unchanged.search, hers.search, other.write
            print_row(f"{size:,}", rate, *await time_calls(stack, steps), *await memory(stack))
            before = size


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shape", choices=("large", "small"))
    parser.add_argument("--up-to", type=int, default=SIZES[-1], help="the most messages to store")
    parser.add_argument("--model-url", help=MODEL_URL_HELP)
    asyncio.run(main(parser.parse_args()))
