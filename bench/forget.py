"""Times the erasure of a peer with many messages, while another peer goes on writing.

    python -m bench.forget [--messages 10000]

It starts a Peerage of its own with no chat model, so each message leaves one verbatim conclusion.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from pathlib import Path

from peerage_domain.validation import MAX_BATCH
from tests.harness.api import Api
from tests.harness.stack import Stack

SESSIONS = 10
BASELINE_SECONDS = 3


async def load(api: Api, count: int) -> None:
    for start in range(0, count, MAX_BATCH):
        numbers = range(start, min(start + MAX_BATCH, count))
        texts = [f"I own quillfern number {number}." for number in numbers]
        await api.say(f"s{start // MAX_BATCH % SESSIONS}", "ada", *texts)
    await api.say("s0", "bob", "I keep bees.")
    while not (await api.WaitForMemory(timeout_seconds=600)).ready:
        continue


async def write_until(api: Api, done: asyncio.Future[object]) -> dict[str, float]:
    """In one of the erased peer's own sessions, where a writer is likeliest to be held up."""
    waits: list[float] = []
    while not (waits and done.done()):
        began = time.perf_counter()
        await api.say("s0", "bob", f"I like opera number {len(waits)}.")
        waits.append(1000 * (time.perf_counter() - began))
        await asyncio.sleep(0.02)
    return {
        "writes": len(waits),
        "median_ms": round(statistics.median(waits), 1),
        "slowest_ms": round(max(waits), 1),
    }


async def forget(api: Api) -> dict[str, float]:
    began = time.perf_counter()
    erasure = (await api.Forget(peer_id="ada")).erasure
    hidden = time.perf_counter()
    reads = [
        await api.found("which number"),
        await api.ListMessages(session_id="s1"),
        await api.ListConclusions(page={"reverse": True}),
        await api.GetContext(session_id="s0", observed_id="bob"),
    ]
    read = time.perf_counter()
    if "quillfern" in str(reads):
        raise SystemExit("A read returned forgotten text.")
    while not erasure.HasField("completed_at"):
        erasure = (await api.GetErasure(erasure_id=erasure.id, wait=True)).erasure
    return {
        "hidden_ms": round(1000 * (hidden - began)),
        "four_reads_ms": round(1000 * (read - hidden)),
        "receipt_seconds": round(time.perf_counter() - began, 2),
        "messages": erasure.message_count,
        "conclusions": erasure.conclusion_count,
        "summaries": erasure.summary_count,
    }


async def measure(api: Api, count: int) -> dict[str, object]:
    await load(api, count)
    before = await write_until(api, asyncio.ensure_future(asyncio.sleep(BASELINE_SECONDS)))
    forgetting = asyncio.ensure_future(forget(api))
    during = await write_until(api, forgetting)
    return {"forget": await forgetting, "writer_before": before, "writer_during": during}


async def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # Under root, PostgreSQL runs as another user.
        stack = Stack(Path(folder))
        try:
            await stack.start()
            print(json.dumps(await measure(stack.api(), count), indent=2))
        finally:
            await stack.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=10_000)
    asyncio.run(main(parser.parse_args().messages))
