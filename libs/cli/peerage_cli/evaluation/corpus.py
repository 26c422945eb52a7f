"""A benchmark's conversations and questions, in the one shape that every format is read into."""

import hashlib
from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator


class BadData(Exception):
    """Its message names the file, the place in it and the cause."""


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_zoned)]


class DataModel(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]


class Turn(DataModel):
    id: str
    session: str
    peer: str
    time: Moment
    text: str


class Question(DataModel):
    text: str = Field(min_length=1)
    kind: str = "all"
    answer: str = ""
    # Empty when the conversation holds no answer; such a question has no recall.
    evidence: list[str]
    asked_at: Moment | None = None


class Corpus(DataModel):
    id: str
    messages: list[Turn] = Field(min_length=1)
    questions: list[Question]

    @model_validator(mode="after")
    def _evidence_is_there(self) -> Self:
        ids = {turn.id for turn in self.messages}
        if len(ids) < len(self.messages):
            raise ValueError("two messages have the same id")
        if missing := {key for question in self.questions for key in question.evidence} - ids:
            raise ValueError(f"evidence {min(missing)} is the id of no message")
        return self
