import json
import shutil
import sys

import pytest

from tests.docs.pages import read_page
from tests.harness.programs import ROOT, TOOLS, TOOLS_PATH, run
from tests.harness.scripted_model import completion

EXAMPLES = ROOT / "examples"


@pytest.fixture
def aimed(stack, api):
    return {"url": stack.grpc_address, "workspace": api.workspace}


async def test_grpcurl_writes_and_recalls(aimed):
    printed = await run(EXAMPLES / "grpcurl.sh", PATH=TOOLS_PATH, **aimed)

    assert "peerage.v1.DialecticService" in printed
    assert '"quote": "I keep bees on my roof."' in printed


@pytest.mark.slow
async def test_the_node_client_writes_and_recalls_with_only_the_protos(aimed):
    cache = TOOLS / "node-example"
    cache.mkdir(exist_ok=True)
    shutil.copy(EXAMPLES / "node" / "package.json", cache)
    await run("npm", "install", "--no-audit", "--prefer-offline", cwd=cache, PATH=TOOLS_PATH)

    client = EXAMPLES / "node" / "client.js"
    printed = await run("node", client, PATH=TOOLS_PATH, NODE_PATH=cache / "node_modules", **aimed)
    assert "source [1]: I sail a small wooden boat on weekends." in printed


async def test_the_agent_recalls_calls_its_tool_writes_back_and_compacts(api, aimed, own_model):
    def script(call):
        last = call.body["messages"][-1]
        if last["content"] != "What pet do I have?":
            return "Noted. " * 60 if last["role"] == "user" else "A parrot."
        function = {"name": "query_user_context", "arguments": json.dumps({"query": "pets"})}
        return completion({"tool_calls": [{"id": "1", "type": "function", "function": function}]})

    own_model.otherwise = script
    await api.say("earlier", "user", "I have a parrot called Kiwi.")
    await api.settle()
    typed = b"What pet do I have?\n" + b"".join(b"Tell me story %d.\n" % n for n in range(5))
    agent = (sys.executable, EXAMPLES / "agent.py", own_model.url, "scripted", "--window", 800)
    printed = await run(*agent, stdin=typed, **aimed)

    first, after_tool = (call.body["messages"] for call in own_model.calls[:2])
    assert "Kiwi" in first[1]["content"]
    assert (after_tool[-1]["role"], "Kiwi" in after_tool[-1]["content"]) == ("tool", True)
    assert printed.startswith("A parrot.")
    assert len((await api.ListMessages(session_id="agent")).messages) == 12
    assert (await api.GetSummaries(session_id="agent")).short_summary.content


def test_the_tutorial_lists_the_first_agent_as_it_is():
    listings = [block.code for block in read_page(ROOT / "docs/tutorial/first-agent.md").blocks]

    assert (EXAMPLES / "first_agent.py").read_text() in listings


async def test_the_first_agent_tells_its_model_what_another_session_taught(api, aimed, own_model):
    own_model.otherwise = lambda call: "Somewhere without peanuts."
    await api.say("monday", "ada", "I'm allergic to peanuts.")
    await api.settle()
    printed = await run(
        *(sys.executable, "-i", EXAMPLES / "first_agent.py"),
        stdin=b'chat("friday", "Where should I go for dinner?")\n',
        LLM_BASE_URL=own_model.url,
        LLM_MODEL="scripted",
        **aimed,
    )

    assert "allergic to peanuts" in own_model.calls[0].body["messages"][0]["content"]
    assert "Somewhere without peanuts." in printed
