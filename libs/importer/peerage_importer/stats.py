"""Counts what a source holds, for the preview that is shown before anything is written."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from peerage_domain.display import counted
from peerage_importer.records import (
    Fact,
    IgnoredColumn,
    Json,
    Record,
    Skip,
    Thread,
    Turn,
    UnreadableSource,
)
from peerage_models.tokens import count_tokens

BYTES_PER_TOKEN = 4
MOST_SHOWN = 20
OPENING_CHARS = 40


@dataclass(slots=True)
class SpeakerStats:
    opening: str
    messages: int = 0
    first: datetime | None = None
    last: datetime | None = None

    def add(self, turn: Turn) -> None:
        self.messages += 1
        if turn.at:
            self.first = min(self.first or turn.at, turn.at)
            self.last = max(self.last or turn.at, turn.at)


@dataclass(slots=True)
class SourceStats:
    records: int = 0
    messages: int = 0
    undated: int = 0
    facts: int = 0
    text_bytes: int = 0
    sessions: set[int] = field(default_factory=set)
    # The messages of each session, and their weight for the estimate.
    turns: Counter[int] = field(default_factory=Counter)
    weights: Counter[int] = field(default_factory=Counter)
    authors: dict[str, SpeakerStats] = field(default_factory=dict)
    assistants: set[str] = field(default_factory=set)
    unobserved: set[str] = field(default_factory=set)
    skipped: Counter[str] = field(default_factory=Counter)
    first_skipped: dict[str, str] = field(default_factory=dict)
    unread: dict[str, None] = field(default_factory=dict)

    def add(self, record: Record) -> None:
        if isinstance(record, IgnoredColumn):
            if len(self.unread) < MOST_SHOWN:
                self.unread[record.reason[:OPENING_CHARS]] = None
            return
        if isinstance(record, Skip):
            self.skipped[record.reason] += record.count
            self.first_skipped.setdefault(record.reason, record.where)
            return
        self.records += 1
        self.facts += isinstance(record, Fact)
        if isinstance(record, Turn | Thread):
            self.sessions.add(hash(record.session))
        if isinstance(record, Thread):
            self.assistants.update(filter(None, [record.assistant]))
            members = record.members.items()
            self.unobserved.update(p for p, given in members if given.get("observe_me") is False)
        if isinstance(record, Turn):
            self._add_turn(record)
        if isinstance(record, Turn | Fact):
            self.text_bytes += len(record.content.encode())

    def _add_turn(self, turn: Turn) -> None:
        self.messages += 1
        self.undated += turn.at is None
        self.turns[hash(turn.session)] += 1
        self.weights[hash(turn.session)] += 1 + count_tokens(turn.content)
        self.authors.setdefault(turn.peer, SpeakerStats(turn.content[:OPENING_CHARS])).add(turn)
        if turn.by_assistant:
            self.assistants.add(turn.peer)

    @property
    def tokens(self) -> int:
        return -(-self.text_bytes // BYTES_PER_TOKEN)

    def as_json(self) -> Json:
        return {
            "sessions": len(self.sessions),
            "messages": self.messages,
            "undated_messages": self.undated,
            "facts": self.facts,
            "estimated_tokens": self.tokens,
            "skipped": dict(self.skipped),
            "unread_columns": list(self.unread),
            "speakers": self.speakers(),
        }

    def as_line(self) -> str:
        skipped = "".join(f"; skipped {n:,}: {why}" for why, n in self.skipped.most_common())
        return f"{counted(self.records, 'record')}{skipped}."

    def require_records(self) -> None:
        if not self.records:
            raise UnreadableSource(f"Found nothing to import: {self.as_line().rstrip('.')}")

    def speakers(self) -> list[Json]:
        """The peers with the most messages."""
        ranked = sorted(self.authors.items(), key=lambda pair: -pair[1].messages)
        return [
            {
                "peer": peer,
                "role": "assistant" if peer in self.assistants else "person",
                "messages": speaker.messages,
                "from": speaker.first.isoformat(" ", "minutes") if speaker.first else "",
                "to": speaker.last.isoformat(" ", "minutes") if speaker.last else "",
                "first_words": " ".join(speaker.opening.split()),
            }
            for peer, speaker in ranked[:MOST_SHOWN]
        ]
