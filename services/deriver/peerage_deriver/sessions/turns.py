"""A message as the deriver reads it, and a span of its text."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from peerage_domain.memory import Role


class MessageKind(StrEnum):
    """Only text is ever learned as its author's words."""

    TEXT = "text"
    TOOL_CALL = "tool_call"
    TOOL_RESULT = "tool_result"


@dataclass(frozen=True, slots=True)
class Turn:
    """A stored message, as the deriver reads it. `said_at` is in its author's time zone."""

    key: int
    public_id: str
    session: int
    position: int
    author: int
    author_name: str
    content: str
    token_count: int
    said_at: datetime
    witnesses: tuple[int, ...]
    audience: tuple[int, ...]
    configuration: str
    role: Role = Role.PERSON
    # Empty unless the author has one.
    display_name: str = ""
    kind: MessageKind = MessageKind.TEXT
    from_document: bool = False


@dataclass(frozen=True, slots=True)
class Span:
    """A range of a turn's text. A borrowed span gave words to a conclusion without asserting it."""

    turn: Turn
    start: int
    end: int
    borrowed: bool = False

    @property
    def text(self) -> str:
        return self.turn.content[self.start : self.end]
