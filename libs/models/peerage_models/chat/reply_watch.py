"""Tells a caller whether any chat model answered while its code ran."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(slots=True)
class Answers:
    count: int = 0


_answers: ContextVar[Answers | None] = ContextVar("answers", default=None)


@contextmanager
def counting(answers: Answers) -> Iterator[None]:
    token = _answers.set(answers)
    try:
        yield
    finally:
        _answers.reset(token)


def note_answer() -> None:
    if answers := _answers.get():
        answers.count += 1
