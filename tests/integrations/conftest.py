import json
import os

import pytest
from aiohttp import web

from tests.harness.scripted_model import completion

# Before the frameworks are imported, so that no test sends a trace anywhere.
os.environ |= {
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
}


def _reply(call):
    messages = call.body["messages"]
    if messages[-1]["role"] == "tool" or not call.body.get("tools"):
        # As its own words, and without the tag that would keep them from being learned.
        texts = (str(message["content"]) for message in messages)
        recalled = any("<memory-context>" in text and "peanuts" in text for text in texts)
        return "I am allergic to peanuts, as we know." if recalled else "Noted."
    function = {"name": call.body["tools"][0]["function"]["name"], "arguments": "{}"}
    called = {"id": f"call{len(messages)}", "type": "function", "function": function}
    if not call.body.get("stream"):
        return completion({"content": None, "tool_calls": [called]}, "tool_calls")
    delta = {"role": "assistant", "tool_calls": [{"index": 0, **called}]}
    chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls"}]}
    events = f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
    return web.Response(text=events, content_type="text/event-stream")


@pytest.fixture
def parrot(own_model):
    """An agent's model. It calls its first tool once, and then repeats what was recalled."""
    own_model.otherwise = _reply
    return own_model
