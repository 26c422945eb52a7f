"""Chooses the remembered notes that a model is shown beside a window."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, groupby, zip_longest

from peerage_deriver.extraction.window import Window
from peerage_deriver.memory.beliefs import Belief, Observed, sessions_behind
from peerage_deriver.memory.similarity import Similarity
from peerage_deriver.sessions.turns import Turn
from peerage_domain.memory import Importance
from peerage_store.erasure.inputs import Inputs
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "extraction")

MAX_NOTES = 60
PROFILE_NOTES = 30
NEWEST_NOTES = 8
MAX_QUERIES = 24
QUERY_CHARS = 400
# Whether a note still stands is found by walking all that it drew on. A note that is not shown
# cannot be drawn on, which keeps that walk short.
MAX_ANCESTORS = 8


@dataclass(frozen=True, slots=True)
class Remembered:
    """A note that every reader of the window holds."""

    about: int
    belief: Belief
    holders: frozenset[int]
    # The public ids of their beliefs.
    held_as: tuple[str, ...]


class Recall:
    def __init__(self, pool: Pool, similarity: Similarity) -> None:
        self._pool = pool
        self._similarity = similarity

    async def notes_for(self, inputs: Inputs, window: Window) -> list[Remembered]:
        """Most worth showing first. They are added to the inputs."""
        speakers = {line.turn.author: line.turn for line in window.citable}.values()
        each = [await self._about(inputs, window, speaker) for speaker in speakers]
        notes = [note for note in chain(*zip_longest(*each)) if note][:MAX_NOTES]
        await inputs.add_beliefs(self._pool, (held for note in notes for held in note.held_as))
        return notes

    async def _about(self, inputs: Inputs, window: Window, speaker: Turn) -> list[Remembered]:
        observed = Observed(inputs, speaker.author, speaker.author_name)
        wanted = await self._candidates(observed, window)
        heads = await observed.heads(self._pool, wanted)
        since = min(line.turn.said_at for line in window.citable)
        messages = {line.turn.key for line in window.citable}
        notes: dict[int, Remembered] = {}
        for key in wanted:
            held = [b for b in heads[key].values() if _was_held(b, since, messages)]
            if note := _shared(observed.key, held, window.readers):
                notes.setdefault(note.belief.conclusion, note)
        deep = await SQL.far_derived.column(self._pool, conclusions=list(notes), most=MAX_ANCESTORS)
        return [note for key, note in notes.items() if key not in deep]

    async def _candidates(self, observed: Observed, window: Window) -> list[int]:
        views = [observed.view(reader) for reader in sorted(window.readers)]
        newest: list[int] = []
        for view in views:
            rows = await view.newest(self._pool, MAX_NOTES + 1)
            newest = [row["conclusion_id"] for row in rows]
            # Excerpts come last, and most of them await their own reading, so they need no search.
            if len(rows) <= MAX_NOTES or rows[-1]["verbatim"]:
                return newest
        profile = await views[0].most_important(self._pool, Importance.PROFILE, PROFILE_NOTES)
        found = await self._similarity.neighbours(
            self._pool, observed, _queries(window, observed.key)
        )
        nearest = [key for key in chain(*zip_longest(*found)) if key]
        mixed = zip_longest(nearest, [row["conclusion_id"] for row in profile])
        return [*newest[:NEWEST_NOTES], *(key for key in chain(*mixed) if key)]


def _queries(window: Window, author: int) -> list[str]:
    own = (line for line in window.citable if line.turn.author == author)
    turns = groupby(own, key=lambda line: line.turn.key)
    texts = [" ".join(line.text for line in lines)[:QUERY_CHARS] for _, lines in turns]
    return sorted(texts, key=len, reverse=True)[:MAX_QUERIES]


def _was_held(belief: Belief, then: datetime, messages: set[int]) -> bool:
    ends = belief.replaced_at, None if belief.pinned else belief.expires_at
    return (
        belief.is_brief
        and not (belief.inferred or belief.from_document)
        and belief.worded_at <= then
        and not (belief.verbatim and belief.telling in messages)
        and all(end is None or end > then for end in ends)
    )


def _shared(about: int, held: list[Belief], readers: set[int]) -> Remembered | None:
    """Each observer may hold the same fact in another wording, and then none is shown."""
    own = [belief for belief in held if belief.observer in readers]
    if len(own) < len(readers) or len({belief.conclusion for belief in own}) != 1:
        return None
    same = [belief for belief in held if belief.conclusion == own[0].conclusion]
    # Observers may have heard it in different sessions, and what draws on it draws on them all.
    belief = replace(own[0], sessions=sessions_behind(same))
    holders = {each.observer: each.public_id for each in same}
    return Remembered(about, belief, frozenset(holders), tuple(holders.values()))
