"""Work gets past an item that always fails, and an outage sets nothing aside."""

import asyncio
import json

import grpc
import httpx
import psutil
import pytest
from aiohttp import web

from peerage.v1.conclusions_pb2 import READING_FAILED
from peerage.v1.dreams_pb2 import DREAM_TYPE_CARD_REFRESH
from peerage_queue.policy import FAILURES_BEFORE_BISECTION
from tests.harness.api import eventually, refused
from tests.harness.deriver_scripts import dream, tell
from tests.harness.scripted_model import NUMBERED, completion, refusal
from tests.harness.stack import run_cli

pytestmark = pytest.mark.slow

POISON = "I keep a lockpick."
BEFORE, AFTER = ["I live in Oslo.", "I own a kayak."], ["I keep bees.", "I play the oboe."]

REFUSALS = {
    "400": lambda: refusal(400, "flagged"),
    "no choices": lambda: web.json_response({"choices": []}),
    "500": lambda: refusal(500, "crashed"),
}
OUTAGES = {
    "429": lambda: refusal(429, "slow down"),
    "503": lambda: refusal(503, "down"),
    "bad key": lambda: refusal(401, "who?"),
    "400": lambda: refusal(400, "no credit"),
    "filter": lambda: completion({"content": ""}, "content_filter"),
    "nonsense": lambda: "Hard to say.",
}


def refuse(model, reply=REFUSALS["400"], *, task=None):
    def intercept(call):
        meant = task is None or call.uses("deriver", task)
        return reply() if meant and "lockpick" in json.dumps(call.body) else None

    model.intercept = intercept


async def settle(api):
    """Without waiting out any backoff."""

    async def ready():
        await api.RetryWork()
        return (await api.WaitForMemory(timeout_seconds=0.2)).ready

    await eventually(ready, 120)
    return await api.GetQueueStatus()


def named(status):
    return {(item.kind, item.message_id or item.conclusion_id) for item in status.set_aside}


async def noted(api):
    return {b.content for b in await api.beliefs("ada") if b.model == "scripted"}


@pytest.fixture
async def poisoned(model_api, model):
    refuse(model)
    written = await model_api.say("s", "ada", *BEFORE, POISON, *AFTER)
    await model_api.settle()
    return written.messages[2].id


@pytest.mark.parametrize("how", REFUSALS)
async def test_a_refused_sentence_is_set_aside_and_the_rest_go_on(model_api, model, how):
    refuse(model, REFUSALS[how])
    written = await model_api.say("s", "ada", *BEFORE, POISON, *AFTER)

    status = await settle(model_api)

    (item,) = status.set_aside
    assert (item.kind, item.message_id, item.session_id) == ("distill", written.messages[2].id, "s")
    assert "scripted" in item.cause and "lockpick" not in str(status)
    assert (status.set_aside_count, status.counts.failing) == (1, 0)
    assert await noted(model_api) == {*BEFORE, *AFTER}
    assert POISON in await model_api.believed("ada")
    assert (await model_api.found("lockpick"))[0] == POISON
    explained = await model_api.ExplainMessages(session_id="s", message_ids=[item.message_id])
    assert explained.outcomes[0].reading == READING_FAILED


async def test_no_later_prompt_holds_what_was_set_aside(model_api, model, poisoned):
    model.calls.clear()
    await model_api.say("s", "ada", "I drive a tram.")
    await model_api.say("other", "ada", "I keep a ferret.")
    await model_api.settle()
    await dream(model_api, "ada")

    assert {"I drive a tram.", "I keep a ferret."} <= await noted(model_api)
    assert model.calls_to("deriver", "dream")
    assert not [call for call in model.calls if "lockpick" in call.user]


async def test_a_lone_message_and_several_in_a_row_are_passed(model_api, model):
    refuse(model)
    lone = await model_api.say("lone", "bob", POISON)
    run = await model_api.say("s", "ada", POISON, "My lockpick is bent.", *AFTER)
    await model_api.settle()

    messages = [*lone.messages, *run.messages[:2]]
    assert named(await model_api.GetQueueStatus()) == {("distill", m.id) for m in messages}
    assert (await model_api.GetQueueStatus(session_id="lone")).set_aside_count == 1
    assert await noted(model_api) == set(AFTER)


async def test_a_retried_item_is_read_alone_or_set_aside_again(model_api, model, poisoned):
    assert (await model_api.RetryWork(all_set_aside=True)).released_count == 1
    assert named(await settle(model_api)) == {("distill", poisoned)}
    with refused("NOT_FOUND", "nothing"):
        await model_api.RetryWork(set_aside_ids=[poisoned, "nothing"])

    model.reset()
    assert (await model_api.RetryWork(set_aside_ids=[poisoned])).released_count == 1

    assert not (await settle(model_api)).set_aside
    assert POISON in await noted(model_api)
    (call,) = model.calls_to("deriver", "extract")
    assert [text for *_, text in NUMBERED.findall(call.user)] == [POISON]


async def test_an_item_goes_with_its_message(model_stack, model_api, poisoned):
    forgotten = await model_api.Forget(message_id=poisoned)
    assert not (await model_api.GetQueueStatus()).set_aside

    await model_api.receipt(forgotten)
    own = "SELECT FROM set_aside a JOIN workspaces w ON w.id = a.workspace_id WHERE w.name = $1"
    assert not await model_stack.sql(own, model_api.workspace)


async def test_the_cli_and_the_console_name_and_retry_it(model_stack, model_api, model, poisoned):
    client = {"url": model_stack.grpc_address, "workspace": model_api.workspace, "COLUMNS": 200}
    fields = {"workspace": model_api.workspace}
    async with httpx.AsyncClient(base_url=model_stack.http_url, follow_redirects=True) as browser:
        assert poisoned in (await browser.get("/console/queue", params=fields)).text
        model.calls.clear()
        await browser.post("/console/retry", data=fields | {"item": poisoned})
    await model_api.settle()
    assert model.calls

    _, shown, errors = await run_cli("status", **client)
    assert poisoned in shown, errors
    model.reset()
    _, shown, errors = await run_cli("status", "--retry-item", poisoned, **client)
    assert "1 set-aside item" in shown, errors
    assert not (await settle(model_api)).set_aside


@pytest.mark.parametrize("outage", OUTAGES)
async def test_an_outage_sets_nothing_aside(model_api, model, outage):
    model.intercept = lambda call: OUTAGES[outage]()
    await model_api.say("s", "ada", *BEFORE, *AFTER)

    async def has_kept_failing():
        await model_api.RetryWork()
        failures = (await model_api.GetQueueStatus(hurry=True)).failures
        return failures and failures[0].attempts > FAILURES_BEFORE_BISECTION + 1

    await eventually(has_kept_failing)
    model.reset()

    assert not (await settle(model_api)).set_aside
    assert await noted(model_api) == {*BEFORE, *AFTER}


async def test_a_batch_that_fails_only_for_its_size_is_halved(model_api, model):
    def too_slow(call):
        return len({*BEFORE, *AFTER} & {text for *_, text in NUMBERED.findall(call.user)}) > 2

    model.intercept = lambda call: refusal(504, "timed out") if too_slow(call) else None
    await model_api.say("s", "ada", *BEFORE, *AFTER)

    assert not (await settle(model_api)).set_aside
    assert await noted(model_api) == {*BEFORE, *AFTER}


async def test_a_summary_passes_a_message_and_takes_it_in_when_retried(model_api, model):
    refuse(model, task="summarize_short")
    model.on("deriver", "summarize_short", lambda call: call.user.partition("New:")[2])
    await model_api.UpdateWorkspace(configuration={"summary": {"messages_per_short_summary": 10}})
    written = await model_api.say(
        "s", "ada", *BEFORE, POISON, *AFTER, *["Yes", "No", "So", "Oh", "Ah"]
    )

    assert named(await settle(model_api)) == {("summarize", written.messages[2].id)}
    summary = str(await model_api.GetSummaries(session_id="s"))
    assert "oboe" in summary and "lockpick" not in summary

    model.intercept = lambda call: None
    await model_api.RetryWork(all_set_aside=True)
    await model_api.settle()
    assert "lockpick" in str(await model_api.GetSummaries(session_id="s"))


@pytest.mark.parametrize(
    ("task", "kind"), [("reconcile", "reconcile"), ("dream", "dream"), ("card", "dream")]
)
async def test_work_on_a_peer_passes_a_conclusion(model_api, model, task, kind):
    refuse(model, task=task)
    await model_api.UpdateWorkspace(configuration={"peer_card": {"slots": [{"name": "hobby"}]}})
    await tell(model_api, "ada", "I keep wasps.")
    texts = [f"Ada keeps {thing}." for thing in ("bees", "a lockpick", "a hive", "honey bees")]
    told = [{"observed_id": "ada", "content": text} for text in texts]
    poison = (await model_api.CreateConclusions(conclusions=told)).conclusions[1]
    await settle(model_api)
    await model_api.ScheduleDream(
        observer_id="ada", **{"type": DREAM_TYPE_CARD_REFRESH} if task == "card" else {}
    )

    async def passed():
        status = await settle(model_api)
        return status.set_aside and not status.counts.failing and status

    assert named(await eventually(passed)) == {(kind, poison.id)}
    await model_api.settle()
    last = model.calls_to("deriver", task)[-1].user
    assert "honey bees" in last and "lockpick" not in last

    model.reset()
    await model_api.RetryWork(all_set_aside=True)
    await dream(model_api, "ada")
    assert any("lockpick" in call.user for call in model.calls_to("deriver", task))


async def test_indexing_passes_what_the_embedder_refuses(start_stack, own_model):
    def picky(body):
        return refusal(400, "flagged") if "lockpick" in str(body["input"]) else None

    own_model.intercept_embedding = picky
    stack = await start_stack(embedding_base_url=own_model.url, embedding_model="picky")
    api = stack.api()
    written = await api.say("s", "ada", *BEFORE, POISON, *AFTER)

    status = await settle(api)

    (excerpt,) = (belief for belief in await api.beliefs("ada") if belief.content == POISON)
    message = written.messages[2].id
    assert named(status) == {("embed_messages", message), ("embed_conclusions", excerpt.id)}
    assert (await api.found("lockpick"))[0] == POISON
    assert not (await api.SearchMessages(query="oboe")).lag.ListFields()

    own_model.reset()
    await api.RetryWork(all_set_aside=True)
    assert not (await settle(api)).set_aside
    assert sum("lockpick" in str(call["input"]) for call in own_model.embedding_calls) >= 2


async def test_a_message_that_crashes_its_worker_shows_and_is_passed(start_stack, own_model):
    stack = await start_stack(llm_base_url=own_model.url, llm_model="scripted", lease_seconds=1)
    api = stack.api()

    async def crash(call):
        if "lockpick" in call.user:
            server = psutil.Process(stack.process.pid)
            (server.children() or [server])[0].kill()  # The process that runs the deriver.
            await asyncio.sleep(1)

    async def status_or_restart():
        try:
            await api.RetryWork()
            return await api.GetQueueStatus(hurry=True)
        except grpc.aio.AioRpcError:
            await stack.process.wait()
            await stack.start()
            return await status_or_restart()

    async def passed():
        status = await status_or_restart()
        seen.update((failure.attempts, failure.cause) for failure in status.failures)
        return status.set_aside

    own_model.intercept, seen = crash, set()
    written = await api.say("s", "ada", POISON, *AFTER[:1])

    (item,) = await eventually(passed, 280)

    assert item.message_id == written.messages[0].id and "crashed" in item.cause
    assert (FAILURES_BEFORE_BISECTION, item.cause) in seen
    await api.settle()
    assert await noted(api) == set(AFTER[:1])
