"""Times a briefing for a peer with 50 notes and for one with 5,000, with the built-in embedder.

    python -m bench.brief

The notes are shaped like a model's: each has three cues, a fifth are profile, one in 25 is vital
or a standing instruction, and a tenth are limited to a project. No turn is asked twice, so each
is embedded. Calls for the two peers alternate, so that a busy machine slows both alike.
"""

import argparse
import asyncio
import statistics
import time
from datetime import timedelta

from bench.load import Grpc, phrase, print_heading, print_row
from bench.rig import open_rig
from tests.harness.notes import ORDINARY, PROFILE, SAID_AT, VITAL, note

SIZES = 50, 5000
BATCH = 500


def numbered_note(number):
    standing = VITAL if number % 25 == 0 else PROFILE if number % 5 == 1 else ORDINARY
    return note(
        f"ada {phrase()} (number {number}).",
        standing,
        kind="directive" if number % 50 == 0 else "fact",
        at=SAID_AT + timedelta(hours=number),
        cues=[phrase() for _ in range(3)],
        project=f"project{number % 7}" if number % 10 == 3 else "",
    )


async def peer_with(channel, size):
    rpc = Grpc(channel, f"notes{size}")
    await rpc.call("EnsurePeer", peer_id="ada")
    for start in range(0, size, BATCH):
        numbers = range(start, min(size, start + BATCH))
        await rpc.call("RestoreMemory", entries=list(map(numbered_note, numbers)))
    await rpc.settle()
    return rpc


async def medians(peers, calls, **fields):
    taken = [[] for _ in peers]
    for call in range(calls):
        for rpc, own in zip(peers, taken, strict=True):
            began = time.perf_counter()
            await rpc.call("Brief", observed_id="ada", turn=f"{phrase()}, {call}", **fields)
            own.append(1000 * (time.perf_counter() - began))
    return [statistics.median(own) for own in taken]


async def main(options):
    async with open_rig() as rig:
        channel = rig.channel((await rig.stack()).grpc_address)
        peers = [await peer_with(channel, size) for size in SIZES]
        print_heading("Briefing of 400 tokens", *(f"{size:,} notes" for size in SIZES), "Ratio")
        for name, text_only in (("With lines and sources", False), ("Text only", True)):
            few, many = await medians(peers, options.calls, max_tokens=400, text_only=text_only)
            print_row(name, f"{few:.1f} ms", f"{many:.1f} ms", f"{many / few:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=300, help="for each peer and each row")
    asyncio.run(main(parser.parse_args()))
