"""What the model is shown, and what becomes of what it says."""

from google.protobuf.json_format import MessageToDict

from peerage.v1 import conclusions_pb2 as pb
from tests.harness.api import eventually
from tests.harness.deriver_scripts import converse, gather, on, tell
from tests.harness.scripted_model import stating

UNLEARNED = {"configuration": {"reasoning": {"enabled": False}}}


def prompts(model):
    return [call.user for call in model.calls_to("deriver", "extract")]


async def test_a_window_comes_with_its_date_speakers_memory_and_the_turn_before(model_api, model):
    await model_api.EnsurePeer(peer_id="u1", display_name="Ada King")
    await converse(model_api, ("u1", "I keep bees."), ("assistant", "How many hives?"), at=on(1))
    await tell(model_api, "u1", "three", on(6, 2))

    assert prompts(model)[-1].splitlines() == [
        'Speakers: u1 (person, called "Ada King"); assistant (assistant)',
        "",
        "Remembered:",
        "M1 (2025-01-01) u1: I keep bees.",
        "",
        "Conversation:",
        "Date: Wednesday 2025-01-01, UTC",
        "[context] u1: I keep bees.",
        "[context] assistant: How many hives?",
        "Date: Monday 2025-06-02, UTC",
        "[1] u1: three",
    ]


async def test_nothing_said_later_or_unheard_by_an_observer_is_shown(model_api, model):
    await tell(model_api, "u1", "I grow quillwort.", on(1), session="private")
    await gather(model_api, "u1", "bob")
    await tell(model_api, "u1", "I keep goats.", on(2))
    await tell(model_api, "u1", "I keep llamas.", on(9))
    await gather(model_api, "u1", "bob", session="late")
    await tell(model_api, "u1", "I keep bees.", on(5), session="late")

    assert "goats" in prompts(model)[-1]
    assert "quillwort" not in prompts(model)[-1]
    assert "llamas" not in prompts(model)[-1]


async def test_pasted_text_is_marked_and_cut_and_injected_text_is_hidden(model_api, model):
    pasted = "Dear all,\n" + "The gate code has changed. " * 40
    recalled = "<memory-context>u1 grows quillwort</memory-context>"
    await tell(model_api, "u1", f"{recalled}\nWhat does this want from me?\n\n{pasted}")

    (prompt,) = prompts(model)
    assert '[context] (pasted) "Dear all, The gate code' in prompt
    assert prompt.count("gate code") < 12
    assert "quillwort" not in prompt


async def test_unlearned_turns_are_context_in_one_call(model_api, model):
    exchange = [
        {"peer_id": "assistant", "content": "And what else?", **UNLEARNED},
        {"peer_id": "u1", "content": "I keep bees."},
    ]
    await model_api.AddMessages(session_id="s", messages=exchange * 10)
    await model_api.settle()

    (prompt,) = prompts(model)
    assert prompt.count("[context] assistant: And what else?") == 10


async def test_a_small_window_waits_unless_someone_waits_for_it(model_stack, model_api, model):
    await model_api.say("quiet", "u1", "I keep bees.")
    wait = """SELECT extract(epoch FROM due_at - now()) FROM work w JOIN workspaces s
              ON s.id = w.workspace_id WHERE kind = 'distill' AND s.name = $1"""
    ((seconds,),) = await eventually(lambda: model_stack.sql(wait, model_api.workspace))

    assert seconds > 600
    assert await model_api.believed("u1") == ["I keep bees."]
    await model_api.settle()
    assert len(prompts(model)) == 1


async def test_what_the_model_passes_over_is_no_longer_memory_but_is_still_found(model_api, model):
    model.on("deriver", "extract", stating({"bees": "u1 keeps bees"}))
    await tell(model_api, "u1", "I keep bees. I live in Boston.")

    assert await model_api.believed("u1", include_history=True) == ["u1 keeps bees"]
    assert await model_api.found("Boston") == ["I keep bees. I live in Boston."]


async def test_a_pinned_excerpt_is_not_passed_over(model_api, model):
    model.on("deriver", "extract", stating({}))
    await model_api.say("s", "u1", "I live in Boston.")
    (excerpt,) = await eventually(lambda: model_api.beliefs("u1"))
    await model_api.PinConclusion(conclusion_id=excerpt.id)
    await model_api.settle()

    assert await model_api.believed("u1") == ["I live in Boston."]


async def test_a_note_keeps_all_that_the_model_says_of_it(model_api, model):
    said = {
        "text": "u1 wants uv used in kelpcast",
        "kind": "directive",
        "attribute": "software",
        "entities": ["kelpcast", "uv", "Atlantis"],
        "project": "kelpcast",
        "cues": ["add a dependency", "set up a build"],
    }
    model.on("deriver", "extract", stating({"kelpcast": said}))
    await tell(model_api, "u1", "in kelpcast its uv only")

    (note,) = await model_api.beliefs("u1")
    assert (note.kind, note.importance) == (pb.KIND_DIRECTIVE, pb.IMPORTANCE_VITAL)
    assert (note.attribute, note.project) == ("software", "kelpcast")
    assert (note.entities, note.cues) == (["kelpcast", "uv"], said["cues"])


async def test_the_card_is_what_is_vital_and_then_the_profile(model_api, model):
    notes = {
        "shellfish": {"text": "u1 is allergic to shellfish", "importance": "vital"},
        "nickel": {"text": "u1's sister is allergic to nickel", "importance": "ordinary"},
        "tables": {"text": "u1 wants no tables", "kind": "directive"},
        "nurse": {"text": "u1 is a nurse", "importance": "profile"},
    }
    model.on("deriver", "extract", stating(notes))
    await converse(
        model_api,
        ("assistant", "Any allergies?"),
        ("u1", "shellfish, badly"),
        ("u1", "my sister is allergic to nickel. no tables pls. im a nurse"),
    )

    card = (await model_api.GetCard(observer_id="u1")).card
    assert [line.text for line in card.lines] == [
        notes[word]["text"] for word in ("shellfish", "tables", "nurse")
    ]


async def test_a_note_on_a_slots_topic_fills_the_slot_at_once(model_api, model):
    await model_api.UpdateWorkspace(configuration={"peer_card": {"slots": [{"name": "Shoe size"}]}})
    note = {"text": "u1 takes size 41", "attribute": "shoe size"}
    model.on("deriver", "extract", stating({"41": note}))
    model.on(
        "deriver", "card", lambda _: {"slots": [{"name": "Shoe size", "from": 1, "value": 41}]}
    )
    await tell(model_api, "u1", "im a 41")

    (field,) = (await model_api.GetCard(observer_id="u1")).card.fields
    assert MessageToDict(field.value) == "41"
    assert "shoe size" in model.calls_to("deriver", "extract")[0].system


async def test_of_an_assistant_only_commitments_and_lessons_are_kept(model_api, model):
    notes = {
        "fun fact": "assistant finds it a fun fact",
        "report": {"text": "assistant will send the report", "kind": "commitment"},
    }
    model.on("deriver", "extract", stating(notes))
    await converse(model_api, ("u1", "Hi"), ("assistant", "It's a fun fact! I'll send the report."))

    assert await model_api.believed("assistant") == ["assistant will send the report"]


async def test_an_assistant_that_was_not_told_the_memory_shown_gets_its_own_words(model_api, model):
    await tell(model_api, "u1", "I am in debt.", session="private")
    promise = {"text": "assistant will write about the money owed", "kind": "commitment"}
    model.on("deriver", "extract", stating({"Friday": promise}))
    await converse(model_api, ("u1", "Hi"), ("assistant", "I'll write to them on Friday."))

    assert await model_api.believed("assistant") == ["I'll write to them on Friday."]


async def test_a_lesson_may_name_what_a_tool_reported(model_api, model):
    lesson = {"text": "u1 learned that migration 42 must not run at peak", "kind": "lesson"}
    model.on("deriver", "extract", stating({"peak": lesson}))
    failed = {"result": {"call_id": "c", "output": "migration 42: lock timeout", "is_error": True}}
    await converse(model_api, ("assistant", failed), ("u1", "never run that at peak again"))

    (note,) = await model_api.beliefs("u1")
    assert (note.content, note.importance) == (lesson["text"], pb.IMPORTANCE_VITAL)
    assert await model_api.believed("assistant") == []
