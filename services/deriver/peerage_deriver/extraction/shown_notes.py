"""Chooses the existing notes that a model is shown beside a window."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby

from peerage_deriver.extraction.window import Window
from peerage_deriver.memory.beliefs import Belief, ObservedPeer, sessions_behind
from peerage_deriver.memory.similarity import SimilaritySearch
from peerage_deriver.sessions.turns import Turn
from peerage_domain.lists import interleaved
from peerage_domain.memory import Importance
from peerage_store.erasure.inputs import Inputs
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "extraction")

MAX_NOTES = 60
PROFILE_NOTES = 30
NEWEST_NOTES = 8
MAX_QUERIES = 24
QUERY_CHARS = 400
# Checking a note's support walks all that it was derived from. A note with more ancestors than this
# is not shown, so nothing more is derived from it and the walk stays short.
MAX_ANCESTORS = 8


@dataclass(frozen=True, slots=True)
class ShownNote:
    """A note that every reader of the window holds."""

    about: int
    belief: Belief
    holders: frozenset[int]
    # The public ids of their beliefs.
    held_as: tuple[str, ...]


class ShownNoteFinder:
    def __init__(self, pool: Pool, similarity: SimilaritySearch) -> None:
        self._pool = pool
        self._similarity = similarity

    async def notes_for(self, inputs: Inputs, window: Window) -> list[ShownNote]:
        """Returns the notes in order of priority, and records them in `inputs`."""
        speakers = {line.turn.author: line.turn for line in window.citable}.values()
        each = [await self._about(inputs, window, speaker) for speaker in speakers]
        notes = interleaved(*each)[:MAX_NOTES]
        await inputs.add_beliefs(self._pool, (held for note in notes for held in note.held_as))
        return notes

    async def _about(self, inputs: Inputs, window: Window, speaker: Turn) -> list[ShownNote]:
        observed = ObservedPeer(inputs, speaker.author, speaker.author_name)
        wanted = await self._candidates(observed, window)
        heads = await observed.heads(self._pool, wanted)
        since = min(line.turn.said_at for line in window.citable)
        messages = {line.turn.key for line in window.citable}
        notes: dict[int, ShownNote] = {}
        for key in wanted:
            held = [b for b in heads[key].values() if _was_held(b, since, messages)]
            if note := _shared(observed.key, held, window.readers):
                notes.setdefault(note.belief.conclusion, note)
        deep = await SQL.with_many_ancestors.column(
            self._pool, conclusions=list(notes), most=MAX_ANCESTORS
        )
        return [note for key, note in notes.items() if key not in deep]

    async def _candidates(self, observed: ObservedPeer, window: Window) -> list[int]:
        views = [observed.view(reader) for reader in sorted(window.readers)]
        newest: list[int] = []
        for view in views:
            rows = await view.newest(self._pool, MAX_NOTES + 1)
            newest = [row["conclusion_id"] for row in rows]
            # Excerpts are listed last. If the list reaches them, it has every note and no search is
            # needed.
            if len(rows) <= MAX_NOTES or rows[-1]["verbatim"]:
                return newest
        profile = await views[0].most_important(self._pool, Importance.PROFILE, PROFILE_NOTES)
        found = await self._similarity.neighbours(
            self._pool, observed, _queries(window, observed.key)
        )
        mixed = interleaved(interleaved(*found), [row["conclusion_id"] for row in profile])
        return [*newest[:NEWEST_NOTES], *mixed]


def _queries(window: Window, author: int) -> list[str]:
    own = (line for line in window.citable if line.turn.author == author)
    turns = groupby(own, key=lambda line: line.turn.key)
    texts = [" ".join(line.text for line in lines)[:QUERY_CHARS] for _, lines in turns]
    return sorted(texts, key=len, reverse=True)[:MAX_QUERIES]


def _was_held(belief: Belief, then: datetime, messages: set[int]) -> bool:
    ends = belief.replaced_at, None if belief.pinned else belief.expires_at
    return (
        belief.is_short
        and not (belief.inferred or belief.from_document)
        and belief.worded_at <= then
        and not (belief.verbatim and belief.last_source in messages)
        and all(end is None or end > then for end in ends)
    )


def _shared(about: int, held: list[Belief], readers: set[int]) -> ShownNote | None:
    """The note that all readers hold. It is None if they hold the fact in different wordings."""
    own = [belief for belief in held if belief.observer in readers]
    if len(own) < len(readers) or len({belief.conclusion for belief in own}) != 1:
        return None
    same = [belief for belief in held if belief.conclusion == own[0].conclusion]
    # Observers may have heard it in different sessions, and a note that uses it depends on them
    # all.
    belief = replace(own[0], sessions=sessions_behind(same))
    holders = {each.observer: each.public_id for each in same}
    return ShownNote(about, belief, frozenset(holders), tuple(holders.values()))
