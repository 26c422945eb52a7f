"""An erasure that arrives during a model's call stops that work only if it read the text."""

import asyncio

import pytest

from peerage.v1.conclusions_pb2 import ORIGIN_MODEL
from tests.harness.deriver_scripts import dreaming, gather, tell
from tests.harness.held_calls import SECRET, TOLD, Hold, erase_bystanders, tells
from tests.harness.scripted_model import refusal, stating

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("restart_afterwards")]

SHORT_SUMMARIES = {"summary": {"messages_per_short_summary": 10}}
CHATTER = [f"Topic {n} is the weather." for n in range(10)]


async def extracting(api, model):
    await api.say("secret", "ada", TOLD, "I keep bees.")


async def remembering(api, model):
    """The text reaches the model only as a remembered note, from another session."""
    await tell(api, "ada", TOLD, session="secret")
    note = {"text": f"ada keeps bees beside {SECRET}", "uses": [SECRET]}
    plain, borrowing = stating({"bees": "ada keeps bees"}), stating({"bees": note})
    model.on("deriver", "extract", lambda call: (borrowing if tells(call) else plain)(call))
    await api.say("s", "ada", "I keep bees.")


async def reconciling(api, model):
    await tell(api, "ada", TOLD, session="secret")
    asserted = {"observed_id": "ada", "content": "My ferret is called Bo."}
    await api.CreateConclusions(conclusions=[asserted])


async def inferring(api, model):
    await tell(api, "ada", TOLD, session="secret")
    await tell(api, "ada", "I keep bees.")
    model.on("deriver", "dream", dreaming({f"ada has {SECRET} and bees": [SECRET, "bees"]}))
    await api.ScheduleDream(observer_id="ada")


async def filling_slots(api, model):
    await tell(api, "ada", TOLD, session="secret")
    await tell(api, "ada", "I keep bees.")
    await api.UpdateWorkspace(configuration={"peer_card": {"slots": [{"name": "pet"}]}})
    entry = {"name": "pet", "value": SECRET}
    model.on("deriver", "card", lambda c: {"slots": [{**entry, "from": c.number_of(SECRET)}]})
    await api.ScheduleDream(observer_id="ada", type="DREAM_TYPE_CARD_REFRESH")


async def summarizing(api, model):
    await api.EnsureSession(session_id="secret", configuration=SHORT_SUMMARIES)
    await api.say("secret", "ada", TOLD, *CHATTER[1:])


async def rolling_a_summary(api, model):
    """The text reaches the model only in the summary so far."""
    await summarizing(api, model)
    await api.settle()
    await api.say("secret", "ada", *(f"Next: {text}" for text in CHATTER))


# How each is set going, its prompt, and words that tell the call from those that prepare it.
STEPS = {
    "extraction": (extracting, "extract", SECRET),
    "remembered note": (remembering, "extract", "I keep bees"),
    "reconciliation": (reconciling, "reconcile", "called Bo"),
    "dream": (inferring, "dream", SECRET),
    "card": (filling_slots, "card", SECRET),
    "summary": (summarizing, "summarize_short", SECRET),
    "summary so far": (rolling_a_summary, "summarize_short", "Next:"),
}


async def held_in(step, api, model):
    begin, prompt, words = STEPS[step]
    hold = Hold(model, lambda call: call.uses("deriver", prompt) and words in call.user)
    await begin(api, model)
    # Waiting for memory makes work due that would otherwise wait for a quiet spell.
    settling = asyncio.create_task(api.settle())
    await hold.reached()
    assert tells(hold.call)
    return hold, settling


async def forget_secret(api):
    told = (await api.ListMessages(session_id="secret")).messages[0]
    return await api.Forget(message_id=told.id)


@pytest.mark.parametrize("step", STEPS)
async def test_unrelated_erasures_cost_no_second_call(model_api, model, step):
    hold, settling = await held_in(step, model_api, model)

    await erase_bystanders(model_api)
    hold.release()
    await settling

    assert hold.call.body not in [call.body for call in hold.later_calls()]


@pytest.mark.parametrize("step", STEPS)
async def test_a_reply_that_read_erased_text_is_not_stored(model_stack, model_api, model, step):
    hold, settling = await held_in(step, model_api, model)

    await model_api.receipt(await forget_secret(model_api))
    hold.release()
    await settling

    assert not any(map(tells, hold.later_calls()))
    assert await model_stack.tables_holding(SECRET) == []


@pytest.mark.parametrize("step", STEPS)
async def test_a_refused_prompt_is_not_sent_again_in_another_form(model_api, model, step):
    hold, settling = await held_in(step, model_api, model)

    await forget_secret(model_api)
    hold.release(refusal(400, "This model's maximum context length is 100 tokens."))
    await settling

    assert not any(map(tells, hold.later_calls()))


async def test_work_that_read_erased_text_is_done_again_without_it(model_api, model):
    hold, settling = await held_in("remembered note", model_api, model)

    await model_api.DeleteSession(session_id="secret")
    hold.release()
    await settling

    assert await model_api.believed("ada") == ["ada keeps bees"]


@pytest.mark.parametrize("leaving", ["erased", "merged"])
async def test_nothing_is_filed_under_a_listener_who_went(model_stack, model_api, model, leaving):
    await gather(model_api, "ada", "bob", session="secret")
    await model_api.EnsurePeer(peer_id="robert")
    hold, settling = await held_in("extraction", model_api, model)

    if leaving == "erased":
        await model_api.receipt(await model_api.DeletePeer(peer_id="bob"))
    else:
        await model_api.MergePeers(peer_id="robert", merged_peer_id="bob")
    hold.release()
    await settling

    live = "SELECT id FROM peers WHERE merged_into IS NULL"
    assert not await model_stack.sql(f"SELECT FROM beliefs WHERE observer_id NOT IN ({live})")
    assert {belief.origin for belief in await model_api.beliefs("ada")} == {ORIGIN_MODEL}


@pytest.mark.parametrize("related", [True, False])
async def test_a_compaction_starts_over_only_if_it_read_the_text(model_api, model, related):
    model.otherwise = lambda call: f"## Goal\n- Name {SECRET if tells(call) else 'nobody'}"
    await model_api.say("secret", "ada", TOLD, "I keep bees.")
    hold = Hold(model, lambda call: call.uses("deriver", "summarize_structured"))
    compacting = asyncio.create_task(model_api.Compact(session_id="secret"))
    await hold.reached()

    await (forget_secret if related else erase_bystanders)(model_api)
    hold.release()

    assert (SECRET in str(await compacting)) is not related
    assert len(model.calls_to("deriver", "summarize_structured")) == 1 + related


async def test_a_batch_for_the_embedder_stops_only_if_it_holds_the_text(start_stack, own_model):
    stack = await start_stack(embedding_base_url=own_model.url, embedding_model="hashed")
    api, arrived, replies = stack.api(), asyncio.Queue(), asyncio.Queue()

    async def hold(body):
        if body["input"][0].endswith("bees."):
            arrived.put_nowait(body)
            return await replies.get()

    own_model.intercept_embedding = hold
    await api.EnsureWorkspace(configuration={"reasoning": {"enabled": False}})
    await api.say("s", "ada", "I keep bees.")
    await arrived.get()
    await erase_bystanders(api)
    replies.put_nowait(None)
    await api.settle()
    assert arrived.empty()

    written = await api.say("secret", "ada", "I sell bees.", TOLD)
    assert SECRET in str(await arrived.get())
    await api.Forget(message_id=written.messages[1].id)
    own_model.reset()
    replies.put_nowait(refusal(413, "Send it in halves."))
    await api.settle()
    assert own_model.embedding_calls and SECRET not in str(own_model.embedding_calls)
