"""The chart's values for models, as the services read them."""

import json

import pytest

from peerage_models.providers import PROVIDERS
from peerage_runtime.models.endpoints import chat_endpoints, embedding_endpoint
from peerage_runtime.settings import Task, load_settings
from tests.deploy.kubernetes import CHART, render

PREFIXES = "PEERAGE_LLM_", "PEERAGE_EMBEDDING_", "PEERAGE_PREVIOUS_", "PEERAGE_PROXY_"


def model_variables(manifests):
    pods = (item["spec"]["template"]["spec"] for item in manifests if item["kind"] == "Deployment")
    return {
        entry["name"]: entry.get("value", "from-a-secret")
        for pod in pods
        for entry in pod["containers"][0]["env"]
        if entry["name"].startswith(PREFIXES)
    }


@pytest.mark.slow
async def test_a_named_provider_and_its_tuning_reach_the_services(kubernetes_tools, monkeypatch):
    named = {"provider": "gemini", "model": "m", "existingSecret": "key"}
    tuning = {"windowTokens": 1_048_576, "thinkingTokens": 0, "extraBody": {"top_k": 20}}
    previous = {"previousEmbedding": {"baseUrl": "http://old/v1", "existingSecret": "key"}}
    models = {"llm": named | tuning, "embedding": named | {"queryPrefix": "q: "}}
    manifests = await render(models | previous)
    for name, value in model_variables(manifests).items():
        monkeypatch.setenv(name, value)

    settings = load_settings()
    (chat,) = chat_endpoints(settings, Task.EXTRACT)
    assert chat.base_url == embedding_endpoint(settings).base_url == PROVIDERS["gemini"].base_url
    assert [chat.window_tokens, chat.thinking_tokens, chat.extra_body] == [*tuning.values()]
    assert (chat.api_key, settings.embedding_query_prefix) == ("from-a-secret", "q: ")
    assert settings.previous_embedding_base_url == "http://old/v1"


@pytest.mark.slow
async def test_only_the_gateway_is_given_the_proxys_provider(kubernetes_tools, monkeypatch):
    proxy = {"baseUrl": "http://llm/v1", "existingSecret": "key", "memorySeconds": 0.5}
    manifests = await render({"proxy": proxy})
    for name, value in model_variables(manifests).items():
        monkeypatch.setenv(name, value)

    settings = load_settings()
    assert (settings.proxy_base_url, settings.proxy_memory_seconds) == ("http://llm/v1", 0.5)
    assert settings.proxy_api_key.get_secret_value() == "from-a-secret"
    (holder,) = (item for item in manifests if "PEERAGE_PROXY_" in str(item))
    assert holder["metadata"]["name"].endswith("gateway")


def test_the_chart_knows_every_provider():
    schema = json.loads((CHART / "values.schema.json").read_text())

    assert schema["definitions"]["provider"]["enum"] == ["", *PROVIDERS]
