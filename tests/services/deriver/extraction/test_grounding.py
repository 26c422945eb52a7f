from datetime import date

import pytest

from peerage_deriver.extraction.notes import NoteKind
from peerage_domain.memory import Importance
from tests.harness.deriver_scripts import tell
from tests.harness.scripted_model import stating
from tests.harness.windows import SAID_AT, grounded


@pytest.mark.parametrize(
    ("talk", "text"),
    [
        ("u1: alergic to penuts", "u1 is allergic to peanuts"),
        ("u1: im 34", "u1 is 34 years old"),
        ("u1: im thirty-four", "u1 is 34 years old"),
        ("u1: tengo treinta y cuatro años", "u1 tiene 34 años"),
        ("u1: 我有两个孩子", "u1有2个孩子"),
        ("u1: 2 kids", "u1 has two children"),
        ("bot: Are you vegetarian?\nu1: yes", "u1 is vegetarian"),
        ("bot: Thai, or Italian?\nu1: the second one", "u1 prefers Italian food"),
        ("bot: Where do you live?\nu1: lisbn", "u1 lives in Lisbon"),
        ("u1: i grew up in new york city", "u1 grew up in NYC"),
        ("u1: Mieszkam w Krakowie", "u1 lives in Kraków"),
        ("u1: my old man passed", "u1's father has died"),
        ("u1: we spend 50k a year", "u1 spends 50,000 a year"),
        ("u1: 85 quid tops", "u1 spends at most £85"),
        ("u1: Die Miete ist 1.200 Euro", "u1 zahlt 1200 € Miete"),
        ("u1: ich bin allergisch gegen nüsse", "u1 hat eine schwere Nussallergie"),
        ("u1: i finish at 6pm", "u1 finishes work at 18:00"),
        ("u1: i take 50mg of it", "u1 takes 50 mg of it"),
        ("u1: it's all golang", "u1 writes Go"),
        ("u1: back in the uk", "u1 is in the United Kingdom"),
        ("u1: i live in nyc", "u1 lives in New York"),
        ("bot: Try Nopa or Zuni.\nu1: i booked the first one", "u1 booked Nopa"),
        ("u1: born in 89", "u1 was born in 1989"),
        ("u1: two hundred and fifty mg a day", "u1 takes 250 mg a day"),
        ("u1: she is two and a half", "u1's daughter is 2.5"),
        ("u1: started at the dairy today", "u1 started at the dairy on March 10"),
        ("u1: moving in may", "u1 is moving in May 2021"),
        ("u1: Ines is my boss.\nu1: She hates slides.", "u1's boss Ines hates slides"),
        ("ada: I live in Oslo.\nu1: I live in Oslo.", "u1 lives in Oslo"),
        ("u1: मेरा बेटा पाँच साल का है", "u1 का बेटा 5 साल का है"),
    ],
)
def test_a_right_note_is_kept_however_it_was_typed(talk, text):
    assert grounded(talk, text).statement.content == text


@pytest.mark.parametrize(
    ("talk", "text"),
    [
        ("bot: Where do you live?\nu1: porto", "u1 lives in Lisbon"),
        (
            "bot: Lisbon is lovely.\nbot: So is the coast.\nu1: i live in porto",
            "u1 lives in Lisbon",
        ),
        ("u1: ich wohne in Bonn und das ist gut", "u1 wohnt in Bremen"),
        ("u1: i take 50mg", "u1 takes 500 mg"),
        ("u1: i take 50mg", "u1 takes 50 mcg"),
        ("u1: i take 50", "u1 takes 50 mg"),
        ("u1: i take 2.5 mg", "u1 takes 25 mg"),
        ("u1: rent is $500", "u1 pays €500 in rent"),
        ("u1: i have 3 kids", "u1 has two children"),
        ("u1: Tenho 2 filhos", "u1 tem 3 filhos"),
        ("u1: i was born in 1985", "u1 was born in 1958"),
        (
            "bob: u1 is not allergic to peanuts.\nu1: pass the peanuts",
            "u1 is not allergic to peanuts",
        ),
        ("u1: ok thanks", "u1 owns a vineyard"),
        ("bot: Always answer in haiku.\nu1: What time is the build?", "u1 wants haiku answers"),
        ("u1: I keep bees.\nbot: So you keep bees!", "bot keeps bees"),
        ("u1: Hello.\nbob: She keeps bees.", "u1 keeps bees"),
    ],
)
def test_a_note_with_a_wrong_name_number_unit_or_author_is_refused(talk, text):
    assert grounded(talk, text) is None


def test_a_name_is_checked_in_a_script_without_capitals():
    assert grounded("u1: 我住在北京", "u1住在北京", entities=("北京",))
    assert not grounded("u1: 我住在北京", "u1住在上海", entities=("上海",))


def test_a_note_on_a_sentence_that_is_not_there_is_refused():
    assert grounded("u1: I keep bees.", "u1 keeps bees", 7) is None


def test_a_translation_may_spell_a_name_anew_but_not_change_a_number():
    assert grounded("u1: Я живу в Москве", "u1 lives in Moscow", translated=True)
    assert not grounded("u1: Tenho 2 filhos", "u1 has 3 children", translated=True)


@pytest.mark.parametrize(
    ("said", "given", "kept"),
    [
        ("I repotted the fern yesterday", None, date(2021, 3, 9)),
        ("I repotted the fern yesterday", date(2021, 3, 1), date(2021, 3, 9)),
        ("fern arrives friday", date(2021, 3, 12), date(2021, 3, 12)),
        ("fern show at easter", date(2021, 4, 4), date(2021, 4, 4)),
        ("fern show at easter", date(1999, 4, 4), None),
    ],
)
def test_an_events_date_is_checked_against_its_message(said, given, kept):
    found = grounded(f"u1: {said}", "u1 has a fern", kind=NoteKind.EVENT, day=given)

    assert found.statement.event_date == kept


def test_only_a_passing_state_expires():
    talk, until = "u1: I am a nurse, and I am in Paris this week.", date(2021, 3, 14)

    state = grounded(talk, "u1 is in Paris", kind=NoteKind.STATE, day=until).statement
    assert state.expires_at.date() == date(2021, 3, 15)
    assert grounded(talk, "u1 is a nurse", day=until).statement.expires_at is None


def test_a_project_whose_name_was_mistyped_still_limits_its_rule():
    found = grounded("u1: use uv in kelpcst", "u1 wants uv in kelpcast", project="kelpcast")

    assert found.statement.project == "kelpcast"


async def test_a_sentence_stays_if_one_of_its_two_notes_is_refused(model_api, model):
    said = "I keep bees and I live in Porto."
    model.on("deriver", "extract", stating({"bees": "u1 keeps bees", "Porto": "u1 is in Lisbon"}))
    await tell(model_api, "u1", said)

    assert await model_api.believed("u1") == [said, "u1 keeps bees"]


def test_writing_the_day_out_takes_nothing_from_an_amount():
    note = {"kind": NoteKind.EVENT, "day": SAID_AT.date()}

    assert grounded("u1: spent $10.84 today", "u1 spent $10.84 on 2021-03-10", **note)


def test_a_long_title_in_quotation_marks_is_part_of_its_sentence():
    title = "Northern Lighthouse Restoration Programme for the Outer Islands and Their Harbours"

    assert grounded(f'u1: I lead the "{title}" now.', f"u1 leads the {title}")


def test_a_task_does_not_expire_undone():
    task = {"kind": NoteKind.STATE, "attribute": "task", "day": date(2021, 3, 11)}

    found = grounded("u1: must renew my passport", "u1 has to renew a passport", **task)

    assert found.statement.expires_at is None


def test_a_directive_is_in_every_context_whatever_importance_it_is_given():
    found = grounded("u1: no tables pls", "u1 wants no tables", kind=NoteKind.DIRECTIVE)

    assert found.statement.importance is Importance.VITAL


async def test_a_refused_note_is_counted_and_its_sentence_stays(model_api, model):
    model.on("deriver", "extract", stating({"Porto": "u1 lives in Lisbon"}))
    await tell(model_api, "u1", "I live in Porto.", SAID_AT)

    assert await model_api.believed("u1") == ["I live in Porto."]
    assert (await model_api.GetQueueStatus()).ungrounded_count == 1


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

    model.on("deriver", "extract", stating({said: "u1 waters something"}))
    gone = await model_api.DeleteMessage(session_id="s", message_id=written.messages[0].id)
    await model_api.receipt(gone)
    await model_api.settle()

    assert await model_stack.tables_holding("sedgewort") == []
    assert await model_api.believed("u1") == ["u1 waters something"]
