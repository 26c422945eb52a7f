"""What a note borrows from memory, it rests on."""

import pytest

from tests.harness.deriver_scripts import on, tell
from tests.harness.scripted_model import stating

TRIP, TRAIN = "u1 is going to Quillport", "u1 takes the sleeper to Quillport"
SAID = "sleeper for the trip i reckon"


def booking(call):
    """It names the place whenever it is shown it, and never says where it got it."""
    text = TRAIN if call.remembered("Quillport") else "u1 takes the sleeper for a trip"
    return stating({"Quillport": TRIP, "sleeper": text})(call)


@pytest.fixture
async def booked(model_api, model):
    model.on("deriver", "extract", booking)
    await tell(model_api, "u1", "I am going to Quillport.", on(1), "old")
    await tell(model_api, "u1", SAID, on(2), "new")
    assert await model_api.believed("u1") == [TRIP, TRAIN]


async def test_erasing_a_premise_takes_the_wording_but_not_the_fact(model_stack, model_api, booked):
    await model_api.receipt(await model_api.DeleteSession(session_id="old"))

    assert await model_stack.tables_holding("Quillport") == []
    assert await model_api.believed("u1") == [SAID]
    await model_api.settle()
    assert await model_api.believed("u1") == ["u1 takes the sleeper for a trip"]


async def test_a_reader_who_may_not_see_the_premise_gets_the_sentence(model_api, booked):
    limits = {"sessions": {"session_ids": ["new"]}}

    assert await model_api.believed("u1", limits=limits) == [SAID]


async def test_a_note_explains_what_it_borrowed_and_stays_in_its_own_session(model_api, booked):
    trip, train = await model_api.beliefs("u1")

    explanation = (await model_api.Explain(conclusion_id=train.id)).explanation
    assert [p.conclusion.id for reason in explanation.reasons for p in reason.premises] == [trip.id]
    assert train.session_id == "new"


async def test_retracting_a_premise_leaves_what_was_stated_later(model_api, booked):
    trip, _ = await model_api.beliefs("u1")

    await model_api.RetractConclusion(conclusion_id=trip.id)

    assert await model_api.believed("u1") == [TRAIN]


async def test_a_label_with_a_remembered_word_is_left_out_so_the_note_stands_alone(
    model_stack, model_api, model
):
    await tell(model_api, "u1", "I grow quillwort.", on(1), "old")
    labels = {"attribute": "quillwort", "entities": ["quillwort"], "cues": ["quillwort", "honey"]}
    model.on("deriver", "extract", stating({"bees": "u1 keeps bees"}, **labels))
    await tell(model_api, "u1", "I keep bees.", on(2), "new")

    await model_api.receipt(await model_api.DeleteSession(session_id="old"))

    (note,) = await model_api.beliefs("u1")
    assert (note.content, note.cues) == ("u1 keeps bees", ["honey"])
    assert await model_stack.tables_holding("quillwort") == []


async def test_the_cues_of_an_erased_telling_do_not_live_on_in_its_repeat(
    model_stack, model_api, model
):
    for session, cue in (("old", "quillwort"), ("new", "honey")):
        model.on("deriver", "extract", stating({"bees": "u1 keeps bees"}, cues=[cue]))
        await tell(model_api, "u1", f"I keep bees near the {cue}.", session=session)
    assert await model_api.believed("u1") == ["u1 keeps bees"]

    await model_api.receipt(await model_api.DeleteSession(session_id="old"))

    assert await model_api.believed("u1") == ["u1 keeps bees"]
    assert await model_stack.tables_holding("quillwort") == []


async def test_a_read_of_the_past_gets_no_word_from_later_in_the_window(model_api, model):
    model.on("deriver", "extract", stating({"interview": "u1 has an interview at Quillco"}))
    said = ("I have a job interview.", on(1)), ("It was at Quillco.", on(3))
    messages = [{"peer_id": "u1", "content": text, "created_at": when} for text, when in said]
    await model_api.AddMessages(session_id="s", messages=messages)
    await model_api.settle()

    assert await model_api.believed("u1", as_of=on(2)) == ["I have a job interview."]


async def test_a_date_taken_from_a_remembered_note_goes_with_it(model_api, model):
    await tell(model_api, "u1", "My surgery is on 12 May.", on(1), "old")

    def dating(call):
        known = {"date": "2025-05-12"} if call.remembered("May") else {}
        return stating({"nervous": "u1 is nervous about the surgery"}, "event", **known)(call)

    model.on("deriver", "extract", dating)
    await tell(model_api, "u1", "I am nervous about the surgery.", on(2), "new")
    await model_api.receipt(await model_api.DeleteSession(session_id="old"))
    await model_api.settle()

    assert [belief.event_date for belief in await model_api.beliefs("u1")] == [""]
