"""What a source holds, counted before anything is written."""

from collections import Counter
from dataclasses import dataclass, field

from peerage_cli import terminal
from peerage_cli.importing.records import Fact, Json, Record, Skip, Thread, Turn
from peerage_cli.terminal import counted

BYTES_PER_TOKEN = 4


@dataclass(slots=True)
class Survey:
    records: int = 0
    messages: int = 0
    undated: int = 0
    facts: int = 0
    text_bytes: int = 0
    sessions: set[int] = field(default_factory=set)
    skipped: Counter[str] = field(default_factory=Counter)
    first_skipped: dict[str, str] = field(default_factory=dict)

    def add(self, record: Record) -> None:
        if isinstance(record, Skip):
            self.skipped[record.reason] += record.count
            self.first_skipped.setdefault(record.reason, record.where)
            return
        self.records += 1
        self.facts += isinstance(record, Fact)
        if isinstance(record, Turn | Thread):
            self.sessions.add(hash(record.session))
        if isinstance(record, Turn):
            self.messages += 1
            self.undated += record.at is None
        if isinstance(record, Turn | Fact):
            self.text_bytes += len(record.content.encode())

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
        }

    def as_line(self) -> str:
        skipped = "".join(f"; skipped {n:,}: {why}" for why, n in self.skipped.most_common())
        return f"{counted(self.records, 'record')}{skipped}."

    def show(self, *, learn: bool) -> None:
        terminal.show(
            f"Found {counted(self.messages, 'message')} in {counted(len(self.sessions), 'session')}"
            f" and {counted(self.facts, 'fact')}: about {counted(self.tokens, 'token')}."
        )
        if learn and self.messages:
            terminal.show(
                "If the server has a chat model, it reads them for conclusions, and long sessions"
                " again for summaries. With --no-learn it only summarizes."
            )
        if self.undated:
            terminal.show(f"With no time of their own: {counted(self.undated, 'message')}.")
        if self.skipped:
            rows = (
                (f"{n:,}", why, self.first_skipped[why]) for why, n in self.skipped.most_common()
            )
            terminal.show("", terminal.table(("Skipped", "Reason", "First at"), rows), "")
