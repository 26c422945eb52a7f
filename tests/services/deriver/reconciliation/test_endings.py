import pytest

from peerage.v1 import conclusions_pb2 as pb
from tests.harness.deriver_scripts import converse, judging, on, tell
from tests.harness.scripted_model import stating

CAR, SOLD = "u1 drives a Corsa", "u1 has sold the car"
DRIVING, SELLING = ("I drive a Corsa.", on(1), "one"), ("sold the car", on(6), "two")


@pytest.fixture
def car(model):
    ending = {"text": SOLD, "kind": "ending", "replaces": ["Corsa"]}
    model.on("deriver", "extract", stating({"Corsa": CAR, "sold": ending}, attribute="transport"))
    model.on("deriver", "reconcile", judging(("Corsa", "sold", "replaced")))


@pytest.mark.parametrize("told", [(DRIVING, SELLING), (SELLING, DRIVING)], ids=["in order", "late"])
async def test_an_ending_retires_a_fact_and_is_only_history_itself(model_api, car, told):
    for said in told:
        await tell(model_api, "u1", *said)

    assert await model_api.believed("u1") == []
    history = {b.content: b for b in await model_api.beliefs("u1", include_history=True)}
    assert history[CAR].replaced_by_id == history[SOLD].id
    assert history[SOLD].ending == pb.ENDING_OVER
    assert await model_api.believed("u1", as_of=on(3)) == [CAR]
    assert await model_api.believed("u1", limits={"sessions": {"session_ids": ["one"]}}) == [CAR]


async def test_erasing_an_ending_brings_the_fact_back(model_api, car):
    await tell(model_api, "u1", *DRIVING)
    await tell(model_api, "u1", *SELLING)

    await model_api.receipt(await model_api.DeleteSession(session_id="two"))

    assert await model_api.believed("u1") == [CAR]


@pytest.mark.parametrize("kind", ["ending", "fact"])
async def test_a_replacement_never_words_what_it_replaces(model_stack, model_api, model, car, kind):
    await tell(model_api, "u1", *DRIVING)
    wordy = {"text": "u1 has sold the Corsa", "kind": kind, "replaces": ["Corsa"]}
    model.on("deriver", "extract", stating({"sold": wordy}))
    await tell(model_api, "u1", *SELLING)

    assert await model_api.believed("u1", include_history=True) == [CAR, "sold the car"]
    assert CAR not in await model_api.believed("u1")


async def test_a_change_that_matters_in_itself_is_current_and_names_what_it_ends(model_api, model):
    death = {"text": "u1's dog Miso has died", "kind": "event", "replaces": ["Miso"]}
    model.on("deriver", "extract", stating({"called": "u1 has a dog, Miso", "died": death}))
    await tell(model_api, "u1", "My dog is called Miso.", on(1), "one")
    sympathy = "assistant", "Miso had a good life."
    await converse(model_api, ("u1", "the dog died"), sympathy, session="two", at=on(2))

    assert await model_api.believed("u1") == [death["text"]]


async def test_forget_that_takes_a_fact_out_of_memory_and_summaries_but_erases_nothing(
    model_api, model
):
    forget = {"text": "u1 asked to forget the salary", "kind": "forget", "replaces": ["61,000"]}
    model.on("deriver", "extract", stating({"salary is": "u1 earns 61,000", "forget": forget}))
    model.on("deriver", "summarize_short", lambda call: call.user)
    chatter = [("u1", f"What is the capital of country {n}?") for n in range(18)]
    told = ("u1", "My salary is 61,000."), ("assistant", "Noted: 61,000 a year. Anything else?")
    await converse(model_api, *told, *chatter, at=on(1))
    assert "61,000" in (await model_api.GetSummaries(session_id="s")).short_summary.content

    await tell(model_api, "u1", "forget what I told you about my salary", on(2), "later")

    assert await model_api.believed("u1") == []
    summary = (await model_api.GetSummaries(session_id="s")).short_summary.content
    assert "Anything else" in summary
    assert "61,000" not in summary
    assert "My salary is 61,000." in await model_api.found("salary")


async def test_a_summary_is_written_again_without_what_is_retracted(model_api, model):
    async def summary():
        await model_api.settle()
        return (await model_api.GetSummaries(session_id="s")).short_summary.content

    model.on("deriver", "summarize_short", lambda call: call.user)
    chatter = [("u1", f"What is the capital of country {n}?") for n in range(19)]
    await converse(model_api, ("u1", "I drive a red Volvo."), *chatter)
    (volvo,) = await model_api.beliefs("u1")

    await model_api.RetractConclusion(conclusion_id=volvo.id)
    assert "Volvo" not in await summary()

    await model_api.RestoreConclusion(conclusion_id=volvo.id)
    assert "Volvo" in await summary()
