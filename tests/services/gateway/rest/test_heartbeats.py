"""A slow answer keeps its connection busy, so that a proxy does not close it as idle."""

import asyncio
import json

import httpx
import pytest

import peerage
from tests.harness.scripted_model import ScriptedModel
from tests.harness.stack import Stack, new_database
from tests.services.gateway.rest.clients.environments import (
    bare_environment,
    node_with,
    python_with,
    run,
)

ANSWER = "Ada keeps bees [1]."
HONCHO_PYTHON = """
import sys, honcho
ada = honcho.Honcho(base_url=sys.argv[1], workspace_id=sys.argv[2]).peer("ada")
print(ada.chat("Which insects?"), "".join(ada.chat_stream("Which animals?")))
"""
HONCHO_TYPESCRIPT = """
const { Honcho } = require("@honcho-ai/sdk");
(async () => {
  const [, baseURL, workspaceId] = process.argv;
  const ada = await new Honcho({ baseURL, workspaceId }).peer("ada");
  let streamed = "";
  for await (const piece of await ada.chatStream("Which animals?")) streamed += piece;
  console.log(await ada.chat("Which insects?"), streamed);
})();
"""


@pytest.fixture(scope="module")
async def beating(postgres, tmp_path_factory):
    model = await ScriptedModel().start()
    stack = Stack(
        tmp_path_factory.mktemp("heartbeats"),
        database_url=await new_database(postgres),
        llm_base_url=model.url,
        llm_model="scripted",
        heartbeat_seconds=0.05,
    )
    yield await stack.start(), model
    await stack.stop()
    await model.stop()


@pytest.fixture
async def slow(beating):
    stack, model = beating
    api = stack.api()
    await api.say("s", "ada", "I keep bees on the roof.")
    await api.settle()
    model.otherwise = lambda call: asyncio.sleep(0.3, ANSWER)
    return stack, model, api.workspace


@pytest.mark.slow
@pytest.mark.parametrize("view", ["whole", "events", "json"])
async def test_bytes_flow_while_the_model_is_silent(slow, view):
    stack, model, workspace = slow
    released = asyncio.Event()

    async def held(call):
        await released.wait()
        return ANSWER

    model.otherwise = held
    path = f"/v3/workspaces/{workspace}/peers/ada/chat"
    body = {"query": "What does Ada keep?", "reasoning_level": "max", "stream": view == "events"}
    if view == "json":
        path = "/peerage.v1.DialecticService/Chat"
        body = {"workspaceId": workspace, "observerId": "ada", "query": body["query"]}
    lines = []
    async with (
        httpx.AsyncClient(base_url=stack.http_url, timeout=30, trust_env=False) as http,
        http.stream("POST", path, json=body) as reply,
    ):
        async for line in reply.aiter_lines():
            lines.append(line)
            if len(lines) == 6:
                released.set()

    heartbeat = {"whole": "", "events": ": heartbeat", "json": '{"delta": ""}'}[view]
    assert lines[0] == lines[4] == heartbeat
    last = json.loads(next(filter(None, reversed(lines))).removeprefix("data: "))
    assert last == {"content": ANSWER} or last == {"done": True} or last["answer"]["text"] == ANSWER


async def test_our_sdk_passes_over_heartbeats(slow):
    stack, _, workspace = slow
    async with peerage.AsyncClient(stack.grpc_address, workspace=workspace) as client:
        pieces = [piece async for piece in client.peer("ada").chat_stream("What does Ada keep?")]
    assert all(pieces)
    assert "".join(pieces) == ANSWER


@pytest.mark.slow
@pytest.mark.parametrize("version", ["2.7.0", "2.2.0"])
async def test_honchos_python_sdk_passes_over_heartbeats(slow, version, tmp_path):
    stack, _, workspace = slow
    python, env = await python_with(f"honcho-ai=={version}"), bare_environment(tmp_path)
    printed = await run(python, "-c", HONCHO_PYTHON, stack.http_url, workspace, env=env)
    assert printed == f"{ANSWER} {ANSWER}\n"


@pytest.mark.slow
async def test_honchos_typescript_sdk_passes_over_heartbeats(slow, tmp_path):
    stack, _, workspace = slow
    node, folder = await node_with("@honcho-ai/sdk@2.5.0")
    env = bare_environment(tmp_path, NODE_PATH=str(folder / "node_modules"))
    printed = await run(node, "-e", HONCHO_TYPESCRIPT, stack.http_url, workspace, env=env)
    assert printed == f"{ANSWER} {ANSWER}\n"
