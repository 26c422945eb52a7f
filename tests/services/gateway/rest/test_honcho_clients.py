"""Honcho's real clients, unmodified, with only their URL changed."""

import json

import pytest

from tests.services.gateway.rest.clients.environments import (
    HERE,
    bare_environment,
    node_with,
    python_with,
    run,
)


@pytest.fixture
def answering(model):
    model.on("dialectic", "structure", lambda call: {"hobby": "bees"})
    model.otherwise = lambda call: "Ada keeps bees [1]."


@pytest.mark.parametrize("version", ["2.7.0", pytest.param("2.2.0", marks=pytest.mark.slow)])
async def test_every_method_of_the_python_sdk_works(
    version, model_stack, model_api, answering, tmp_path
):
    python = await python_with(f"honcho-ai=={version}")
    arguments = HERE / "python_sdk.py", model_stack.http_url, model_api.workspace

    printed = await run(python, *arguments, env=bare_environment(tmp_path))
    assert "called all" in printed


@pytest.mark.slow
async def test_every_method_of_the_typescript_sdk_works(
    model_stack, model_api, answering, tmp_path
):
    node, folder = await node_with("@honcho-ai/sdk@2.5.0")
    arguments = HERE / "typescript_sdk.cjs", model_stack.http_url, f"{model_api.workspace}-ts"
    env = bare_environment(tmp_path, NODE_PATH=str(folder / "node_modules"))

    printed = await run(node, *arguments, env=env)
    assert "called all" in printed


@pytest.mark.slow
@pytest.mark.timeout(900)
async def test_hermes_remembers_across_sessions_and_learns_its_memory_file_once(
    stack, api, tmp_path
):
    python = await python_with("hermes-agent[honcho]==0.19.0")
    home = tmp_path / "hermes"
    (home / "memories").mkdir(parents=True)
    (home / "memories" / "USER.md").write_text("I play the oboe in a wind quintet.\n")
    settings = {"baseUrl": stack.http_url, "workspace": api.workspace, "peerName": "ada"}
    (home / "honcho.json").write_text(json.dumps(settings))
    env = bare_environment(tmp_path, HERMES_HOME=str(home), HERMES_DISABLE_LAZY_INSTALLS="1")

    printed = await run(python, HERE / "hermes_plugin.py", env=env, cwd=tmp_path)
    got = {name: str(value) for name, value in json.loads(printed.splitlines()[-1]).items()}

    assert "keep bees" in got["recalled"]
    assert got["offered"].count("honcho_") == 5
    assert "walnuts" in got["conclusions"]
    assert "Name: Ada" in got["profile"]
    for tool in ("search", "context", "reasoning"):
        assert "keep bees" in got[tool]
    await api.settle()
    uploads = [text for text in await api.found("oboe quintet") if "oboe" in text]
    learned = [belief for belief in await api.beliefs("ada", "hermes") if "oboe" in belief.content]
    assert len(uploads) == 2
    assert [belief.times_derived for belief in learned] == [1]
