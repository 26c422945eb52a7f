"""Cached and thinking tokens, abandoned calls and money, in each place that shows them."""

import asyncio
import json
import re

import httpx
import pytest
from aiohttp import web

import peerage
from peerage_domain.errors import StartupError
from peerage_runtime.models.prices import task_prices
from peerage_runtime.settings import load_settings
from tests.harness.api import eventually
from tests.harness.scripted_model import ScriptedModel, completion, refusal
from tests.harness.stack import Stack, free_port, new_database, run_cli

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("restart_afterwards")]

PRICES = {"Scripted": {"input": 2000, "output": 10_000, "cached_input": 500}}
# 200 tokens sent and 800 cached, and 100 received.
DETAILED_COST = 0.4 + 0.4 + 1


def detailed(call):
    message = {"role": "assistant", "content": '{"notes": []}'}
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 100,
        "prompt_tokens_details": {"cached_tokens": 800},
        "completion_tokens_details": {"reasoning_tokens": 60},
    }
    choices = [{"message": message, "finish_reason": "stop"}]
    return web.json_response({"choices": choices, "usage": usage})


@pytest.fixture(scope="module")
async def priced(postgres, tmp_path_factory):
    model = await ScriptedModel().start()
    stack = Stack(
        tmp_path_factory.mktemp("priced"),
        database_url=await new_database(postgres),
        llm_base_url=model.url,
        llm_model="scripted",
        llm_timeout_seconds=3,
        models=json.dumps({"minimal": {"model": "local"}}),
        prices=json.dumps(PRICES),
        currency="EUR",
        metrics_port=free_port(),
    )
    yield await stack.start(), model
    await stack.stop()
    await model.stop()


@pytest.fixture
async def world(priced):
    stack, model = priced
    model.reset()
    api = stack.api()
    yield stack, api, model
    await api.DeleteWorkspace()


async def tell(api):
    await api.say("s", "ada", "I keep bees.")
    await api.settle()


async def ask(stack, api, **options):
    async with peerage.AsyncClient(stack.grpc_address, workspace=api.workspace) as client:
        return await client.peer("ada").chat("What does Ada keep?", **options)


async def abandoned(api, task):
    async def line():
        lines = (await api.GetUsage(group_by=["task"])).lines
        return next(
            (found for found in lines if found.task == task and found.abandoned_calls), None
        )

    await eventually(line)
    return await line()


def once(script, then):
    scripts = [then, script]
    return lambda call: (scripts.pop() if len(scripts) > 1 else then)(call)


async def test_cached_and_thinking_tokens_and_their_cost_show_everywhere(world):
    stack, api, model = world
    model.on("deriver", "extract", detailed)
    await tell(api)
    await ask(stack, api, level="minimal")

    async with peerage.AsyncClient(stack.grpc_address, workspace=api.workspace) as client:
        usage = await client.usage(by=["model"])
    paid, free = usage.lines
    assert (paid.cached_tokens, paid.thinking_tokens, paid.abandoned_calls) == (800, 60, 0)
    assert paid.cost == usage.total.cost == pytest.approx(DETAILED_COST)
    assert not free.HasField("cost")
    assert (usage.currency, usage.unpriced_models) == ("EUR", ["local"])

    _, printed, _ = await run_cli("usage", url=stack.grpc_address, workspace=api.workspace)
    async with httpx.AsyncClient(trust_env=False) as http:
        page = await http.get(f"{stack.http_url}/console/usage?workspace={api.workspace}")
        scraped = await http.get(f"http://127.0.0.1:{stack.settings['metrics_port']}/metrics")
    for shown in (printed, page.text):
        assert all(part in shown for part in ("1.80 EUR", "Cached: 800", "Thinking: 60", "local"))
    extract = dict(re.findall(r'peerage_usage_(\w+)_total\{.*"extract".*\} (\S+)', scraped.text))
    assert float(extract["thinking_tokens"]) == 60
    assert float(extract["cost"]) >= DETAILED_COST - 1e-9


async def test_the_details_outlast_their_peer(world):
    _, api, model = world
    model.on("deriver", "extract", detailed)
    await tell(api)
    before = (await api.GetUsage()).total

    await api.receipt(await api.Forget(peer_id="ada"))

    assert (await api.GetUsage()).total == before


@pytest.mark.parametrize(
    ("fault", "estimated"),
    [
        (lambda call: "No JSON here.", 0),
        (lambda call: completion({"content": '{"notes": ['}, "length"), 0),
        (lambda call: asyncio.sleep(60), 1),
    ],
    ids=["unreadable", "cut off", "timed out"],
)
async def test_a_call_that_came_to_nothing_is_recorded_as_abandoned(world, fault, estimated):
    _, api, model = world
    model.on("deriver", "extract", once(fault, lambda call: {"notes": []}))
    await tell(api)

    line = await abandoned(api, "extract")
    assert (line.calls, line.abandoned_calls, line.estimated_calls) == (2, 1, estimated)
    assert line.abandoned_tokens == line.input_tokens + line.output_tokens - 110 >= 110


async def test_a_call_that_the_provider_turned_away_costs_nothing(world):
    _, api, model = world
    model.on("deriver", "extract", once(lambda _: refusal(503, "Busy."), lambda _: {"notes": []}))
    await tell(api)

    total = (await api.GetUsage()).total
    assert (len(model.calls), total.calls, total.abandoned_calls) == (2, 1, 0)


async def test_a_result_that_an_erasure_outdated_is_abandoned(world):
    _, api, model = world
    sent = await api.say("s", "ada", "I keep bees.", "I row.")

    async def overtaken(call):
        await api.Forget(message_id=sent.messages[0].id)
        return {"notes": []}

    model.on("deriver", "extract", once(overtaken, lambda call: {"notes": []}))
    await api.settle()

    line = await abandoned(api, "extract")
    assert (line.calls, line.abandoned_calls) == (2, 1)


async def test_a_question_whose_caller_left_is_recorded_by_estimate(world):
    stack, api, model = world
    await tell(api)
    called = asyncio.Event()
    model.otherwise = lambda call: called.set() or asyncio.sleep(60)

    asking = asyncio.create_task(ask(stack, api))
    await called.wait()
    asking.cancel()

    line = await abandoned(api, "low")
    assert (line.calls, line.estimated_calls, line.output_tokens) == (1, 1, 0)
    assert line.abandoned_tokens == line.input_tokens > 50


async def test_an_answer_that_had_to_be_mended_is_abandoned(world):
    stack, api, model = world
    await tell(api)
    model.on("dialectic", "structure", once(lambda _: {"hobby": 1}, lambda _: {"hobby": "bees"}))

    await ask(stack, api, schema={"type": "object", "properties": {"hobby": {"type": "string"}}})

    line = await abandoned(api, "low")
    assert (line.calls, line.abandoned_calls, line.abandoned_tokens) == (2, 1, 110)


async def test_the_estimate_for_reading_again_has_a_cost(world):
    _, api, _ = world
    await tell(api)

    total = (await api.EstimateRederive()).total
    assert total.cost == pytest.approx(total.input_tokens * 0.002 + total.output_tokens * 0.01)


def test_prices_are_read_from_the_file_and_a_slip_in_them_is_named(tmp_path):
    file = tmp_path / "peerage.toml"
    start = '[llm]\nbase_url = "http://127.0.0.1/v1"\nmodel = "a/M-4.1"\n[prices."a/M-4.1"]\n'
    file.write_text(start + "input = 2\noutput = 8")
    price = task_prices(load_settings(file)).tasks["extract"]
    assert (price.input, price.output, price.cached_input) == (2, 8, 2)

    file.write_text(start + "input = nan\noutput = 8")
    with pytest.raises(StartupError, match=r"prices\.a/M-4\.1\.input"):
        load_settings(file)
