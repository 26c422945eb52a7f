"""Chat over HTTP: its events, its failures and its end."""

import asyncio
import json

import pytest

QUESTION = {"query": "What does Ada keep?"}


@pytest.fixture
async def v3(model_v3, model_api):
    await model_v3.say("s", "ada", "I keep bees on the roof.")
    await model_api.settle()
    return model_v3


async def test_a_stream_is_deltas_and_then_the_evidence(v3, model):
    model.otherwise = lambda call: "Ada keeps bees\non the roof [1]."
    asked = {**QUESTION, "stream": True, "include_evidence": True}
    reply = await v3.http.post(v3.root + "/peers/ada/chat", json=asked)

    *lines, end = reply.text.split("\n\n")
    assert reply.headers["content-type"].startswith("text/event-stream")
    assert end == ""
    assert all(line.startswith("data: {") and "\n" not in line for line in lines)
    *deltas, last = [json.loads(line.removeprefix("data: ")) for line in lines]
    assert "".join(d["delta"]["content"] for d in deltas) == "Ada keeps bees\non the roof [1]."
    assert last["done"]
    read = last["evidence"]["conclusions"] + last["evidence"]["messages"]
    assert [item["number"] for item in read if item["cited"]] == [1]


async def test_a_refused_stream_has_its_status(v3):
    await v3.post("/peers/ada/chat", {**QUESTION, "stream": True, "scope": "none"}, status=404)
    await v3.post("/chat", {**QUESTION, "response_format": {"type": "string"}}, status=422)


@pytest.mark.parametrize("stream", [False, True])
async def test_a_caller_that_leaves_ends_the_models_call(v3, model, stream):
    called, ended = asyncio.Event(), asyncio.Event()

    async def hang(call):
        called.set()
        try:
            await asyncio.Future()
        finally:
            ended.set()

    model.otherwise = hang
    asking = asyncio.create_task(v3.post("/peers/ada/chat", {**QUESTION, "stream": stream}))
    await called.wait()
    asking.cancel()

    await asyncio.wait_for(ended.wait(), 20)
