"""How work is shared: between workspaces, and between derivers.

python -m bench.sharing import      # one workspace's freshness while another imports
python -m bench.sharing derivers    # four derivers against one, with a model that takes 1 s
"""

import argparse
import asyncio
import time

from bench.load import Grpc, Timing, each, print_heading, print_row
from bench.rig import MODEL_URL_HELP, chatting_with, embedding_with, open_rig

IMPORTED_SESSIONS, IMPORTED_MESSAGES = 200, 500
SESSIONS, SESSION_MESSAGES = 200, 10
WRITERS = 16
BACKLOG_SECONDS = 45


async def import_history(rpc):
    sessions = range(IMPORTED_SESSIONS)
    await each(lambda n: rpc.say(f"session{n}", "ada", IMPORTED_MESSAGES), sessions, WRITERS)


async def report_freshness(rpc, title, busy):
    waits, began = [], time.perf_counter()
    busy = asyncio.ensure_future(busy)
    while not busy.done():
        waits.append(1000 * await rpc.freshness(f"peer{time.monotonic_ns()}"))
        await asyncio.wait([busy], timeout=0.25)
    await busy
    took = f"{time.perf_counter() - began:.0f} s"
    print_row(title, took, len(waits), Timing(waits, 0).spread, f"{max(waits):.0f} ms")


async def during_import(rig, options):
    url = options.model_url or await rig.run("bench.stand_in")
    stack = await rig.stack(**embedding_with(url), **chatting_with(url))
    channel = rig.channel(stack.grpc_address)
    busy, quiet = Grpc(channel, "busy"), Grpc(channel, "quiet")
    await quiet.freshness("first")
    print_heading("While", "Lasted", "Probes", "Freshness, p50 / p95", "At most")
    await report_freshness(quiet, "The messages are written", import_history(busy))
    await report_freshness(quiet, "Their backlog is worked on", asyncio.sleep(BACKLOG_SECONDS))


async def drain_seconds(rig, url, derivers, concurrency):
    settings = embedding_with(url) | chatting_with(url)
    cluster = await rig.cluster(derivers, deriver_concurrency=concurrency, **settings)
    rpc = Grpc(rig.channel(cluster.grpc_address), "bench")
    await rpc.seed(1)
    began = time.perf_counter()
    await each(lambda n: rpc.say(f"s{n}", f"p{n}", SESSION_MESSAGES), range(SESSIONS), WRITERS)
    await rpc.settle()
    took = time.perf_counter() - began
    await cluster.stop()
    return took


async def more_derivers(rig, options):
    url = options.model_url or await rig.run("bench.stand_in", 1)
    print_heading("Concurrency", "One deriver", "Four", "Gain")
    for concurrency in options.concurrency:
        one, four = [await drain_seconds(rig, url, count, concurrency) for count in (1, 4)]
        print_row(concurrency, f"{one:.1f} s", f"{four:.1f} s", f"{one / four:.1f}")


async def main(options):
    async with open_rig() as rig:
        await (during_import if options.case == "import" else more_derivers)(rig, options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("case", choices=("import", "derivers"))
    parser.add_argument("--concurrency", type=int, nargs="+", default=[2, 8], help="of a deriver")
    parser.add_argument("--model-url", help=MODEL_URL_HELP)
    asyncio.run(main(parser.parse_args()))
