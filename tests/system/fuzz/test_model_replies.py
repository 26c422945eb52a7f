"""Whatever a model replies is used or refused, and breaks nothing."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import strategies as st

from peerage_deriver.cards.values import slot_value
from peerage_deriver.extraction.grounding import ground
from peerage_deriver.extraction.notes import ATTRIBUTES, NoteKind, notes_in
from peerage_deriver.extraction.prompt import PromptContents
from peerage_deriver.extraction.window import window_of
from peerage_deriver.sessions.turns import Turn
from peerage_deriver.summaries import outlines
from peerage_dialectic.reasoning.citations import CitationCheck
from peerage_models.chat.think_tags import StreamFilter, final_answer
from peerage_models.tokens import count_tokens
from tests.system.fuzz.strategies import TIMES, fuzz, mutated, spliced

pytestmark = pytest.mark.slow

SAID = "Do you keep bees? Yes. I moved to Oslo in 2019. I never eat nuts."
TURN = Turn(1, "m", 1, 1, 1, "ada", SAID, 20, datetime(2025, 1, 1, tzinfo=UTC), (1,), (1,), "{}")
NOTE = {
    "from": [3, 4],
    "text": "ada moved to Oslo in 2019",
    "kind": "event",
    "importance": "profile",
    "attribute": "home city",
    "cues": ["plan a trip"],
    "entities": ["Oslo"],
    "project": "bees",
    "date": "2019-05-01",
    "uses": [1],
    "repeats": [1],
    "replaces": [1],
}
GROUNDS = PromptContents(window_of([TURN], []), [], "m", list(ATTRIBUTES))
WORDING = spliced(["ada", "moved to Oslo", "2019", "never", "not", "eats nuts", "bees", "[3]", "."])
UNTAGGED = spliced(["<", "</", "think", "hm", "\n", "{}"]).filter(lambda text: ">" not in text)


@fuzz(mutated(NOTE) | WORDING.map(lambda text: NOTE | {"text": text}), st.sampled_from(NoteKind))
def test_a_note_is_dropped_or_rests_on_what_was_said(item, kind):
    sound, *offered = notes_in({"notes": [NOTE, item, NOTE | {"kind": kind}]})

    assert ground(sound, GROUNDS)
    for grounded in filter(None, (ground(note, GROUNDS) for note in offered)):
        draft = grounded.draft
        assert draft.statement.content.strip()
        assert draft.spans and all(span.text in SAID for span in draft.spans)


@fuzz(spliced(["[", "]", "1", "2", "7", "²", "٣", "9" * 5000, ",", "-", "–", "[1]", "[7]", "`"]))
def test_only_what_was_shown_is_cited(text):
    check = CitationCheck({1: "bees", 2: "Oslo"})

    check.whole(text)

    assert set(check.cited) <= {1, 2}


@fuzz(st.sampled_from(["<think>", ""]), UNTAGGED, UNTAGGED, st.integers(1, 9))
def test_no_thinking_is_streamed_however_the_reply_is_cut(opening, thought, answer, size):
    reply, stream = f"{opening}{thought}</think>{answer}", StreamFilter(wary=not opening)

    passed = [stream.feed(reply[at : at + size]) for at in range(0, len(reply), size)]

    assert "".join(passed) + stream.finish() == final_answer(reply) == answer.strip()


@fuzz(
    spliced(
        ["## Goal\n", "**Done**", "Next steps:", "# ", "- ", "1. ", "\n", "None", "ship it"], 25
    ),
    st.integers(50, 2000),
)
def test_any_outline_is_rendered_within_its_budget(text, budget):
    assert count_tokens(outlines.render(outlines.outline_of(text), budget)) <= budget


@fuzz(
    st.sampled_from(["string", "number", "boolean", "date", "list"]),
    spliced([*TIMES, "nan", "inf", "1e999", "9" * 400, "1,5", "-", "true", "²", "٣"], most=2),
)
def test_a_slot_takes_only_what_json_can_hold(slot_type, written):
    value = slot_value(slot_type, written)

    assert json.loads(json.dumps(value, allow_nan=False)) == value
