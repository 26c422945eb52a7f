"""Windows made from lines of "name: words", for checking a note without a server."""

from datetime import UTC, datetime

from peerage_deriver.extraction.grounding import ground
from peerage_deriver.extraction.notes import ATTRIBUTES, Note
from peerage_deriver.extraction.prompt import PromptContents
from peerage_deriver.extraction.window import window_of
from peerage_deriver.sessions.turns import Turn
from peerage_domain.memory import Role

SAID_AT = datetime(2021, 3, 10, 12, tzinfo=UTC)  # A Wednesday.


def window_from(talk):
    said = [line.split(": ", 1) for line in talk.split("\n")]
    keys = {name: key for key, (name, _) in enumerate(said, start=1)}
    everyone = tuple(keys.values())
    turns = [
        Turn(
            *(n, f"m{n}", 1, n, keys[name], name, words, 5, SAID_AT, everyone, (keys[name],), "{}"),
            role=Role.ASSISTANT if name == "bot" else Role.PERSON,
        )
        for n, (name, words) in enumerate(said, start=1)
    ]
    return window_of(turns, [])


def grounded(talk, text, *sentences, translated=False, **fields):
    """The finding for a note on these sentences, or on the last; None if it is refused."""
    window = window_from(talk)
    note = Note(text, sentences or (len(window.citable),), **fields)
    kept = ground(note, PromptContents(window, [], "m", list(ATTRIBUTES), translated))
    return kept and kept.draft
