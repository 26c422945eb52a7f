"""Validates a question before it is stored, as an operation or as a standing question."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from peerage.v1.dialectic_pb2 import ChatRequest
from peerage_dialectic.question import Question, resolve
from peerage_domain.errors import InvalidArgument, Unavailable
from peerage_store.database import transaction
from peerage_store.erasure.inputs import Inputs
from peerage_store.erasure.lock import Outdated
from peerage_store.statements import Connection, Pool


async def resolve_for_storing(pool: Pool, chat: ChatRequest, **enclosing: str) -> Question:
    """The enclosing request's fields were authorized, so `chat` may not name other values."""
    for field, value in enclosing.items():
        if getattr(chat, field) not in ("", value):
            raise InvalidArgument(f"chat.{field} differs from the request's; leave it unset.")
        setattr(chat, field, value)
    question = await resolve(pool, chat)
    chat.query = question.text  # With its secrets masked.
    return question


@asynccontextmanager
async def unerased_transaction(pool: Pool, named: Inputs) -> AsyncIterator[Connection]:
    """Opens a transaction, and fails if anything that the request names has been erased."""
    async with transaction(pool) as tx:
        try:
            await named.lock(tx)
        except Outdated:
            raise Unavailable("Something that it names has just been erased; try again.") from None
        yield tx
