"""Providers differ and fail in many ways. Memory must come out the same."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.harness.api import eventually
from tests.harness.scripted_model import completion, refusal, stating

OSLO = {"Oslo": "ada lives in Oslo"}
REPLY = json.dumps({"notes": [{"from": [1], "text": "ada lives in Oslo", "kind": "fact"}]})
THOUGHT = 'maybe {"notes": [{"from": [1], "text": "ada may live in Oslo"}]}'


async def failure_of(api):
    async def failures():
        return (await api.GetQueueStatus(hurry=True)).failures

    return (await eventually(failures))[0]


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{REPLY}\n```",
        f"Sure! From [1] I found this: {REPLY} Hope it helps.",
        f"<think>{THOUGHT}</think>{REPLY}",
    ],
    ids=["fenced", "among prose", "after thinking"],
)
async def test_json_is_found_in_its_wrapping(model_api, model, reply):
    model.on("deriver", "extract", lambda call: reply)
    await model_api.say("s", "ada", "I live in Oslo.")
    await model_api.settle()

    assert await model_api.believed("ada") == ["ada lives in Oslo"]


@pytest.mark.parametrize("reply", ["Nothing of note here.", "", "{}", f"<think>{THOUGHT}"])
async def test_an_unreadable_reply_is_a_visible_failure_and_is_retried(model_api, model, reply):
    model.on("deriver", "extract", lambda call: reply)
    await model_api.say("s", "ada", "I live in Oslo.")

    assert "did not reply with the JSON" in (await failure_of(model_api)).cause
    assert await model_api.believed("ada") == ["I live in Oslo."]
    model.on("deriver", "extract", stating(OSLO))
    await model_api.RetryWork()
    await model_api.settle()
    assert await model_api.believed("ada") == ["ada lives in Oslo"]


@pytest.mark.parametrize("status", [401, 429, 503])
async def test_messages_that_arrive_during_an_outage_are_derived_once_after_it(
    model_api, model, status
):
    model.intercept = lambda call: refusal(
        status, f"cannot serve: {call.user}", **{"Retry-After": "600"}
    )
    await model_api.say("s", "ada", "I own item0.")
    failure = await failure_of(model_api)
    for number in range(1, 5):
        await model_api.say("s", "ada", f"I own item{number}.")

    assert f"HTTP {status}" in failure.cause and "item0" not in failure.cause
    assert failure.retry_at.ToDatetime(UTC) > datetime.now(UTC) + timedelta(seconds=500)
    waited = await model_api.WaitForMemory(timeout_seconds=0.5)
    assert (waited.ready, len(waited.failures), len(model.calls)) == (False, 1, 1)

    model.reset()
    model.on("deriver", "extract", stating({f"item{n}": f"ada owns item{n}" for n in range(5)}))
    await model_api.RetryWork()
    await model_api.settle()
    beliefs = await model_api.beliefs("ada")
    assert [(b.content, b.times_derived) for b in beliefs] == [
        (f"ada owns item{n}", 1) for n in range(5)
    ]


async def test_a_reply_cut_off_by_its_cap_splits_the_window(model_api, model):
    facts = stating({**OSLO, "chess": "ada plays chess"})

    def extract(call):
        whole = call.number_of("Oslo") and call.number_of("chess")
        return completion({"content": REPLY[:30]}, "length") if whole else facts(call)

    model.on("deriver", "extract", extract)
    await model_api.say("s", "ada", "I live in Oslo.", "Hello.", "Hello again.", "I play chess.")
    await model_api.settle()

    assert await model_api.believed("ada") == ["ada lives in Oslo", "ada plays chess"]


@pytest.mark.slow
async def test_a_picky_provider_with_a_small_window_is_learned_once(start_stack, own_model):
    refused = []

    def picky(call):
        form = call.body.get("response_format", {}).get("type")
        complaint = (
            (form and f"response_format {form} is not supported")
            or (
                "max_tokens" in call.body
                and "Unsupported: 'max_tokens'. Use 'max_completion_tokens'."
            )
            or (
                len(json.dumps(call.body["messages"])) > 4 * 3000
                and "maximum context length is 4096 tokens"
            )
        )
        refused.extend([call.body] if complaint else [])
        return refusal(400, complaint) if complaint else None

    own_model.intercept = picky
    facts = stating({**OSLO, "chess": "ada plays chess"})
    own_model.on("deriver", "extract", lambda call: f"{THOUGHT}</think>{json.dumps(facts(call))}")
    own_model.otherwise = lambda call: "secret plan</think>In Oslo [1]."
    stack = await start_stack(
        llm_base_url=own_model.url,
        llm_model="scripted",
        quiet_seconds=0.2,
        OPENAI_API_KEY="leak",
        one_process=True,  # Each process learns for itself.
    )
    api = stack.api()
    filler = " ".join(f"Is line {n} of this long text needed?" for n in range(520))
    await api.say("s", "ada", f"{filler} I live in Oslo.")

    async def extracted():
        return "ada lives in Oslo" in await api.believed("ada")

    await eventually(extracted)  # After silence alone: nobody waits or asks.
    assert len({json.dumps(body) for body in refused}) == len(refused) >= 5
    refused.clear()
    await api.say("s", "ada", "I play chess.")
    await api.settle()
    assert "ada plays chess" in await api.believed("ada")
    steps = [step async for step in api.Chat(query="Where does ada live?", observer_id="ada")]
    assert "".join(step.delta for step in steps) == "In Oslo [1]."
    assert refused == []
    assert {call.headers["Authorization"] for call in own_model.calls} == {"Bearer unset"}


@pytest.mark.slow
async def test_a_hung_call_times_out_into_the_fallback_while_other_sessions_go_on(
    start_stack, own_model
):
    async def extract(call):
        if call.number_of("Oslo") and call.body["model"] == "main":
            await asyncio.Event().wait()
        return stating({**OSLO, "chess": "bo plays chess"})(call)

    own_model.on("deriver", "extract", extract)
    stack = await start_stack(
        llm_base_url=own_model.url,
        llm_model="general",
        llm_timeout_seconds=3,
        models__extract__model="main",
        models__extract__fallback_model="spare",
        deriver_concurrency=2,
    )
    api = stack.api()
    await api.say("stuck", "ada", "I live in Oslo.")
    await api.say("fine", "bo", "I play chess.")
    await api.settle()

    (late,), (early,) = await api.beliefs("ada"), await api.beliefs("bo")
    assert (late.model, early.model) == ("spare", "main")
    assert early.learned_at.ToDatetime() < late.learned_at.ToDatetime()


@pytest.mark.slow
async def test_embedders_may_be_picky_down_or_changed(start_stack, own_model):
    def picky(body):
        if body.get("encoding_format") != "float":
            return refusal(200, "no data")
        return refusal(400, "at most 8 inputs") if len(body["input"]) > 8 else None

    async def by_meaning(query):
        found = await api.SearchMessages(query=query, limit=100)
        assert not found.lag.ListFields()
        return [hit.message.content for hit in found.hits]

    own_model.intercept_embedding = lambda body: refusal(503, "down")
    stack = await start_stack(embedding_base_url=own_model.url, embedding_model="first")
    api, texts = stack.api(), [f"note{n} here" for n in range(37)]
    await api.say("s", "ada", *texts)
    found = await api.SearchMessages(query="note7")
    assert (found.hits[0].message.content, found.lag.embedder_failed) == ("note7 here", True)
    assert (
        len(
            (
                await api.GetContext(session_id="s", observed_id="ada", selection={"query": "x"})
            ).messages
        )
        == 37
    )
    assert "HTTP 503" in (await failure_of(api)).cause

    own_model.intercept_embedding = picky
    for model, width in (("first", 64), ("first", 128), ("second", 128)):
        own_model.dimensions, own_model.embedding_calls = width, []
        await stack.restart(embedding_model=model)
        assert (await api.found("note7"))[0] == "note7 here"
        await api.RetryWork()
        await api.settle()
        assert len(await by_meaning("unrelated")) == 37
        embedded = " ".join(text for call in own_model.embedding_calls for text in call["input"])
        assert all(text in embedded for text in texts)
