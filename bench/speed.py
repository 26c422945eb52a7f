"""Times `peerage up` over gRPC and REST, beside a floor measured in the same run.

    python -m bench.speed            # chat and embeddings from a stand-in that answers at once
    python -m bench.speed --local    # the built-in embedder, and no chat model

The client shares the machine with the server.
"""

import argparse
import asyncio
import time

import psutil

from bench import floor
from bench.load import Grpc, Rest, Timing, measure, print_heading, print_row
from bench.rig import MODEL_URL_HELP, chatting_with, embedding_with, open_rig
from tests.harness.stack import free_port

SECONDS = 4
HISTORY_MESSAGES = 2000
DRAINED_MESSAGES = 1000
MANY = 16


async def floors(rig):
    """One bare call over each protocol."""
    grpc_port, http_port = free_port(), free_port()
    await rig.run("bench.floor", await rig.database(), grpc_port, http_port)
    call = rig.channel(f"127.0.0.1:{grpc_port}").unary_unary(floor.PATH)

    async def over_http(_):
        async with rig.http.post(f"http://127.0.0.1:{http_port}", data=b"x" * 100) as response:
            await response.read()

    return lambda _: call(b"x" * 100), over_http


async def started(rig, settings):
    stack = await rig.stack(**settings)
    await stack.stop()
    began = time.perf_counter()
    await stack.start()
    print(f"Warm start, with Postgres running: {time.perf_counter() - began:.1f} s")
    server = psutil.Process(stack.process.pid)
    # A page that the two processes share counts once.
    used = sum(process.memory_full_info().pss for process in (server, *server.children()))
    print(f"Idle memory: {used / 1e6:.0f} MB")
    return stack


async def report_background(rpc):
    waits = [1000 * await rpc.freshness(f"fresh{number}") for number in range(40)]
    print(f"From a message to its conclusion, p50 / p95: {Timing(waits, 0).spread}")
    await rpc.settle()
    began = time.perf_counter()
    await rpc.say("backlog", "ben", DRAINED_MESSAGES)
    await rpc.settle()
    print(f"All work on {DRAINED_MESSAGES:,} messages: {time.perf_counter() - began:.1f} s")


async def report_reads(bare, faces):
    print_heading("Call", "Clients", "gRPC: p50 / p95, rate", "REST: p50 / p95, rate")
    for title, steps, counts in (
        ("Floor", bare, (1, MANY)),
        ("Representation", [face.representation for face in faces], (1,)),
        ("Search", [face.search for face in faces], (1,)),
        ("Context", [face.context for face in faces], (1, MANY)),
    ):
        for clients in counts:
            timings = [await measure(step, clients, SECONDS) for step in steps]
            print_row(title, clients, *(f"{t.spread}, {t.rate:,.0f}/s" for t in timings))


def faces_of(rig, stack):
    return Grpc(rig.channel(stack.grpc_address), "bench"), Rest(rig.http, stack.http_url, "bench")


async def main(options):
    async with open_rig() as rig:
        settings = {}
        if not options.local:
            url = options.model_url or await rig.run("bench.stand_in")
            settings = embedding_with(url) | chatting_with(url)
        bare, stack = await floors(rig), await started(rig, settings)
        faces = faces_of(rig, stack)
        await faces[0].seed(HISTORY_MESSAGES)
        await report_background(Grpc(rig.channel(stack.grpc_address), "other"))
        await report_reads(bare, faces)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--local", action="store_true", help="time reads on the built-in embedder")
    parser.add_argument("--model-url", help=MODEL_URL_HELP)
    asyncio.run(main(parser.parse_args()))
