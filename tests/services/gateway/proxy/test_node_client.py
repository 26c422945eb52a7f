"""OpenAI's client for Node, through the proxy."""

import asyncio
from pathlib import Path

import pytest

from tests.harness.programs import TOOLS, TYPESCRIPT, run
from tests.services.gateway.proxy.chats import calling_tools, event, streaming, transcripts


@pytest.mark.slow
async def test_the_node_client_chats_edits_forgets_and_uses_tools(proxy, provider, client, admin):
    stopped = asyncio.Event()

    async def endless():
        try:
            yield event({"content": "Once"})
            await asyncio.Event().wait()
        finally:
            stopped.set()

    calling_tools(provider)
    provider.intercept = lambda call: streaming(endless()) if "endless" in call.user else None

    await run(
        *(TOOLS / "bin" / "node", "--input-type=module"),
        cwd=TYPESCRIPT,
        stdin=Path(__file__).with_name("node_client.mjs").read_bytes(),
        PROXY_URL=proxy.http_url,
        PROXY_KEY=client.api_key,
        WORKSPACE=admin.workspace,
    )

    await asyncio.wait_for(stopped.wait(), 30)
    step = ["[Tool call] weather(city=Faro)", "[Tool result] weather\nSunny."]
    assert await transcripts(admin) == [
        [
            "hi",
            "Reply 1.",
            "I live in Bergen.",
            "Reply 6.",
            "Reply 7.",
            "I play the cello.",
            "Reply 8.",
        ],
        ["hi", "Reply 2.", "I keep bees.", "Reply 3."],
        ["How is the weather?", *step, *step, "Reply 11."],
        ["Tell me an endless story."],
        ["Where do I live, do you think?", "Reply 13."],
    ]
    prompt = provider.calls[-1].user
    assert [prompt.count(word) for word in ("Bergen", "Oslo", "bees", "Samarkandia")] == [
        1,
        0,
        0,
        0,
    ]
    assert await proxy.tables_holding("Samarkandia") == []
