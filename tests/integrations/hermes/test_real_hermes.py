"""The real hermes-agent, in a venv of its own, against a scripted model."""

import json
import os
import sys

import pytest
from aiohttp import web

from tests.harness.programs import TOOLS, new_venv, run

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

VERSION = "0.19.0"


@pytest.fixture
async def hermes(tmp_path, stack, api, own_model):
    """Installs the provider with the one command, and runs one turn in a new process a call."""
    venv = TOOLS / f"hermes-{VERSION}"
    if not (venv / "bin" / "hermes").exists():
        await new_venv(venv, f"hermes-agent=={VERSION}")
    (home := tmp_path / "hermes").mkdir()
    model = {"provider": "custom", "base_url": own_model.url, "default": "scripted"}
    config = {
        "model": {**model, "api_key": "none", "context_length": 128_000},
        "platform_toolsets": {"cli": ["memory"]},
        "security": {"tirith_enabled": False},
        "model_catalog": {"enabled": False},
    }
    (home / "config.yaml").write_text(json.dumps(config))
    # Hermes looks up catalogues of models. The scripted server, as its proxy, refuses them all.
    proxy = own_model.url.removesuffix("/v1")
    around = {
        "HOME": tmp_path,
        "HERMES_HOME": home,
        "HERMES_DISABLE_LAZY_INSTALLS": 1,
        "PATH": f"{venv / 'bin'}:{os.defpath}",
    }
    fenced = ("env", "-i", *(f"{name}={value}" for name, value in around.items()))
    fenced += (f"https_proxy={proxy}", f"http_proxy={proxy}", "no_proxy=127.0.0.1")
    install = ("hermes", "install", "--url", stack.http_url, "--workspace", api.workspace)
    assert "from its next start" in await run(
        *fenced, sys.executable, "-m", "peerage_cli", *install
    )
    return lambda words: run(*fenced, "hermes", "chat", "--quiet", "-q", words, cwd=tmp_path)


def tool_call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"index": 0, "id": "call-1", "type": "function", "function": function}
    delta = {"role": "assistant", "tool_calls": [call]}
    chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls"}]}
    events = f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
    return web.Response(text=events, content_type="text/event-stream")


async def test_a_fact_told_to_hermes_is_in_the_prompt_of_a_later_session(hermes, api, own_model):
    own_model.otherwise = lambda call: "Noted."
    assert "Noted." in await hermes("I am allergic to peanuts.")
    await api.settle()

    def script(call):
        if "tools" in call.body and call.body["messages"][-1]["role"] == "user":
            return tool_call("query_user_context", query="Any allergies?")
        return "Try an apple."

    own_model.reset()
    own_model.otherwise = script
    assert "Try an apple." in await hermes("Suggest a snack.")

    first, second = (call for call in own_model.calls if "tools" in call.body)
    assert first.user.startswith("Suggest a snack.")
    assert "allergic to peanuts" in first.user.partition("<memory-context>")[2]
    assert second.body["messages"][-1]["role"] == "tool"
    assert "allergic to peanuts" in second.body["messages"][-1]["content"]
    sessions = (await api.ListSessions()).sessions
    said = [m.content for s in sessions for m in (await api.ListMessages(session_id=s.id)).messages]
    assert said == ["I am allergic to peanuts.", "Noted.", "Suggest a snack.", "Try an apple."]
