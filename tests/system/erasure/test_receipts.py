"""What a dry run foretells, what goes with a corrected conclusion, and what a receipt names."""

import asyncio

import pytest

from tests.harness.api import refused
from tests.harness.deriver_scripts import gather
from tests.harness.dialectic_scripts import step_of
from tests.harness.held_calls import SECRET, Hold, tells


def counts(erasure):
    names = "message", "conclusion", "summary", "held", "correction"
    return [getattr(erasure, f"{name}_count") for name in names]


async def corrected_twice(api, illness=SECRET):
    """Returns the message's id, and the ids of its conclusion and of the two corrections."""
    await gather(api, "ada", "bot")
    written = await api.say("s", "ada", "I was diagnosed in 2019.", "I keep bees.")
    await api.settle()
    ids = [next(b.id for b in await api.beliefs("ada") if "2019" in b.content)]
    for year in (2020, 2021):
        words = f"Ada was diagnosed with {illness} in {year}."
        reply = await api.CorrectConclusion(
            conclusion_id=ids[-1], content=words, every_observer=True
        )
        ids.append(reply.conclusion.id)
    return written.messages[0].id, ids


async def test_corrections_are_listed_and_stay_by_default(api):
    message, _ = await corrected_twice(api, "asthma")

    dry = await api.Forget(message_id=message, dry_run=True)
    receipt = await api.receipt(await api.Forget(message_id=message))

    assert [c.content[-5:] for c in dry.preview.corrections] == ["2020.", "2021."]
    assert counts(dry.erasure) == counts(receipt) == [1, 1, 0, 0, 0]
    assert "asthma" in str(await api.believed("ada"))


@pytest.mark.parametrize("restored", [False, True])
async def test_corrections_go_at_once_for_every_observer_if_asked(stack, api, restored):
    message, ids = await corrected_twice(api, "thornlung")
    bees = next(b.id for b in await api.beliefs("ada") if "bees" in b.content)
    await api.CorrectConclusion(conclusion_id=bees, content="Ada keeps wasps.", every_observer=True)
    if restored:
        await api.RestoreConclusion(conclusion_id=ids[0])
    request = {"message_id": message, "erase_corrections": True}

    dry = await api.Forget(dry_run=True, **request)
    forgotten = await api.Forget(**request)

    for observer in ("ada", "bot"):
        assert await api.believed("ada", observer) == ["Ada keeps wasps."]
    assert counts(dry.erasure) == counts(await api.receipt(forgotten)) == [1, 3, 0, 0, 2]
    assert await stack.tables_holding("thornlung") == []


async def test_a_chat_that_read_an_erased_correction_starts_over(model_api, model):
    message, _ = await corrected_twice(model_api)
    model.otherwise = lambda call: f"{SECRET} [1]." if tells(call) else "No idea."
    await model_api.settle()
    hold = Hold(model, lambda call: step_of(call) and tells(call))
    chat = asyncio.create_task(
        model_api.ask("What about ada?", observer_id="ada", observed_id="ada")
    )
    await hold.reached()

    await model_api.Forget(message_id=message, erase_corrections=True)
    hold.release()

    assert (await chat).text == "No idea."


async def test_what_a_peer_holds_about_others_is_counted(api):
    await gather(api, "ada", "bot")
    await api.say("s", "ada", "I keep bees.", "I live in Oslo.")
    await api.settle()

    dry = await api.Forget(peer_id="bot", dry_run=True)
    receipt = await api.receipt(await api.Forget(peer_id="bot"))

    assert {c.content for c in dry.preview.held} == {"I keep bees.", "I live in Oslo."}
    assert counts(dry.erasure) == counts(receipt) == [0, 0, 0, 2, 0]
    assert len(await api.believed("ada")) == 2


@pytest.mark.parametrize("target", [{"peer_id": "ada"}, {"whole_workspace": True}], ids=str)
async def test_a_repeated_request_gets_the_first_erasure(api, target):
    await api.say("s", "ada", "I keep bees.")

    replies = await asyncio.gather(*(api.Forget(request_id="r", **target) for _ in range(3)))
    receipt = await api.receipt(replies[0])
    replies.append(await api.Forget(request_id="r", **target))

    assert {reply.erasure.id for reply in replies} == {receipt.id}
    with refused("PEER_NOT_FOUND" if "peer_id" in target else "WORKSPACE_NOT_FOUND"):
        await api.Forget(request_id="another", **target)


async def test_a_receipt_names_only_what_may_stay(stack, api):
    (message,) = (await api.say("clinic", "quenneville", "I keep bees.")).messages
    await api.say("porch", "zabriskie", "ok")
    (quoted,) = (await api.Forget(message_id=message.id, dry_run=True)).preview.messages
    first = await api.receipt(await api.Forget(message_id=message.id))
    await api.receipt(await api.Forget(peer_id="quenneville"))
    await api.receipt(await api.Forget(peer_id="zabriskie", keep_id=True))

    listed = (await api.ListErasures()).erasures

    assert (quoted.quote, quoted.peer_id) == ("I keep bees.", "quenneville")
    assert (first.peer_id, first.said_at) == ("quenneville", message.created_at)
    assert [e.target_id for e in listed] == ["zabriskie", "", message.id]
    assert (listed[2].session_id, listed[2].peer_id) == ("clinic", "")
    assert await stack.tables_holding("quenneville") == []
    await api.receipt(await api.Forget(whole_workspace=True))
    assert await stack.tables_holding("zabriskie") == []
    await api.EnsureWorkspace()
    assert not (await api.ListErasures()).erasures
