"""Times the first token of a streamed completion, straight from the provider and through the proxy.

    python -m bench.proxy

The provider is a stand-in that answers at once, so the difference is what the proxy adds. Peerage
has the built-in embedder and no chat model. The client shares the machine with the server.
"""

import asyncio
import time

from bench.load import Grpc, Timing, print_heading, print_row, turns
from bench.rig import open_rig

HISTORY_MESSAGES = 500
CONVERSATIONS = 4
TURNS = 12


async def first_token(http, url, messages, headers):
    """The milliseconds until the first event arrives, and what the proxy says of its memory."""
    body = {"model": "stand-in", "user": "ada", "stream": True, "messages": messages}
    began = time.perf_counter()
    async with http.post(
        f"{url}/chat/completions", json=body, headers=headers, raise_for_status=True
    ) as response:
        await response.content.readline()
        waited = time.perf_counter() - began
        await response.read()
    return 1000 * waited, response.headers.get("x-peerage-memory")


async def chat(http, url, headers, memory, rpc):
    """As a person would, it lets the work on each turn end before it says the next."""
    messages, waits = [], []
    for turn in turns(TURNS, "ada"):
        messages.append({"role": "user", "content": turn["content"]})
        waited, state = await first_token(http, url, messages, headers)
        if state != memory:
            raise SystemExit(f"Memory was {state}, so the time would mean nothing.")
        waits.append(waited)
        messages.append({"role": "assistant", "content": "A scripted reply [1]."})
        await rpc.settle()
    return waits


async def main():
    async with open_rig() as rig:
        provider = await rig.run("bench.stand_in")
        stack = await rig.stack(proxy_base_url=provider)
        rpc, proxy = Grpc(rig.channel(stack.grpc_address), "default"), f"{stack.http_url}/v1"
        await rpc.seed(HISTORY_MESSAGES)
        print_heading("Request", "First token, p50 / p95")
        for title, url, header, memory in (
            ("Straight to the provider", provider, "", None),
            ("Through the proxy, with memory skipped", proxy, "X-Peerage-Task", "skipped"),
            ("With memory, in a named conversation", proxy, "X-Peerage-Conversation", "used"),
            ("With memory, in a conversation known by its history", proxy, "", "used"),
        ):
            waits = []
            for number in range(CONVERSATIONS):
                headers = {header: str(number)} if header else {}
                waits += await chat(rig.http, url, headers, memory, rpc)
            print_row(title, Timing(waits, 0).spread)


if __name__ == "__main__":
    asyncio.run(main())
