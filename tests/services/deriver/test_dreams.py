from datetime import UTC, datetime

import pytest

from peerage.v1 import conclusions_pb2 as pb
from peerage.v1.dreams_pb2 import DREAM_TYPE_CARD_REFRESH
from tests.harness.api import eventually, refused
from tests.harness.deriver_scripts import dream, dreaming, gather, on, tell
from tests.harness.scripted_model import refusal, restating, stating

BUS, ICE = "u1 takes the bus now", "u1's daughter keeps asking about the ice caps"
LINK = "u1 may have changed how they travel out of concern for the climate"


def script_the_bus(model):
    model.on("deriver", "extract", stating({"take the bus": BUS, "ice caps": ICE}))
    model.on("deriver", "dream", dreaming({LINK: ["bus", "ice caps"]}))


@pytest.fixture
async def bus(model_api, model):
    script_the_bus(model)
    await tell(model_api, "u1", "I take the bus now.", on(1), session="one")
    await tell(model_api, "u1", "My daughter keeps asking about the ice caps.", on(2), "two")


async def test_a_dream_links_what_was_said_in_different_sessions(model_api, bus):
    await dream(model_api, "u1")

    first, second, inferred = await model_api.beliefs("u1")
    assert (inferred.content, inferred.level) == (LINK, pb.LEVEL_INDUCTIVE)
    assert set(inferred.premise_ids) == {first.id, second.id}
    limits = {"sessions": {"session_ids": ["one"]}}
    scoped = await model_api.GetRepresentation(observer_id="u1", limits=limits)
    assert LINK not in scoped.representation.text


async def test_a_dream_that_is_not_yet_due_is_scheduled_and_not_pending(model_api, model, bus):
    counts = (await model_api.GetQueueStatus(hurry=True)).counts

    assert (counts.scheduled, counts.pending, counts.in_progress) == (1, 0, 0)
    assert model.calls_to("deriver", "dream") == []


async def test_nothing_is_spent_on_unchanged_memory_unless_asked_to_rebuild(model_api, model, bus):
    await dream(model_api, "u1")
    model.calls.clear()

    await dream(model_api, "u1")
    await dream(model_api, "u1", type=DREAM_TYPE_CARD_REFRESH)
    assert model.calls == []
    assert (await model_api.GetQueueStatus()).counts.scheduled == 0

    await dream(model_api, "u1", rebuild=True)
    assert len(model.calls_to("deriver", "dream")) == 1
    assert await model_api.believed("u1") == [BUS, ICE, LINK]


async def test_an_inference_is_retired_with_its_premise(model_api, model, bus):
    await dream(model_api, "u1")
    model.on(
        "deriver", "extract", stating({"stopped": "u1 stopped taking the bus"}, replaces=["bus"])
    )

    await tell(model_api, "u1", "I stopped taking the bus.", on(6))

    assert await model_api.believed("u1") == [ICE, "u1 stopped taking the bus"]
    assert LINK in await model_api.believed("u1", as_of=on(3))


async def test_a_misconception_is_induced_and_later_retired(model_api, model):
    answers = {"3 by 4": 7, "5 by 2": 7, "6 by 3": 9, "4 by 5": 20, "7 by 2": 14}
    facts = {sides: f"sam answered that {sides} has area {n}" for sides, n in answers.items()}
    habit = "sam adds the sides when asked for an area"
    model.on("deriver", "extract", stating(facts))

    async def lessons(*problems):
        for sides in problems:
            await tell(model_api, "sam", f"So {sides} has area {answers[sides]}", session=sides[0])

    await lessons("3 by 4", "5 by 2", "6 by 3")
    model.on("deriver", "dream", dreaming({habit: ["3 by 4", "5 by 2", "6 by 3"]}))
    await dream(model_api, "sam")
    *wrong, induced = await model_api.beliefs("sam")
    assert (induced.content, set(induced.premise_ids)) == (habit, {b.id for b in wrong})

    await lessons("4 by 5", "7 by 2")
    model.on("deriver", "dream", dreaming(outdated=[("adds the sides", "7 by 2")]))
    await dream(model_api, "sam")
    assert await model_api.believed("sam") == list(facts.values())


async def test_a_dream_flags_a_conflict_and_a_later_one_settles_it(model_api, model):
    await model_api.say(
        "s", "u1", "I am an only child.", "I have a brother, Rui, who is the middle child."
    )
    await model_api.settle()
    model.on("deriver", "dream", dreaming(conflicts=[("only child", "Rui")]))
    await dream(model_api, "u1")
    assert (await model_api.beliefs("u1"))[-1].level == pb.LEVEL_CONTRADICTION

    model.on("deriver", "dream", dreaming(outdated=[("only child", "Rui")]))
    await dream(model_api, "u1", rebuild=True)
    assert await model_api.believed("u1") == ["I have a brother, Rui, who is the middle child."]


async def test_a_dream_cannot_retire_a_fact_over_an_unrelated_one(model_api, model, bus):
    model.on("deriver", "dream", dreaming(outdated=[("bus", "ice caps")]))
    await dream(model_api, "u1")

    assert await model_api.believed("u1") == [BUS, ICE]


async def test_a_pattern_needs_two_independent_premises(model_api, model):
    await tell(model_api, "u1", "I keep bees. I keep goats.")
    patterns = {"u1 is a farmer": ["bees", "goats"], "u1 sells honey": ["bees"]}
    model.on("deriver", "dream", dreaming(patterns))
    await dream(model_api, "u1")

    assert await model_api.believed("u1") == ["I keep bees.", "I keep goats."]
    assert (await model_api.GetQueueStatus()).ungrounded_count == 2


async def test_a_dream_reads_only_what_its_observer_holds(model_api, model):
    await tell(model_api, "u1", "I am applying for another job.", session="private")
    await gather(model_api, "u1", "boss")
    await model_api.say("s", "u1", "I keep bees.", "I keep goats.")
    await model_api.settle()
    model.on("deriver", "dream", dreaming({"u1 is a farmer": ["bees", "goats"]}))

    await dream(model_api, "boss", observed_id="u1")

    assert "u1 is a farmer" in await model_api.believed("u1", "boss")
    assert not any("job" in call.user for call in model.calls_to("deriver", "dream"))


async def test_forgetting_takes_an_inference_that_only_borrowed_a_word(
    model_stack, model_api, model
):
    await tell(model_api, "u1", "I grow quillwort.", session="gone")
    await model_api.say("s", "u1", "I keep bees.", "I keep goats.")
    await model_api.settle()
    model.on("deriver", "dream", dreaming({"u1 farms near the quillwort": ["bees", "goats"]}))
    await dream(model_api, "u1")
    assert "u1 farms near the quillwort" in await model_api.believed("u1")

    await model_api.receipt(await model_api.DeleteSession(session_id="gone"))

    assert await model_stack.tables_holding("quillwort") == []


async def test_volume_starts_one_dream_for_four_observers_on_what_is_most_surprising(
    model_api, model
):
    await gather(model_api, "u1", "b", "c", "d")
    routine = [f"I own the opera recording number {n}." for n in range(49)]
    model.on("deriver", "dream", dreaming({"u1 has rare hobbies": ["opera", "falcon"]}))

    await model_api.say("s", "u1", *routine, "I train a falcon.")
    await model_api.settle()

    (call,) = model.calls_to("deriver", "dream")
    assert "falcon" in call.user
    assert call.user.count("opera") < 30
    for observer in ("u1", "b", "c", "d"):
        assert "u1 has rare hobbies" in await model_api.believed("u1", observer)


async def test_a_dream_that_fails_backs_off_for_long_and_shows_its_cause(model_api, model, bus):
    model.on("deriver", "dream", lambda call: refusal(504, "timed out"))
    await model_api.ScheduleDream(observer_id="u1")

    async def failures():
        return (await model_api.GetQueueStatus()).failures

    (failure,) = await eventually(failures)
    assert failure.kind == "dream"
    assert failure.retry_at.ToSeconds() > datetime.now(UTC).timestamp() + 30

    await model_api.ScheduleDream(observer_id="u1")
    await tell(model_api, "u1", "I keep bees.")
    assert (await failures())[0].attempts == 1


@pytest.mark.slow
async def test_a_dream_waits_for_a_model_then_idleness_starts_the_next(start_stack, own_model):
    stack = await start_stack()
    api = stack.api()
    await api.say("s", "u1", "I take the bus now.", "My daughter keeps asking about the ice caps.")
    await api.settle()
    assert (await api.ScheduleDream(observer_id="u1")).waiting_for_model

    script_the_bus(own_model)
    await stack.restart(llm_base_url=own_model.url, llm_model="scripted", dream_idle_seconds=1)

    async def inferred():
        return LINK in await api.believed("u1")

    await eventually(inferred)
    await api.settle()
    own_model.calls.clear()
    own_model.on("deriver", "extract", restating)
    await tell(api, "u1", "I keep bees.")

    async def dreamed_again():
        return own_model.calls_to("deriver", "dream")

    assert "bees" in (await eventually(dreamed_again))[0].user


@pytest.mark.parametrize("section", ["dream", "reasoning"])
async def test_a_dream_is_refused_when_dreams_are_off(api, section):
    await api.EnsureWorkspace(configuration={section: {"enabled": False}})
    await api.EnsurePeer(peer_id="u1")

    with refused("FAILED_PRECONDITION", "Dreams are off"):
        await api.ScheduleDream(observer_id="u1")


async def test_an_inference_may_not_add_a_name_or_a_number(model_api, model, bus):
    invented = {f"u1 takes {what}": ["bus", "ice caps"] for what in ("line 12", "Arriva services")}
    model.on("deriver", "dream", dreaming(invented))
    await dream(model_api, "u1")

    assert await model_api.believed("u1") == [BUS, ICE]
