"""Replies that are cut, refused, endless or oddly shaped."""

import json

import pytest
from aiohttp import web

from peerage.v1.dialectic_pb2 import SHORTFALL_MODEL_FAILED
from peerage_deriver.extraction.notes import notes_in
from peerage_models.chat.capabilities import Capabilities
from peerage_models.chat.model import (
    InputRefused,
    ModelFailed,
    Prompt,
    Reply,
    UnreadableReply,
    read_json,
)
from peerage_models.chat.step_downs import REMEMBERED_SECONDS
from peerage_models.endpoint import Endpoint
from peerage_runtime.settings import Task
from tests.harness.scripted_model import completion, refusal
from tests.libs.models.mocks import delta, events

HELLO = Prompt.of("system", "user", 1000)
NOTE = {"from": [1], "text": "ada keeps bees"}


@pytest.fixture
def models(models_from, own_model):
    return models_from(llm_base_url=own_model.url, llm_model="m")


@pytest.fixture
def chat(models):
    return models.for_task(Task.LOW)


@pytest.mark.parametrize(
    "ending",
    [
        [],
        ["data: [DONE]"],
        [delta(finish_reason="content_filter")],
        [delta(finish_reason="error")],
        [delta(finish_reason="function_call_filter: MALFORMED_FUNCTION_CALL")],
        [{"error": {"code": 502, "message": "It went away."}}],
    ],
    ids=["nothing", "no finish_reason", "content_filter", "error", "malformed", "an error event"],
)
async def test_a_stream_that_breaks_off_is_a_shortfall_and_is_not_cached(model_api, model, ending):
    await model_api.say("s", "ada", "I am allergic to nothing but nuts.")
    await model_api.settle()
    question = {"query": "What is ada allergic to?", "observer_id": "ada"}
    model.otherwise = lambda call: events(delta("Ada is allergic to no"), *ending)

    broken = await model_api.ask(**question)
    model.otherwise = lambda call: "To nuts [1]."
    whole = await model_api.ask(**question)

    assert broken.shortfall == SHORTFALL_MODEL_FAILED
    assert broken.truncated or "allergic to no" not in broken.text.replace("nothing", "")
    assert (whole.text, whole.cached) == ("To nuts [1].", False)


async def test_a_stream_that_ignores_its_limit_is_cut_off(chat, own_model):
    await chat.complete(HELLO)
    own_model.otherwise = lambda call: events(*[delta("word ")] * 10_000, delta(None, "stop"))

    *pieces, reply = [step async for step in chat.stream(HELLO)]

    assert reply.truncated and reply.text == "".join(pieces)
    assert HELLO.max_tokens < len(pieces) < 4000


@pytest.mark.parametrize(
    "message",
    [
        {"content": "Oslo", "reasoning_content": "Hm."},
        {"content": "<thought>Hm.</thought>Oslo"},
        {"content": [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Oslo"}]},
    ],
)
async def test_thinking_in_any_form_is_left_out_and_is_then_given_room(chat, own_model, message):
    own_model.otherwise = lambda call: completion(message)

    assert (await chat.complete(HELLO)).text == "Oslo"
    assert [step async for step in chat.stream(HELLO)][:-1] == ["Oslo"]
    assert [call.body["max_tokens"] for call in own_model.calls] == [1000, 9000]


@pytest.mark.parametrize(
    "reply",
    [
        lambda: refusal(400, "内容不合规"),
        lambda: web.json_response({"choices": []}),
        lambda: completion({"content": None, "refusal": "No."}),
        lambda: completion({"content": "Ada is"}, "content_filter"),
    ],
    ids=["a 400", "no choices", "a refusal", "content_filter"],
)
async def test_a_refusal_of_one_text_is_named_as_such(chat, own_model, reply):
    own_model.intercept = lambda call: reply() if call.user == "user" else None

    with pytest.raises(InputRefused):
        await chat.complete(HELLO)


@pytest.mark.parametrize(
    "reply",
    [
        lambda: refusal(400, "Your credit balance is too low."),
        lambda: web.json_response({"choices": []}),
        lambda: web.json_response({"choices": [{"error": {"code": 502}}]}),
        lambda: web.json_response({"choices": [{"message": {"content": 7}}]}),
        lambda: web.json_response([]),
        lambda: web.Response(text="<html>Sign in</html>"),
    ],
)
async def test_a_fault_that_meets_every_text_is_the_providers(chat, own_model, reply):
    own_model.intercept = lambda call: reply()

    with pytest.raises(ModelFailed) as failed:
        await chat.complete(HELLO)

    assert type(failed.value) is ModelFailed


async def test_a_failed_call_tells_what_it_cost(chat, own_model):
    own_model.otherwise = lambda call: completion({"content": "Ada is"}, "content_filter")

    with pytest.raises(ModelFailed) as failed:
        await chat.complete(HELLO)

    assert (failed.value.spent.input_tokens, failed.value.spent.output_tokens) == (100, 10)


@pytest.mark.parametrize(
    ("field", "words", "kind"),
    [
        ("response_format", "Bad request.", "no_schema"),
        ("stream", "Your organization must be verified to stream this model.", "no_streaming"),
        ("reasoning_effort", '"m" does not support thinking', "no_effort"),
    ],
)
async def test_what_a_model_refuses_is_done_without(models_from, own_model, field, words, kind):
    own_model.intercept = lambda call: refusal(400, words) if field in call.body else None
    models = models_from(llm_base_url=own_model.url, llm_model="m", llm_reasoning_effort="low")
    prompt = Prompt(HELLO.messages, 10, {"type": "object"})

    *pieces, _ = [step async for step in models.for_task(Task.LOW).stream(prompt)]

    assert "".join(pieces) == "A scripted reply [1]."
    assert [step_down.kind for step_down in models.step_downs()] == [kind]


def test_a_step_down_is_forgotten_after_an_hour():
    now = [0]
    abilities = Capabilities(Endpoint("http://127.0.0.1:1", "m"), clock=lambda: now[0])
    abilities.overflowed(2048)

    for now[0], window in ((REMEMBERED_SECONDS - 1, 2048), (REMEMBERED_SECONDS, 0)):
        abilities.forget_old_step_downs()
        assert (abilities.window, bool(abilities.step_downs)) == (window, bool(window))


@pytest.mark.parametrize(
    "reply",
    [
        json.dumps([NOTE]),
        f"From [1] I found: {json.dumps([NOTE])}",
        json.dumps(NOTE),
        json.dumps({"facts": [NOTE]}),
        json.dumps({"reply": {"notes": [NOTE]}}),
        json.dumps([{"notes": [NOTE]}]),
        json.dumps({"notes": NOTE}),
        json.dumps({"notes": json.dumps([NOTE])}),
    ],
)
def test_notes_are_read_in_any_wrapping(reply):
    assert [note.text for note in read_json(Reply(reply, "m"), notes_in)] == ["ada keeps bees"]


def test_a_bare_empty_list_means_no_notes():
    assert read_json(Reply("[]", "m"), notes_in) == []


@pytest.mark.parametrize("reply", ["See [1].", '{"error": "no"}', '{"errors": []}', '[{"a": 1}]'])
def test_other_json_does_not_mean_that_there_is_nothing_to_note(reply):
    with pytest.raises(UnreadableReply):
        read_json(Reply(reply, "m"), notes_in)


@pytest.mark.parametrize(
    ("first", "room"),
    [
        (lambda: web.json_response({"choices": []}), 1000),
        (lambda: refusal(400, "Stopped, as max_tokens or model output limit was reached."), 9000),
    ],
    ids=["empty once", "all spent on thought"],
)
async def test_a_first_reply_with_no_text_is_not_taken_for_a_refusal(chat, own_model, first, room):
    own_model.intercept = lambda call: first() if len(own_model.calls) == 1 else None

    assert (await chat.complete(HELLO)).text

    assert [(call.user, call.body["max_tokens"]) for call in own_model.calls[1:]] == [
        ("user", room)
    ]


def test_a_models_json_escapes_cannot_spell_what_postgres_refuses():
    reply = Reply(r'{"notes": [{"text": "ada\u0000 likes \ud83d"}]}', "m")
    assert read_json(reply, dict) == {"notes": [{"text": "ada likes \ufffd"}]}
