# Generated from peerage/aio/answers.py by `make stubs`. Do not edit.
"""An answer that arrives in pieces."""

from collections.abc import Iterator
from datetime import datetime
from typing import TypedDict

from peerage.sync.connection import Connection
from peerage.v1.dialectic_pb2 import Answer
from peerage.v1.limits_pb2 import RecallLimits
from peerage.values import Json, Level, Ref, enum_name, id_of, json_text


class ChatOptions(TypedDict, total=False):
    about: Ref | None
    session: Ref | None
    level: Level | None
    schema: Json | None
    limits: RecallLimits | None
    asked_at: datetime | None
    # Seconds that the server may work for. Unset: the level's own.
    work_seconds: int | None


class AnswerStream:
    """Iterate for the pieces of the text; `answer()` is the whole, with its evidence."""

    def __init__(
        self, connection: Connection, query: str, observer: str | None, options: ChatOptions
    ) -> None:
        if unknown := options.keys() - ChatOptions.__optional_keys__:
            raise TypeError(f"chat() got an unexpected keyword argument {min(unknown)!r}")
        self._answer = Answer()
        self._steps = connection.stream(
            "Chat",
            query=query,
            observer_id=observer,
            observed_id=id_of(options.get("about")),
            session_id=id_of(options.get("session")),
            reasoning_level=enum_name("REASONING_LEVEL", options.get("level")),
            response_schema_json=json_text(options.get("schema")),
            limits=options.get("limits"),
            asked_at=options.get("asked_at"),
            timeout_seconds=options.get("work_seconds"),
        )

    def __iter__(self) -> Iterator[str]:
        for step in self._steps:
            if step.HasField("answer"):
                self._answer = step.answer
            elif step.delta:
                yield step.delta

    def answer(self) -> Answer:
        for _ in self:
            pass
        return self._answer

    def close(self) -> None:
        """Stops the answer early, and with it the model call."""
        self._steps.close()
