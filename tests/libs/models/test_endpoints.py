"""Where settings send text and keys."""

import asyncio
from importlib.metadata import requires

import pytest
from packaging.requirements import Requirement

from peerage_context.embedders.remote import RemoteEmbedder
from peerage_domain.errors import StartupError
from peerage_models.chat.model import ModelFailed, Prompt
from peerage_models.chat.openai_model import OpenAIChat
from peerage_models.endpoint import Endpoint
from peerage_models.providers import PROVIDERS
from peerage_runtime.models.chat_models import BACKGROUND
from peerage_runtime.models.endpoints import chat_endpoints, embedding_endpoint
from peerage_runtime.settings import Task
from tests.harness.scripted_model import ScriptedModel, refusal

HELLO = Prompt.of("system", "user", 10)
KEYS = {p.key_variable: f"{p.name}-key" for p in PROVIDERS.values() if p.key_variable}


def test_keys_in_the_environment_choose_no_vendor(settings_from):
    settings = settings_from(**KEYS)

    assert not any(chat_endpoints(settings, task) for task in Task)
    assert embedding_endpoint(settings) is None


def test_naming_a_provider_gives_its_address_and_its_key_alone(settings_from):
    settings = settings_from(llm_provider="Anthropic", llm_model="m", **KEYS)

    (endpoint,) = chat_endpoints(settings, Task.EXTRACT)
    assert (endpoint.base_url, endpoint.api_key) == (
        "https://api.anthropic.com/v1",
        "anthropic-key",
    )
    assert embedding_endpoint(settings) is None


def test_an_address_alone_gives_its_providers_quirks_but_not_its_key(settings_from):
    settings = settings_from(llm_base_url="https://api.anthropic.com/v1/", llm_model="m", **KEYS)

    (endpoint,) = chat_endpoints(settings, Task.EXTRACT)
    assert (endpoint.quirks.name, endpoint.api_key) == ("anthropic", "")


def test_a_key_and_an_extra_body_never_follow_a_task_to_another_host(settings_from):
    settings = settings_from(
        llm_provider="openai",
        llm_model="small",
        llm_extra_body='{"service_tier": "flex"}',
        models__max__model="large",
        models__max__reasoning_effort="high",
        models__max__fallback_provider="gemini",
        models__max__fallback_model="spare",
        models__dream__base_url="http://127.0.0.1:1/v1",
        models__dream__extra_body='{"top_k": 20}',
        **KEYS,
    )

    found = [*chat_endpoints(settings, Task.MAX), *chat_endpoints(settings, Task.DREAM)]
    assert [(e.model, e.api_key, e.reasoning_effort, e.extra_body) for e in found] == [
        ("large", "openai-key", "high", {"service_tier": "flex"}),
        ("spare", "gemini-key", "", {}),
        ("small", "", "", {"top_k": 20}),
    ]


@pytest.mark.parametrize(
    ("given", "saying"),
    [
        ({"llm_provider": "opnai"}, "llm_provider: use one of openai, anthropic"),
        ({"llm_provider": "ollama"}, "set PEERAGE_LLM_MODEL"),
        ({"llm_provider": "azure", "llm_model": "m"}, "set PEERAGE_LLM_BASE_URL"),
        ({"llm_provider": "gemini", "llm_model": "m"}, "set GEMINI_API_KEY"),
        ({"embedding_provider": "ollama"}, "set PEERAGE_EMBEDDING_MODEL"),
        ({"llm_extra_body": '{"messages": []}'}, "messages is set by Peerage"),
        ({"llm_extra_body": "top_k=20"}, "llm_extra_body"),
        ({"llm_window_tokens": -1}, "llm_window_tokens"),
        ({"llm_base_url": "http://[::1/v1", "llm_model": "m"}, "PEERAGE_LLM_BASE_URL"),
        ({"llm_base_url": "http://localhost:port/v1", "llm_model": "m"}, "PEERAGE_LLM_BASE_URL"),
    ],
)
def test_a_setting_that_cannot_work_is_named(settings_from, given, saying):
    with pytest.raises(StartupError, match=saying):
        chat_endpoints(settings_from(**given), Task.EXTRACT)


async def test_effort_room_and_extra_body_reach_the_request(models_from, own_model):
    models = models_from(
        llm_base_url=own_model.url,
        llm_model="m",
        llm_reasoning_effort="low",
        llm_thinking_tokens=500,
        llm_extra_body='{"top_k": 20, "temperature": null}',
    )

    await models.for_task(Task.LOW).complete(HELLO)

    sent = {"model": "m", "max_tokens": 510, "reasoning_effort": "low", "top_k": 20}
    assert own_model.calls[0].body == {"messages": HELLO.messages, **sent}


@pytest.mark.parametrize(
    ("name", "temperature"),
    [("llama3.1", 0), ("qwen3:8b", 0.6), ("Qwen/Qwen3-8B", 0.6), ("gemini-3-pro", None)],
)
async def test_a_model_that_loops_at_temperature_0_is_not_given_it(
    models_from, own_model, name, temperature
):
    await models_from(llm_base_url=own_model.url, llm_model=name).for_task(Task.LOW).complete(HELLO)

    assert own_model.calls[0].body.get("temperature") == temperature


@pytest.mark.parametrize(("given", "most"), [({}, 1), ({"llm_calls_at_once": 3}, 3)])
async def test_calls_wait_here_for_a_server_that_takes_few_at_once(
    models_from, own_model, given, most
):
    models = models_from(llm_provider="ollama", llm_base_url=own_model.url, llm_model="m", **given)
    answered, in_flight, full = [], [], asyncio.Event()

    async def held(call):
        in_flight.append(len(own_model.calls) - len(answered))
        if len(own_model.calls) >= most:
            full.set()
        await full.wait()
        return "Yes."

    async def ask(task):
        answered.append(await models.for_task(task).complete(HELLO))

    own_model.otherwise = held
    await asyncio.gather(*map(ask, BACKGROUND))

    assert (len(answered), max(in_flight)) == (len(BACKGROUND), most)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_a_model_on_this_machine_is_not_called_through_a_proxy(
    models_from, own_model, monkeypatch, host
):
    proxy, url = await ScriptedModel().start(), own_model.url.replace("127.0.0.1", host)
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        for spelled in (name, name.upper()):
            monkeypatch.setenv(spelled, "" if name == "no_proxy" else proxy.url.removesuffix("/v1"))

    await models_from(llm_base_url=url, llm_model="m").for_task(Task.LOW).complete(HELLO)
    embedder = RemoteEmbedder(Endpoint(url, "m"))
    await embedder.embed(["a text"])
    await embedder.close()
    await proxy.stop()

    assert (len(own_model.calls), len(own_model.embedding_calls)) == (1, 1)
    assert proxy.calls == proxy.embedding_calls == []


async def test_openais_own_variables_go_to_no_other_server(models_from, own_model):
    theirs = {"OPENAI_API_KEY": "leak", "OPENAI_ORG_ID": "leak", "OPENAI_PROJECT_ID": "leak"}
    models = models_from(llm_base_url=own_model.url, llm_model="m", **theirs)

    await models.for_task(Task.LOW).complete(HELLO)

    assert "leak" not in str(own_model.calls[0].headers)


@pytest.mark.slow
async def test_prefixes_are_added_and_a_changed_one_embeds_everything_again(start_stack, own_model):
    def embedded():
        return [text for call in own_model.embedding_calls for text in call["input"]]

    stack = await start_stack(embedding_base_url=own_model.url, embedding_model="e5")
    api = stack.api()
    await api.say("s", "ada", "The hives stand behind the barn.")
    await api.settle()
    assert "The hives stand behind the barn." in embedded()

    await stack.restart(embedding_query_prefix="query: ", embedding_passage_prefix="passage: ")
    await api.found("bees")
    await api.settle()
    await api.found("honey")

    assert {"passage: The hives stand behind the barn.", "query: honey"} <= set(embedded())


@pytest.mark.parametrize(
    ("shown", "first", "fallback"),
    [
        ("/openai/responses?api-version=2025-04-01-preview", "/openai/v1/", "/openai/v1/"),
        ("/?api-version=2024-10-21", "/openai/v1/", "/openai/v1/"),
        (
            "/openai/deployments/big/chat/completions?api-version=2024-10-21",
            "/openai/deployments/big/2024-10-21",
            "/openai/deployments/small/2024-10-21",
        ),
    ],
)
def test_each_azure_url_leads_to_each_models_deployment(settings_from, shown, first, fallback):
    models = {"llm_model": "big", "llm_fallback_model": "small", "llm_api_key": "k"}
    settings = settings_from(llm_base_url=f"https://x.openai.azure.com{shown}", **models)

    clients = [endpoint.connect() for endpoint in chat_endpoints(settings, Task.LOW)]

    called = [c.base_url.path + c.default_query.get("api-version", "") for c in clients]
    assert called == [first, fallback]


def test_the_package_installs_only_what_works():
    needs = {need.name: need for need in map(Requirement, requires("peerage"))}

    assert "1.26" not in needs["mcp"].specifier
    assert not needs["uvloop"].marker.evaluate({"sys_platform": "win32"})


async def test_a_key_that_ends_in_a_line_break_works(own_model):
    model = OpenAIChat(Endpoint(own_model.url, "m", "key\r\n"))
    await model.complete(Prompt.of("system", "user", 10))
    await model.close()

    assert own_model.calls[0].headers["Authorization"] == "Bearer key"


async def test_a_password_in_the_base_url_is_sent_as_basic_authentication(own_model):
    own_model.intercept = lambda call: refusal(503, "busy")
    chat = OpenAIChat(Endpoint(own_model.url.replace("//", "//ada:sesame@"), "m"))

    with pytest.raises(ModelFailed, match="HTTP 503"):
        await chat.complete(HELLO)

    await chat.close()
    assert own_model.calls[0].headers["Authorization"] == "Basic YWRhOnNlc2FtZQ=="
