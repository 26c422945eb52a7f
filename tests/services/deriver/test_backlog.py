"""A backlog costs less than a live conversation, and loses no change by it."""

import asyncio
import random

import pytest

from peerage_models.tokens import count_tokens
from tests.harness.api import eventually
from tests.harness.deriver_scripts import judging, on
from tests.harness.scripted_model import refusal, restating

PARTS = (
    "saw heard fed startled followed filmed drew counted tracked",
    "young limping sleepy muddy huge noisy pale hungry shy",
    "fox heron otter lynx crane badger stag hare owl toad swan",
    "ruined old new flooded busy distant northern empty",
    "mill pier farm dam quarry lane ford inn gate pond barn moor",
    "dawn noon dusk midnight teatime",
)


def wanderings(count):
    dice, line = random.Random(1), "I {} a {} {} near the {} {} at {}."
    return [line.format(*(dice.choice(part.split()) for part in PARTS)) for _ in range(count)]


async def write(api, texts):
    for at in range(0, len(texts), 100):
        await api.say("s", "u1", *texts[at : at + 100])


@pytest.mark.slow
async def test_a_change_is_found_in_a_backlog_that_costs_few_calls(model_api, model):
    model.on("deriver", "reconcile", judging(("runs Debian", "Fedora", "replaced")))
    texts = ["My laptop runs Debian.", *wanderings(298), "I replaced Debian with Fedora."]
    await write(model_api, texts)
    await model_api.settle()

    believed = await model_api.believed("u1")
    assert texts[-1] in believed and texts[0] not in believed
    assert len(model.calls_to("deriver", "reconcile")) <= 3


@pytest.mark.slow
async def test_a_model_with_a_small_window_gets_through_a_backlog(start_stack, own_model):
    def refuse_the_long(call):
        sent = "".join(message["content"] for message in call.body["messages"])
        if count_tokens(sent) + call.body["max_tokens"] > 4096:
            return refusal(400, "This model's maximum context length is 4096 tokens.")
        return None

    own_model.intercept = refuse_the_long
    api = (await start_stack(llm_base_url=own_model.url, llm_model="small")).api()
    await write(api, wanderings(300))
    await api.settle()

    usage = await api.GetUsage(group_by=["task"])
    assert {line.task for line in usage.lines} == {"extract", "reconcile", "summarize", "dream"}
    assert (await api.GetSummaries(session_id="s")).long_summary.model == "small"
    assert not (await api.GetQueueStatus()).failures


async def test_sessions_read_side_by_side_are_compared_once_all_are_read(model_api, model):
    go_on, all_begun = asyncio.Event(), asyncio.Barrier(3)

    async def slow_on_the_last(call):
        await all_begun.wait()
        if "Fedora" in call.user:
            await go_on.wait()
        return restating(call)

    async def only_the_two_are_left():
        counts = (await model_api.GetQueueStatus(hurry=True)).counts
        read = len(await model_api.beliefs("u1", filter_json='{"origin": "model"}'))
        return read == 2 and counts.in_progress + counts.pending == 2

    model.on("deriver", "extract", slow_on_the_last)
    model.on("deriver", "reconcile", judging(("runs Debian", "Fedora", "replaced")))
    texts = "My laptop runs Debian.", "I keep bees.", "I replaced Debian with Fedora."
    for month, text in enumerate(texts, start=1):
        await model_api.say(f"s{month}", "u1", text, created_at=on(month))
    await eventually(only_the_two_are_left)
    assert model.calls_to("deriver", "reconcile") == []

    go_on.set()
    await model_api.settle()
    assert len(model.calls_to("deriver", "reconcile")) == 1
    assert set(await model_api.believed("u1")) == set(texts[1:])


def chatty(count):
    return [
        f"I like opera number {n}. Is act {n} worth staying up so late for?" for n in range(count)
    ]


@pytest.mark.slow
async def test_prose_is_written_from_extracts_of_what_is_far_behind(model_api, model):
    await model_api.EnsureSession(session_id="s", configuration={"summary": {"enabled": False}})
    await write(model_api, chatty(360)[:340])
    await model_api.EnsureSession(session_id="s", configuration={"summary": {"enabled": True}})
    await write(model_api, chatty(360)[340:])
    await model_api.settle()

    read = "".join(call.user for call in model.calls_to("deriver", "summarize_short"))
    assert all(f"number {n}." in read for n in range(360))
    assert all(f"act {n} " in read for n in range(300, 360))
    assert "act 0 " not in read
    assert len(model.calls_to("deriver", "summarize_long")) == 1
    assert (await model_api.GetSummaries(session_id="s")).long_summary.last_position == 360


async def test_structured_notes_and_compact_read_a_backlog_whole(model_api, model):
    model.on("deriver", "summarize_structured", lambda call: "## Goal\n- Hear operas")
    await model_api.EnsureSession(session_id="s", configuration={"summary": {"structured": True}})
    await write(model_api, chatty(200))
    await model_api.settle()
    await model_api.Compact(session_id="s", structured=False)

    for prompt in ("summarize_structured", "summarize_short"):
        read = "".join(call.user for call in model.calls_to("deriver", prompt))
        assert all(f"act {n} " in read for n in range(200))
