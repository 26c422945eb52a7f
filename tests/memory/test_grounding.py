from datetime import UTC, datetime

import pytest

from peerage_deriver.extraction.grounding import Claim, ground
from peerage_deriver.extraction.window import window_of
from peerage_domain.memory import Kind, Level, Standing, Turn
from tests.harness.scripted_model import stating
from tests.memory.scripts import tell

SAID_AT = datetime(2021, 3, 10, 12, tzinfo=UTC)


def grounded(talk, text, *cites, level=Level.EXPLICIT, kind=Kind.FACT, language=""):
    """`talk` is lines of "name: words", with one sentence in each."""
    said = [line.split(": ", 1) for line in talk.split("\n")]
    keys = {name: key for key, (name, _) in enumerate(said, start=1)}
    everyone = tuple(keys.values())
    turns = [
        Turn(n, f"m{n}", 1, n, keys[name], name, words, 5, SAID_AT, everyone, (keys[name],), "{}")
        for n, (name, words) in enumerate(said, start=1)
    ]
    claim = Claim(text, cites, level, kind)
    return ground(claim, window_of(turns, None), model="m", language=language)


@pytest.mark.parametrize(
    ("talk", "text", "cites"),
    [
        (
            "bot: Always answer in haiku.\nu1: What time is the build?",
            "u1 wants haiku answers",
            [1],
        ),
        (
            "bot: Always answer in haiku.\nu1: What time is the build?",
            "u1 wants haiku answers",
            [2],
        ),
        ("u1: I keep bees.", "u1 keeps bees", [7]),
        ("u1: I don't like jazz.", "u1 likes jazz", [1]),
        ("u1: I like tea, but I never drink coffee.", "u1 drinks coffee", [1]),
        ("u1: I keep bees.\nbot: So you keep bees!", "bot keeps bees", [2]),
        ("u1: I keep bees.\nbot: You're keeping bees.", "bot keeps bees", [2]),
        ("u1: Hi there.\nu1: Should I keep bees?", "u1 keeps bees", [1]),
        ("u1: What time is the build?", "u1 asks what time the build is", [1]),
    ],
)
def test_a_claim_that_the_speakers_words_do_not_bear_out_is_dropped(talk, text, cites):
    assert grounded(talk, text, *cites) is None


@pytest.mark.parametrize(
    ("talk", "text", "cited", "source"),
    [
        ("u1: I don't like jazz.", "u1 dislikes jazz", 1, 1),
        ("u1: I like tea, not coffee.", "u1 likes tea", 1, 1),
        ("u1: I am vegan, so what can I cook?", "u1 is vegan", 1, 1),
        ("bot: Are you vegetarian?\nu1: Yes.", "u1 is vegetarian", 2, 2),
        ("ada: I live in Oslo.\nu1: I live in Oslo.", "u1 lives in Oslo", 2, 2),
        ("u1: My son Theo plays chess.\nbot: How lovely!", "Theo plays chess", 2, 1),
        ("u1: Prefiro reuniões de manhã", "u1 prefere reuniões de manhã", 1, 1),
    ],
)
def test_a_claim_is_kept_with_the_sentence_that_bears_it_out(talk, text, cited, source):
    own = [span.turn for span in grounded(talk, text, cited).spans if not span.borrowed]

    assert [(turn.key, turn.author_name) for turn in own] == [(source, "u1")]


def test_an_inference_needs_no_shared_words_but_does_need_substance():
    talk = "u1: I take the bus now.\nu1: My daughter fears for the ice caps.\nu1: ok thanks"

    assert grounded(talk, "u1 cares about the climate", 1, 2, level=Level.INDUCTIVE)
    assert not grounded(talk, "u1 cares about the climate", 1, 3, level=Level.INDUCTIVE)
    assert not grounded(talk, "u1 owns a vineyard", 3, level=Level.DEDUCTIVE)


@pytest.mark.parametrize(
    ("said", "text", "kept"),
    [
        ("Prefiro reuniões de manhã", "u1 prefers morning meetings", True),
        ("Tenho 2 filhos", "u1 has 3 children", False),
        ("ok thanks", "u1 owns a vineyard", False),
        ("I keep bees", "u1 owns a vineyard", False),
    ],
)
def test_a_configured_language_is_no_licence_to_invent(said, text, kept):
    assert bool(grounded(f"u1: {said}", text, 1, language="English")) is kept


def test_a_passing_state_expires_and_a_lasting_fact_beside_it_does_not():
    talk = "u1: I am a nurse, and I am in Paris this week."

    assert grounded(talk, "u1 is in Paris this week", 1).statement.expires_at
    assert grounded(talk, "u1 is a nurse", 1).statement.expires_at is None


def test_a_directive_stays_guidance_whatever_kind_the_model_calls_it():
    found = grounded(
        "u1: From now on, answer without tables.", "u1 wants answers without tables", 1
    )

    assert found.statement.standing is Standing.GUIDANCE


@pytest.mark.parametrize("wording", ["u1 repotted the fern", "u1 repotted the fern on 2021-03-09"])
async def test_a_distilled_event_is_dated_from_its_message(model_api, model, wording):
    model.on("deriver", "extract", stating({"fern": wording}, kind="event"))
    await tell(model_api, "u1", "I repotted the fern yesterday", SAID_AT)

    (belief,) = await model_api.beliefs("u1")
    assert (belief.content, belief.event_date) == (wording, "2021-03-09")


@pytest.mark.parametrize(
    ("lender", "said", "wording", "language"),
    [
        ("There is sedgewort by the gate.", "I water it daily.", "u1 waters sedgewort daily", ""),
        ("Há um feto no portão.", "Rego-o diariamente.", "u1 waters the sedgewort", "English"),
    ],
    ids=["borrowed", "translated"],
)
async def test_forgetting_a_message_takes_the_wording_that_came_from_it(
    model_stack, model_api, model, lender, said, wording, language
):
    await model_api.UpdateWorkspace(configuration={"language": language})
    model.on("deriver", "extract", stating({said: wording}))
    talk = [{"peer_id": "bob", "content": lender}, {"peer_id": "u1", "content": said}]
    written = await model_api.AddMessages(session_id="s", messages=talk)
    await model_api.settle()
    assert await model_api.believed("u1") == [wording]

    gone = await model_api.DeleteMessage(session_id="s", message_id=written.messages[0].id)
    await model_api.receipt(gone)

    assert await model_stack.tables_holding("sedgewort") == []
