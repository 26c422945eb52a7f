"""Scripts for the model, and ways to read what it was sent."""

import asyncio
import json
import re

from tests.harness.scripted_model import completion

PROMPTS = ("answer", "investigate", "split", "challenge", "reconcile", "structure", "translate")


def chat_calls(model):
    return [call for call in model.calls if step_of(call)]


def step_of(call):
    return next((name for name in PROMPTS if call.uses("dialectic", name)), None)


def steps(model):
    return [step_of(call) for call in chat_calls(model)]


def sent(call):
    return "\n".join(message.get("content") or "" for message in call.body["messages"])


def results(call):
    return [message["content"] for message in call.body["messages"] if message["role"] == "tool"]


def number_of(call, words):
    return int(re.search(rf"^\[(\d+)\] .*{re.escape(words)}", sent(call), re.MULTILINE)[1])


def calling(*calls, **extra):
    """A turn that calls tools, each given as (name, arguments)."""
    made = [
        {
            "id": f"call-{at}",
            "type": "function",
            "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
        }
        for at, (name, a) in enumerate(calls)
    ]
    return completion({"content": None, "tool_calls": made, **extra}, "tool_calls")


def using(*calls, then="Done [1].", **extra):
    """Calls these tools, then answers."""
    return lambda call: then if results(call) else calling(*calls, **extra)


def never_satisfied(call):
    return calling(("search_messages", {"query": f"try {len(results(call))}"}))


class Hang:
    """A script that never replies."""

    def __init__(self):
        self.reached = asyncio.Event()
        self.cancelled = asyncio.Event()

    async def __call__(self, call):
        self.reached.set()
        try:
            await asyncio.Event().wait()
        finally:
            self.cancelled.set()


def level(name):
    return f"REASONING_LEVEL_{name.upper()}"
