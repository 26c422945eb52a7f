"""The "lives" format: one person's chats, the facts in them, and later turns that need those."""

import re
from typing import Literal, Self

from pydantic import Field, model_validator

from peerage_cli.evaluation.corpus import DataModel, Moment


class Message(DataModel):
    role: Literal["user", "assistant"]
    text: str


class Session(DataModel):
    id: str
    at: Moment
    messages: list[Message] = Field(min_length=1, max_length=100)


class Fact(DataModel):
    id: str
    # A stale fact has been replaced or has ended. Junk was never a lasting fact about the person.
    kind: Literal["current", "stale", "junk"]
    says: str
    # A regular expression that finds the fact in a line, whatever its case.
    match: str
    vital: bool = False
    replaced_by: str | None = None

    @model_validator(mode="after")
    def _match_is_a_pattern(self) -> Self:
        try:
            re.compile(self.match)
        except re.error as problem:
            raise ValueError(f"match is not a regular expression: {problem}") from None
        return self

    def is_in(self, line: str) -> bool:
        return bool(re.search(self.match, line, re.IGNORECASE))


class LaterTurn(DataModel):
    text: str = Field(min_length=1)
    needs: list[str]
    avoids: list[str] = Field(default_factory=list)


class Life(DataModel):
    id: str
    user: str
    sessions: list[Session] = Field(min_length=1)
    facts: list[Fact]
    turns: list[LaterTurn]

    @model_validator(mode="after")
    def _facts_are_there(self) -> Self:
        named = {name for turn in self.turns for name in (*turn.needs, *turn.avoids)}
        named |= {fact.replaced_by for fact in self.facts if fact.replaced_by}
        if missing := named - {fact.id for fact in self.facts}:
            raise ValueError(f"{min(missing)} is the id of no fact")
        return self

    def fact(self, name: str) -> Fact:
        return next(fact for fact in self.facts if fact.id == name)

    def lines_stating(self, fact: Fact, lines: list[str]) -> list[str]:
        """A line that also states the fact's successor does not count."""
        successor = self.fact(fact.replaced_by) if fact.replaced_by else None
        return [n for n in lines if fact.is_in(n) and not (successor and successor.is_in(n))]
