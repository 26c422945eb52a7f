"""Times `peerage up` beside the released 0.1.0, in one run, since a machine's own speed varies.

    python -m bench.compare [reads] [writes] [sustained]

The two versions take turns, and the client shares the machine with them.
"""

import argparse
import asyncio
import statistics
from functools import partial

from bench.load import BATCH, Grpc, Rest, measure, print_heading, print_row, turns
from bench.rig import MODEL_URL_HELP, chatting_with, embedding_with, open_rig
from tests.harness.released import released_code

ROUNDS = 3
SECONDS = 4
HISTORY_MESSAGES = 2000
MANY = 16
TALKERS = 8


def report(title, clients, rates):
    """`rates` holds each round's pair: the released version's, and this one's."""
    old, new = map(statistics.median, zip(*rates, strict=True))
    print_row(title, clients, f"{old:,.0f}/s", f"{new:,.0f}/s", f"{new / old:.2f}")


async def reads(rig, versions, model, _):
    stacks = [await rig.stack(**model, **version) for version in versions]
    for stack in stacks:
        await Grpc(rig.channel(stack.grpc_address), "bench").seed(HISTORY_MESSAGES)
    faces = [Rest(rig.http, stack.http_url, "bench") for stack in stacks]
    for name, clients in (("context", 1), ("context", MANY), ("search", 1), ("representation", 1)):
        rates = [
            [(await measure(getattr(face, name), clients, SECONDS)).rate for face in faces]
            for _ in range(ROUNDS)
        ]
        report(name.title(), clients, rates)
    await asyncio.gather(*(stack.stop() for stack in stacks))


async def writes(rig, versions, model, _):
    """Each on a new server, since the backlog of the last would take minutes to clear."""

    async def rate(version, count, clients):
        stack = await rig.stack(**model, **version)
        write = partial(Rest(rig.http, stack.http_url, "bench").write, count=count)
        timing = await measure(write, clients, 2 * SECONDS)
        await stack.stop()
        return timing.rate * count

    for count, clients in ((1, 1), (1, MANY), (BATCH, MANY)):
        rates = [await rate(version, count, clients) for version in versions]
        report(f"Messages accepted, {count} to a call", clients, [rates])


async def sustained(rig, versions, _, options):
    """A client sends its next batch only when all work on the last is done, so no backlog grows."""

    async def talk(rpc, client):
        await rpc.call("AddMessages", session_id=f"s{client}", messages=turns(BATCH, f"p{client}"))
        await rpc.settle(session_id=f"s{client}")

    rates = []
    for version in versions:
        stack = await rig.stack(**version)
        rpc = Grpc(rig.channel(stack.grpc_address), "bench")
        rates.append((await measure(partial(talk, rpc), TALKERS, options.seconds)).rate * BATCH)
        await stack.stop()
    report("Messages fully processed, built-in embedder", TALKERS, [rates])


PARTS = {part.__name__: part for part in (reads, writes, sustained)}


async def main(options):
    async with open_rig() as rig:
        url = options.model_url or await rig.run("bench.stand_in")
        versions = released_code(rig.new_folder()), {}
        print_heading("Call", "Clients", "0.1.0", "This version", "Ratio")
        for name in options.parts or PARTS:
            await PARTS[name](rig, versions, embedding_with(url) | chatting_with(url), options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--seconds", type=int, default=120, help="for the sustained rate")
    parser.add_argument("--model-url", help=MODEL_URL_HELP)
    asyncio.run(main(parser.parse_args()))
