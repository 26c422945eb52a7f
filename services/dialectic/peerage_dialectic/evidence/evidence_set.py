"""The evidence gathered for one question, numbered for citation and without duplicates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo

from peerage.v1.dialectic_pb2 import Evidence
from peerage_dialectic.evidence import lines
from peerage_domain.lists import interleaved
from peerage_domain.text.variants import variant_key
from peerage_domain.text.words import content_words
from peerage_models.tokens import count_tokens


@dataclass(frozen=True, slots=True)
class EvidenceEntry:
    number: int
    item: Evidence
    # The part of its content that is shown.
    text: str
    labels: str
    tokens: int

    @property
    def line(self) -> str:
        return f"[{self.number}] ({self.labels}) {lines.statement(self.item, self.text)}"


class EvidenceSet:
    def __init__(self, zone: tzinfo, now: datetime, item_tokens: int) -> None:
        self.entries: list[EvidenceEntry] = []
        # If the question asks for a list: the items that were read, and the total number.
        self.listed: tuple[list[Evidence], int] = [], 0
        self._zone = zone
        self._now = now
        self._item_tokens = item_tokens
        self._batches: list[list[EvidenceEntry]] = []
        self._known: dict[object, EvidenceEntry] = {}

    @property
    def tokens(self) -> int:
        return sum(entry.tokens for entry in self.entries)

    @property
    def caveat(self) -> str:
        """A warning that a list is incomplete, or a model would count the part as the whole."""
        items, total = self.listed
        held = sum(self.entry_for(item) is not None for item in items)
        return (
            f"Only {held} of the {total} conclusions on this subject fit." if held < total else ""
        )

    def add(
        self, items: Iterable[Evidence], query: str, tokens: int, label: str = ""
    ) -> list[EvidenceEntry]:
        """Adds those that are new, in order, while they fit. Returns them."""
        batch = []
        for item in items:
            entry = None if self.entry_for(item) else self._entry(item, query, label)
            if entry and entry.tokens <= tokens:
                tokens -= entry.tokens
                batch.append(entry)
                self.entries.append(entry)
                self._known[self._identity(item)] = entry
        self._batches.append(batch)
        return batch

    def add_latest(
        self, oldest_first: list[Evidence], query: str, tokens: int
    ) -> list[EvidenceEntry]:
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

    def entry_for(self, item: Evidence) -> EvidenceEntry | None:
        """The existing entry that already contains this item, if any."""
        if entry := self._known.get(self._identity(item)):
            return entry
        if not lines.is_excerpt(item):
            return None
        sentence = lines.content_of(item)
        return next((entry for entry in self._by_same_peer(item) if sentence in entry.text), None)

    def within(self, tokens: int, only: frozenset[int] = frozenset()) -> list[EvidenceEntry]:
        """The entries that fit in `tokens`. Each search's best results are taken first."""
        kept = []
        for entry in interleaved(*self._batches):
            if entry.tokens <= tokens and (not only or entry.number in only):
                tokens -= entry.tokens
                kept.append(entry)
        return sorted(kept, key=lambda entry: entry.number)

    def to_proto(self, cited: set[int]) -> list[Evidence]:
        numbered = []
        for entry in self.entries:
            item = Evidence(number=entry.number, cited=entry.number in cited)
            item.MergeFrom(entry.item)
            numbered.append(item)
        return numbered

    def _entry(self, item: Evidence, query: str, label: str) -> EvidenceEntry | None:
        long = item.message.token_count > self._item_tokens and item.HasField("passage")
        whole = text = lines.from_the_passage(item) if long else lines.content_of(item)
        if item.HasField("message"):
            for entry in self._by_same_peer(item):
                sources = lines.messages_behind(entry.item)
                if lines.is_excerpt(entry.item) and item.message.id in sources:
                    text = text.replace(entry.text, "…")
        if not text or (text != whole and not content_words(text)):
            return None
        text = lines.snippet(text, query, self._item_tokens)
        labels = ", ".join(filter(None, [lines.labels_of(item, self._zone, self._now), label]))
        number = len(self.entries) + 1
        line = EvidenceEntry(number, item, text, labels, 0).line
        return EvidenceEntry(number, item, text, labels, count_tokens(line) + 1)

    def _by_same_peer(self, item: Evidence) -> Iterator[EvidenceEntry]:
        peer = lines.peer_of(item)
        return (entry for entry in self.entries if lines.peer_of(entry.item) == peer)

    def _identity(self, item: Evidence) -> object:
        """The same words from the same peer on the same day are one piece of evidence."""
        day = lines.labels_of(item, self._zone, self._now).partition(",")[0]
        return lines.peer_of(item), day, variant_key(lines.content_of(item))
