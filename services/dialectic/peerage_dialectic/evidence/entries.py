"""The evidence gathered for one question. Each thing is in it once, and keeps its number."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import chain, zip_longest
from typing import TypeVar

from peerage.v1.dialectic_pb2 import Evidence
from peerage_dialectic.evidence import lines
from peerage_domain.text.variants import variant_key
from peerage_domain.text.words import content_words
from peerage_models.tokens import count_tokens

_T = TypeVar("_T")


def interleaved(*rankings: Iterable[_T]) -> list[_T]:
    """The first of each, then the second of each, and so on."""
    return [item for item in chain.from_iterable(zip_longest(*rankings)) if item is not None]


@dataclass(frozen=True, slots=True)
class Entry:
    number: int
    item: Evidence
    # The part of its content that is shown.
    text: str
    notes: str
    tokens: int

    @property
    def line(self) -> str:
        return f"[{self.number}] ({self.notes}) {lines.statement(self.item, self.text)}"


class Dossier:
    def __init__(self, zone: tzinfo, now: datetime, item_tokens: int) -> None:
        self.entries: list[Entry] = []
        # The list that the question calls for, as far as it was read, and its whole length.
        self.listed: tuple[list[Evidence], int] = [], 0
        self._zone = zone
        self._now = now
        self._item_tokens = item_tokens
        self._batches: list[list[Entry]] = []
        self._known: dict[object, Entry] = {}

    @property
    def tokens(self) -> int:
        return sum(entry.tokens for entry in self.entries)

    @property
    def caveat(self) -> str:
        """Without it, a model would count a part of a list as the whole."""
        items, total = self.listed
        held = sum(self.entry_for(item) is not None for item in items)
        return (
            f"Only {held} of the {total} conclusions on this subject fit." if held < total else ""
        )

    def add(
        self, items: Iterable[Evidence], query: str, tokens: int, note: str = ""
    ) -> list[Entry]:
        """Adds those that are new, in order, while they fit. Returns them."""
        batch = []
        for item in items:
            entry = None if self.entry_for(item) else self._entry(item, query, note)
            if entry and entry.tokens <= tokens:
                tokens -= entry.tokens
                batch.append(entry)
                self.entries.append(entry)
                self._known[self._identity(item)] = entry
        self._batches.append(batch)
        return batch

    def add_latest(self, oldest_first: list[Evidence], query: str, tokens: int) -> list[Entry]:
        """Adds the end of a list, as much as fits, and keeps its order."""
        start, left = len(oldest_first), tokens
        while start:
            item = oldest_first[start - 1]
            entry = None if self.entry_for(item) else self._entry(item, query, "")
            left -= entry.tokens if entry else 0
            if left < 0:
                break
            start -= 1
        return self.add(oldest_first[start:], query, tokens)

    def entry_for(self, item: Evidence) -> Entry | None:
        """The entry that already says this."""
        if entry := self._known.get(self._identity(item)):
            return entry
        if not lines.is_verbatim(item):
            return None
        sentence = lines.content_of(item)
        return next((entry for entry in self._by_same_peer(item) if sentence in entry.text), None)

    def within(self, tokens: int, only: frozenset[int] = frozenset()) -> list[Entry]:
        """As many as fit, with the best of every retrieval before the rest of any."""
        kept = []
        for entry in interleaved(*self._batches):
            if entry.tokens <= tokens and (not only or entry.number in only):
                tokens -= entry.tokens
                kept.append(entry)
        return sorted(kept, key=lambda entry: entry.number)

    def evidence(self, cited: set[int]) -> list[Evidence]:
        numbered = []
        for entry in self.entries:
            item = Evidence(number=entry.number, cited=entry.number in cited)
            item.MergeFrom(entry.item)
            numbered.append(item)
        return numbered

    def _entry(self, item: Evidence, query: str, note: str) -> Entry | None:
        long = item.message.token_count > self._item_tokens and item.HasField("passage")
        whole = text = lines.from_the_passage(item) if long else lines.content_of(item)
        if item.HasField("message"):
            for entry in self._by_same_peer(item):
                sources = lines.messages_behind(entry.item)
                if lines.is_verbatim(entry.item) and item.message.id in sources:
                    text = text.replace(entry.text, "…")
        if not text or (text != whole and not content_words(text)):
            return None
        text = lines.excerpt(text, query, self._item_tokens)
        notes = ", ".join(filter(None, [lines.notes_on(item, self._zone, self._now), note]))
        number = len(self.entries) + 1
        line = Entry(number, item, text, notes, 0).line
        return Entry(number, item, text, notes, count_tokens(line) + 1)

    def _by_same_peer(self, item: Evidence) -> Iterator[Entry]:
        peer = lines.peer_of(item)
        return (entry for entry in self.entries if lines.peer_of(entry.item) == peer)

    def _identity(self, item: Evidence) -> object:
        """The same words from the same peer on the same day are one piece of evidence."""
        day = lines.notes_on(item, self._zone, self._now).partition(",")[0]
        return lines.peer_of(item), day, variant_key(lines.content_of(item))
