from datetime import UTC, datetime

import pytest
from aiohttp import web

from tests.harness.api import eventually, refused
from tests.harness.scripted_model import stating


async def test_the_ledger_adds_up_to_what_the_model_reported(model_api, model):
    for session in ("one", "two"):
        await model_api.say(session, "ada", "I live in Oslo.")
    await model_api.settle()

    usage = await model_api.GetUsage(group_by=["day", "task", "model"])
    (line,) = [line for line in usage.lines if line.task == "extract"]
    assert (line.day, line.model) == (datetime.now(UTC).date().isoformat(), "scripted")
    assert (line.calls, line.input_tokens, line.output_tokens) == (2, 200, 20)
    assert usage.total.calls == len(model.calls)
    assert usage.tokens_today == 110 * len(model.calls)
    assert (await model_api.GetUsage(last_day="2001-01-01")).total.calls == 0


async def test_tokens_are_counted_when_the_server_reports_none(model_api, model):
    message = {"role": "assistant", "content": '{"notes": []}'}
    bare = {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    model.on("deriver", "extract", lambda call: web.json_response(bare))
    await model_api.say("s", "ada", "I live in Oslo.")
    await model_api.settle()

    total = (await model_api.GetUsage()).total
    assert total.input_tokens > total.output_tokens > 0


async def spend_the_budget(api, model):
    model.on("deriver", "extract", stating({"Oslo": "ada lives in Oslo", "bees": "ada keeps bees"}))
    await api.UpdateWorkspace(configuration={"daily_token_budget": 50})
    await api.say("s", "ada", "I live in Oslo.")
    await api.settle()
    await api.say("s", "ada", "I keep bees.")
    await api.settle()


async def test_past_the_budget_model_work_waits_until_it_is_raised(model_api, model):
    await spend_the_budget(model_api, model)

    assert len(model.calls) == 1
    assert await model_api.believed("ada") == ["ada lives in Oslo", "I keep bees."]
    counts = (await model_api.GetQueueStatus()).counts
    assert counts.waiting_for_budget
    assert not counts.failing
    assert (await model_api.GetUsage()).budget_spent

    await model_api.UpdateWorkspace(configuration={"daily_token_budget": 10_000})
    await model_api.settle()
    assert await model_api.believed("ada") == ["ada lives in Oslo", "ada keeps bees"]


async def test_work_past_the_budget_resumes_the_next_day(model_stack, model_api, model):
    await spend_the_budget(model_api, model)
    own = "workspace_id = (SELECT id FROM workspaces WHERE name = $1)"

    await model_stack.sql(f"UPDATE usage SET day = day - 1 WHERE {own}", model_api.workspace)
    await model_stack.sql(
        f"UPDATE work SET due_at = due_at - interval '1 day' WHERE waiting = 'budget' AND {own}",
        model_api.workspace,
    )

    async def extracted():
        return "ada keeps bees" in await model_api.believed("ada")

    await eventually(extracted)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"first_day": "yesterday"}, "YYYY-MM-DD"),
        ({"first_day": "2026-02-02", "last_day": "2026-02-01"}, "after last_day"),
        ({"group_by": ["colour"]}, "colour"),
    ],
)
async def test_a_bad_usage_request_names_its_cause(model_api, fields, cause):
    with refused("INVALID_ARGUMENT", cause):
        await model_api.GetUsage(**fields)
