"""Counts the replies that chat models give while a block of code runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(slots=True)
class ReplyCounter:
    count: int = 0


_counter: ContextVar[ReplyCounter | None] = ContextVar("reply_counter", default=None)


@contextmanager
def counting_replies(replies: ReplyCounter) -> Iterator[None]:
    token = _counter.set(replies)
    try:
        yield
    finally:
        _counter.reset(token)


def count_reply() -> None:
    if replies := _counter.get():
        replies.count += 1
