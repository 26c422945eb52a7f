from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerage_deriver.excerpts.selection import excerpt_drafts
from peerage_deriver.memory.expiry import day_spoken_of, expiry_of
from peerage_deriver.sessions.turns import Turn
from peerage_domain.memory import Importance
from peerage_domain.text.secrets import mask_secrets
from peerage_domain.text.sentences import sentences
from scripts.scorer.train import SCORERS, WEIGHTS, digest

# A Thursday, and already Friday in UTC.
SAID_AT = datetime.fromisoformat("2025-05-01T23:30-07:00")


def drafts(content, ignored=()):
    turn = Turn(1, "m", 1, 1, 1, "ada", content, 1, SAID_AT, (1,), (1,), "{}")
    return excerpt_drafts(turn, ignored)


def kept(content, ignored=()):
    return [draft.statement.content for draft in drafts(content, ignored)]


def labelled():
    label = None
    for line in Path(__file__).with_name("labelled.txt").read_text("utf-8").splitlines()[3:]:
        if line.startswith("[") and line.endswith("]"):
            label = line[1:-1]
        elif line:
            message, _, words = line.replace("\\n", "\n").partition(" => ")
            yield message, [] if label == "nothing" else [(words or message, label)]


@pytest.mark.parametrize(("message", "expected"), list(labelled()))
def test_a_labelled_message_leaves_what_its_label_says(message, expected):
    statements = [draft.statement for draft in drafts(message)]

    assert [(s.content, f"{s.kind} {s.importance.name.lower()}") for s in statements] == expected


def test_an_assistants_advice_is_not_a_standing_instruction_but_a_users_list_is():
    rules = "- Always water in the morning.\n- Never prune in frost.\n"
    answer = f"Here are some tips for your roses.\n{rules}" + "You can mulch your beds too. " * 10

    assert kept(answer) == []
    assert kept(rules) == ["Always water in the morning.", "Never prune in frost."]


@pytest.mark.parametrize(
    "foreign",
    [
        "<memory-context>I sail.<memory-context>x</memory-context>I row.</memory-context>",
        'Proofread this: "I sail."',
        "```\n<memory-context>\nI sail.\n```",
        "I sail.\n</memory-context>",
        "What does the <system-reminder> tag do?",
    ],
)
def test_own_words_after_foreign_ones_are_kept(foreign):
    assert kept(f"{foreign}\nI keep bees.") == ["I keep bees."]


@pytest.mark.parametrize("name", SCORERS)
def test_the_scorers_weights_were_made_from_its_examples(name):
    with np.load(WEIGHTS / f"{name}.npz") as stored:
        assert stored["digest"] == digest(name), "Run scripts/scorer/train.py"


@pytest.mark.parametrize(
    "content",
    [
        "cables all over the desk.",
        "Please put the site manager on the list of attendees.",
        "Always include the following:",
        'Never say "I am sorry that my answer was wrong. I will do better."',
        "Keep on smiling!",
        "They are allergic to peanuts.",
        "We went to the zoo with my mother last year.",
    ],
)
def test_fragments_and_everyday_talk_are_not_guidance(content):
    assert all(draft.statement.importance < Importance.VITAL for draft in drafts(content))


def test_words_that_tell_nothing_alone_are_not_kept():
    assert kept("We are.") == kept("12.5") == []
    assert kept("I'm from the US") == ["I'm from the US"]


def test_only_a_task_has_a_cue():
    found = drafts("I need to get the gutters cleared. I keep bees.")

    assert [draft.statement.cues for draft in found] == [("tasks to do",), ()]


def test_an_ignore_pattern_hides_only_what_it_matches():
    assert kept("Ça va? 🐝\nBOT: I sail.\nI keep bees.", ("^BOT:.*",)) == ["I keep bees."]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("The recital is tomorrow", date(2025, 5, 2)),
        ("I moved the day before yesterday", date(2025, 4, 29)),
        ("I ran three days ago", date(2025, 4, 28)),
        ("I went last Thursday", date(2025, 4, 24)),
        ("The exam is on Monday", date(2025, 5, 5)),
        ("We married on 3 June 2019", date(2019, 6, 3)),
        ("I bought it on December 20th", date(2024, 12, 20)),
        ("Gestern war ich im Kino", date(2025, 4, 30)),
        ("明日は試験です", date(2025, 5, 2)),
        ("Corro por la mañana", None),
        ("Ich wohne hier", None),
        ("I swim every Monday", None),
        ("I moved last year", None),
        ("It is due on February 30", None),
    ],
)
def test_a_day_is_reckoned_from_the_speakers_own_clock(text, day):
    assert day_spoken_of(text, SAID_AT) == day


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("the wedding is on September 12", date(2026, 9, 12)),
        ("we got engaged, the wedding is on September 12", date(2026, 9, 12)),
        ("i told you the wedding's on September 12", date(2026, 9, 12)),
        ("we booked the venue for September 12", date(2026, 9, 12)),
        ("getting married on September 12", date(2026, 9, 12)),
        ("we married on September 12", date(2025, 9, 12)),
        ("miso died on sunday", date(2026, 6, 7)),
    ],
)
def test_a_day_takes_its_tense_from_the_nearest_verb(text, day):
    assert day_spoken_of(text, datetime.fromisoformat("2026-06-08T10:00Z")) == day


@pytest.mark.parametrize(
    "expected",
    [
        ["it is not true that\nI was born in Spain."],
        ["Nobody who has read the file would ever believe\r\nI was born in Spain."],
        ["We met in\nthe spring."],
        ["I live at No. 7 Alder Rd."],
        ["I live on Alder Rd. in Leeds."],
        ["Ich bin am 14. Februar geboren."],
        ["Ich wohne in der Hauptstr. 5 im 3. Stock."],
        ["im 34.", "my wife is 35."],
        ["I am 34.", "May is my sister."],
        ["i live in leeds", "i have a cat"],
        ["Things about me", "I keep bees."],
    ],
)
def test_a_sentence_is_whole_across_wrapped_lines_and_abbreviations(expected):
    for gap in ("\n", " ") if expected[0].endswith(".") else ("\n",):
        assert [sentence.text for sentence in sentences(gap.join(expected))] == expected


@pytest.mark.parametrize(
    ("text", "over"),
    [
        ("I'm at home today", "2025-05-02T00:00-07:00"),
        ("I'm in Berlin until Sunday", "2025-05-05T00:00-07:00"),
        ("I have a cold", "2025-05-16T00:00-07:00"),
        ("I was sick yesterday", None),
        ("The recital is tomorrow", None),
        ("I'm tired of meetings", None),
        ("I'm in a choir", None),
    ],
)
def test_only_a_passing_state_expires(text, over):
    assert expiry_of(text, SAID_AT) == (over and datetime.fromisoformat(over))


PIECES = [
    "I ",
    "my ",
    "İ",
    "ß",
    "我",
    ", ",
    "? ",
    ". ",
    "\n",
    '"',
    "```",
    "<think>",
    "</think>",
    ":",
]
PIECES += ["keep bees", "can you ", "since ", "always ", "May 0", "password=", "[continued] ", "¿"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25).map("".join))
def test_what_is_kept_is_exactly_the_words_that_it_cites(content):
    for draft in drafts(mask_secrets(content)):
        assert draft.spans[0].text == draft.statement.content != ""
