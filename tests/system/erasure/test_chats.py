"""Once an erasure has returned, a running chat sends its text to no model and no caller."""

import asyncio
import json

import pytest
from aiohttp import web

from tests.harness.api import eventually, refused
from tests.harness.dialectic_scripts import level, step_of, using
from tests.harness.held_calls import SECRET, TOLD, Hold, erase_bystanders, tells
from tests.harness.scripted_model import refusal

QUERY = "What is the ferret called?"
LEVELS = "minimal", "low", "medium", "high", "max"
STREAM = "text/event-stream"


@pytest.fixture
async def told(model_api, model):
    """The id of the message. The model repeats the secret whenever it is shown it."""

    def answer(call):
        return f"It is {SECRET} [1]." if tells(call) else "No idea."

    model.otherwise = answer
    model.on("dialectic", "split", lambda call: {"searches": ["ferret"]})
    written = await model_api.say("secret", "bob", TOLD)
    await model_api.say("s", "ada", "I have never seen a ferret.")
    await model_api.settle()
    return written.messages[0].id


def holding_chat(model):
    return Hold(model, lambda call: step_of(call) and tells(call))


async def all_steps(api, name, **fields):
    return [step async for step in api.Chat(query=QUERY, reasoning_level=level(name), **fields)]


@pytest.mark.parametrize("name", LEVELS)
async def test_a_chat_goes_on_without_the_text(model_stack, model_api, model, told, name):
    hold = holding_chat(model)
    chat = asyncio.create_task(all_steps(model_api, name))
    await hold.reached()

    erasure = await model_api.Forget(message_id=told)
    hold.release()

    steps = await chat
    assert steps[-1].answer.text == "No idea." and SECRET not in str(steps)
    assert not any(map(tells, hold.later_calls()))
    await model_api.receipt(erasure)
    assert await model_stack.tables_holding(SECRET) == []


@pytest.mark.parametrize("target", [{"session_id": "secret"}, {"peer_id": "bob"}], ids=str)
async def test_a_failed_model_does_not_bring_out_erased_evidence(model_api, model, told, target):
    hold = holding_chat(model)
    chat = asyncio.create_task(all_steps(model_api, "low"))
    await hold.reached()

    await model_api.receipt(await model_api.Forget(**target))
    hold.release(refusal(403, "no"))

    assert SECRET not in str(await chat)


async def test_text_that_a_tool_found_counts_too(model_api, model, told):
    hidden = (await model_api.say("attic", "cy", "zq thornwick")).messages[0].id
    await model_api.say("attic", "cy", *(f"The ferret is called on day {n}." for n in range(60)))
    model.on("dialectic", "investigate", using(("grep_messages", {"text": "zq"})))
    hold = Hold(model, lambda call: step_of(call) and "thornwick" in str(call.body))
    chat = asyncio.create_task(all_steps(model_api, "medium"))
    await hold.reached()
    assert "thornwick" in hold.call.body["messages"][-1]["content"]
    assert hold.call.body["messages"][-1]["role"] == "tool"

    await model_api.Forget(message_id=hidden)
    hold.release("It is thornwick.")

    assert "thornwick" not in str(await chat)


async def test_a_chat_about_an_erased_workspace_ends(model_api, model, told):
    hold = holding_chat(model)
    chat = asyncio.create_task(all_steps(model_api, "max"))
    await hold.reached()

    await model_api.Forget(whole_workspace=True)
    hold.release()

    with refused("WORKSPACE_NOT_FOUND"):
        await chat
    assert hold.later_calls() == []
    await model_api.EnsureWorkspace()


@pytest.mark.parametrize("name", ["minimal", "max"])
async def test_unrelated_erasures_neither_fail_nor_repeat_a_chat(model_api, model, told, name):
    hold = holding_chat(model)
    chat = asyncio.create_task(all_steps(model_api, name))
    await hold.reached()

    await erase_bystanders(model_api)
    hold.release()

    assert SECRET in (await chat)[-1].answer.text
    assert hold.call.body not in [call.body for call in hold.later_calls()]


async def test_an_excerpt_that_a_model_passed_over_is_not_taken_for_erased(model_api, model):
    model.on("deriver", "extract", lambda call: {"notes": []})
    await model_api.say("secret", "bob", TOLD)
    await eventually(lambda: model_api.believed("bob"))
    hold = holding_chat(model)
    chat = asyncio.create_task(all_steps(model_api, "low"))
    await hold.reached()

    await model_api.settle()
    assert await model_api.believed("bob") == []
    await erase_bystanders(model_api)
    hold.release()

    assert any(item.HasField("conclusion") for item in (await chat)[-1].answer.evidence)
    assert not any(map(step_of, hold.later_calls()))


@pytest.mark.parametrize("related", [True, False])
async def test_a_stream_that_has_begun_stops_only_for_its_own_evidence(
    model_api, model, told, related
):
    erased = asyncio.Event()

    async def events():
        for text in ("Let me think.", f" It is {SECRET}."):
            yield f"data: {json.dumps({'choices': [{'delta': {'content': text}}]})}\n\n".encode()
            await erased.wait()
        yield b'data: {"choices": [{"delta": {}, "finish_reason": "stop"}]}\n\ndata: [DONE]\n\n'

    model.on("dialectic", "answer", lambda _: web.Response(body=events(), content_type=STREAM))
    steps = model_api.Chat(query=QUERY)
    assert (await anext(steps)).delta.startswith("Let me")

    await (model_api.Forget(message_id=told) if related else erase_bystanders(model_api))
    erased.set()

    if related:
        with refused("UNAVAILABLE", "erased"):
            await anext(steps)
    else:
        assert SECRET in [step async for step in steps][-1].answer.text


async def started(api):
    return (await api.StartChat(chat={"query": QUERY})).operation.id


async def standing(api):
    question = {"id": "pets", "cron": "0 9 1 1 *", "chat": {"query": QUERY}}
    await api.SetStandingQuestion(question=question)
    return (await api.RunStandingQuestion(question_id="pets")).operation_ids[0]


@pytest.mark.parametrize("start", [started, standing])
@pytest.mark.parametrize("related", [True, False])
async def test_an_operation_starts_over_only_if_it_read_the_text(
    model_stack, model_api, model, told, start, related
):
    hold = holding_chat(model)
    operation = await start(model_api)
    await hold.reached()

    if related:
        await model_api.receipt(await model_api.Forget(message_id=told))
    else:
        await erase_bystanders(model_api)
    hold.release()

    done = await model_api.GetChatOperation(operation_id=operation, wait=True)
    if related:
        assert done.operation.answer.text == "No idea."
        assert not any(map(tells, hold.later_calls()))
        assert await model_stack.tables_holding(SECRET) == []
    else:
        assert SECRET in done.operation.answer.text
        assert hold.call.body not in [call.body for call in hold.later_calls()]
