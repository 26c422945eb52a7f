"""Times reads as the store grows tenfold, and again, with no chat model.

    python -m bench.growth large    # all of it in one workspace, 1,000 messages to a session
    python -m bench.growth small    # spread over 1,000 workspaces

What is read stays the same: a peer with 2,000 messages. In `large` she is in the workspace that
grows. Search is also timed in a workspace that holds only her. The services run as separate
processes, so that the index's memory is told from the rest.
"""

import argparse
import asyncio
import sys
import time
from itertools import pairwise

import asyncpg
import psutil

from bench.load import BATCH, Grpc, Rest, each, measure, phrase, print_heading, print_row, turns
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


async def converse(rpc, session, peer, count):
    """Every second turn is an assistant's, from which nothing is learned."""
    unlearned = {"peer_id": "bot", "configuration": {"reasoning": {"enabled": False}}}
    for done in range(0, count, BATCH):
        messages = []
        for turn in turns(min(BATCH, count - done) // 2, peer):
            messages += [turn, {**unlearned, "content": f"Someone else {phrase()}."}]
        await rpc.call("AddMessages", session_id=session, messages=messages)


async def grow_large(channel, size, before):
    rpc = Grpc(channel, "large")
    peers = range(before // PEER_MESSAGES, size // PEER_MESSAGES)
    await each(lambda n: converse(rpc, f"session{n}", f"peer{n}", PEER_MESSAGES), peers, WRITERS)
    await rpc.settle()


async def grow_small(channel, size, before):
    tenants = [Grpc(channel, f"small{number}") for number in range(WORKSPACES)]
    count = (size - before) // WORKSPACES
    await each(lambda rpc: converse(rpc, "session", "peer", count), tenants, WRITERS)
    await each(lambda rpc: rpc.settle(), tenants, 1)


async def counters(cluster):
    await asyncio.sleep(COUNTER_SECONDS)
    connection = await asyncpg.connect(cluster.settings["database_url"])
    try:
        return tuple(await connection.fetchrow(ROWS_READ))
    finally:
        await connection.close()


async def time_calls(cluster, steps):
    """Each step's latency, then the rows that Postgres read for a call, and by scanning in all."""
    for step in steps:
        await measure(step, 1, 1)
    read_before, scanned_before = await counters(cluster)
    timings = [await measure(step, 1, SECONDS) for step in steps]
    read, scanned = await counters(cluster)
    calls = sum(len(timing.milliseconds) for timing in timings)
    return *(t.spread for t in timings), (read - read_before) // calls, scanned - scanned_before


def megabytes(cluster, *services):
    """Private memory: the pages of mapped files are left out."""
    used = [psutil.Process(cluster.processes[name].process.pid).memory_info() for name in services]
    return f"{sum(one.rss - one.shared for one in used) / 1e6:,.0f} MB"


async def report(rig, cluster, size):
    hers, unchanged, other = (
        Rest(rig.http, cluster.http_url, name) for name in ("large", "unchanged", "other")
    )
    timings = await time_calls(cluster, (hers.context, unchanged.search, hers.search, other.write))
    others = (name for name in cluster.processes if name != "context")
    print_row(f"{size:,}", *timings, megabytes(cluster, "context"), megabytes(cluster, *others))


async def main(options):
    grow = grow_large if options.shape == "large" else grow_small
    async with open_rig() as rig:
        url = options.model_url or await rig.run("bench.stand_in")
        cluster = await rig.cluster(1, **embedding_with(url))
        channel = rig.channel(cluster.grpc_address)
        for workspace in ("large", "unchanged"):
            await Grpc(channel, workspace).seed(HISTORY_MESSAGES)
        print_heading(
            *("Messages", "Context", "Search, unchanged", "Search, her workspace", "Write"),
            *("Rows read a call", "Rows scanned", "Context service", "The other four"),
        )
        for before, size in pairwise((0, *SIZES)):
            if size <= options.up_to:
                await grow(channel, size, before)
                print(f"Timing {size:,} at {time.strftime('%X')}", file=sys.stderr, flush=True)
                await report(rig, cluster, size)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shape", choices=("large", "small"))
    parser.add_argument("--up-to", type=int, default=SIZES[-1], help="the most messages to store")
    parser.add_argument("--model-url", help=MODEL_URL_HELP)
    asyncio.run(main(parser.parse_args()))
