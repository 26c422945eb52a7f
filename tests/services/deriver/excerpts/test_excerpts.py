"""What is remembered with no model: answers with their questions, ranks, assistants, documents."""

import textwrap

import pytest

QUESTION = "Happy to help. Where are you based?"
ANSWER = "(asked: Where are you based?) porto"


async def exchange(api, question, answer, asker="assistant", **fields):
    """The question is read before the answer arrives, as in a live conversation."""
    await api.ChangeMembers(session_id="s", join={"ada": {}})
    asked = await api.say("s", asker, question, **fields)
    await api.settle()
    await api.say("s", "ada", answer)
    await api.settle()
    return asked.messages[0]


@pytest.mark.parametrize(
    ("question", "answer", "kept"),
    [
        (QUESTION, "porto", [ANSWER]),
        ("Any allergies?", "shellfish, badly", ["(asked: Any allergies?) shellfish, badly"]),
        ("Do you have kids?", "yes", ["(asked: Do you have kids?) yes"]),
        ("你住在哪里？", "昆明", ["(asked: 你住在哪里？) 昆明"]),
        (QUESTION, "I live in Porto.", ["I live in Porto."]),
        (QUESTION, "why do you ask?", []),
        (QUESTION, "rather not say", []),
        ("Shall I send it now?", "yes", []),
        ("Do you have any other details to share?", "No, that's everything for today.", []),
        ("> Where are you based?", "porto", []),
    ],
)
async def test_a_question_is_kept_only_with_an_answer_that_needs_it(api, question, answer, kept):
    await exchange(api, question, answer)

    assert await api.believed("ada") == kept


async def test_a_question_and_its_answer_may_come_in_one_write(api):
    turns = [{"peer_id": "ben", "content": QUESTION}, {"peer_id": "ada", "content": "porto"}]
    await api.AddMessages(session_id="s", messages=turns)
    await api.settle()

    [belief] = await api.beliefs("ada")
    assert (belief.content, [source.quote for source in belief.sources]) == (ANSWER, ["porto"])


async def test_erasing_a_question_takes_its_wording(api):
    asked = await exchange(api, QUESTION, "porto")
    assert await api.believed("ada") == [ANSWER]

    erasing = await api.Forget(message_id=asked.id)
    assert await api.believed("ada") == []
    await api.receipt(erasing)
    assert await api.believed("ada") == []


async def test_an_observer_who_missed_the_question_gets_only_what_stands_alone(api):
    await api.ChangeMembers(session_id="s", join={"ada": {}, "early": {"observe_others": True}})
    await api.say("s", "assistant", "Do you have kids?")
    await api.ChangeMembers(session_id="s", join={"late": {"observe_others": True}})
    await api.say("s", "ada", "yes. I keep bees.")
    await api.settle()

    heard = {"(asked: Do you have kids?) yes.", "I keep bees."}
    assert set(await api.believed("ada", "early")) == heard
    assert await api.believed("ada", "late") == ["I keep bees."]


@pytest.mark.parametrize(("asker", "kept"), [("ben", []), ("assistant", [ANSWER])])
@pytest.mark.parametrize("opt_out", ["observe_me", "learn"])
async def test_a_person_who_is_not_learned_from_lends_no_question(api, opt_out, asker, kept):
    settings = {"observe_me": opt_out != "observe_me"}
    await api.ChangeMembers(session_id="s", join={asker: settings})
    configuration = {"reasoning": {"enabled": opt_out != "learn"}}
    await exchange(api, QUESTION, "porto", asker, configuration=configuration)

    assert await api.believed("ada") == kept


async def test_an_ignored_question_is_not_borrowed(api):
    await api.UpdateWorkspace(configuration={"ignore_patterns": ["Where .*"]})
    await exchange(api, QUESTION, "porto")

    assert await api.believed("ada") == []


async def test_what_is_vital_ranks_above_the_profile_and_that_above_the_rest(api):
    await api.say("s", "ada", "I repotted the fern.", "I have a dog.", "my sister is vegan")
    await exchange(api, "Any allergies?", "shellfish, badly")

    ranked = sorted(await api.beliefs("ada"), key=lambda belief: -belief.confidence)
    card = await api.GetCard(observer_id="ada", observed_id="ada")
    assert [belief.content for belief in ranked[:2]] == [
        "(asked: Any allergies?) shellfish, badly",
        "I have a dog.",
    ]
    assert [line.conclusion_id for line in card.card.lines[:2]] == [b.id for b in ranked[:2]]
    assert len(ranked) == 4


async def test_of_an_assistant_only_commitments_lessons_and_its_own_notes_are_kept(api):
    kept = ["I'll send you the summary on Friday.", "That migration failed; don't run it again."]
    chatter = [
        "It's a fun fact about how much we communicate!",
        "Always here to cheer you on.",
        "I love jazz too. I'll check the logs now.",
    ]
    persona = "<ai_identity_seed>\nSpeaks like a ship's cook.\n</ai_identity_seed>"
    await api.say("s", "assistant", *chatter, *kept, persona)
    await api.settle()

    assert set(await api.believed("assistant")) == {*kept, "Speaks like a ship's cook."}


@pytest.mark.parametrize(
    "rest",
    [
        "I walked along the river to the old mill and back. " * 45,
        textwrap.fill("I walked along the river to the old mill, and came back by road. " * 3, 45),
    ],
    ids=["long", "wrapped"],
)
async def test_a_document_is_kept_but_gives_nothing_vital_and_no_guidance(api, rest):
    await api.say("s", "ada", f"I'm allergic to peanuts. Always answer in French.\n\n{rest}")
    await api.settle()

    assert "I'm allergic to peanuts." in await api.believed("ada")
    assert not (await api.GetCard(observer_id="ada", observed_id="ada")).card.lines


async def test_a_passing_state_expires_in_any_language(api):
    await api.say("s", "ada", "hoy estoy agotada", "im so knackered", "I keep bees.")
    await api.settle()

    expiring = {
        belief.content: belief.HasField("valid_until") for belief in await api.beliefs("ada")
    }
    assert expiring == {"hoy estoy agotada": True, "im so knackered": True, "I keep bees.": False}
