"""Charges each model call to a workspace, and refuses calls past its daily budget."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import AbstractContextManager, aclosing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from peerage_domain.errors import RateLimited
from peerage_models.chat import ChatModel, Prompt, Reply
from peerage_models.tokens import count_tokens
from peerage_store.statements import Pool
from peerage_store.usage import Allowance, Spending, allowance_of, record_spending

log = logging.getLogger(__name__)


class BudgetSpent(RateLimited):
    """Not a ModelUnavailable: no fallback model is tried, and work waits instead of failing."""

    def __init__(self, allowance: Allowance) -> None:
        super().__init__(
            f"The workspace has spent its daily_token_budget of {allowance.budget:,}; "
            "raise it, or wait until 00:00 UTC."
        )
        self.renews_in = allowance.renews_in
        self.retry_after = allowance.renews_in.total_seconds()


@dataclass(frozen=True, slots=True)
class _Account:
    pool: Pool
    workspace: int
    weights: Mapping[int, int]


_account: ContextVar[_Account | None] = ContextVar("account", default=None)


def billed_to(pool: Pool, workspace: int, peer: int | None = None) -> AbstractContextManager[None]:
    """Model calls made inside are charged to this workspace and peer."""
    return _using(_Account(pool, workspace, {peer: 1} if peer else {}))


def shared_among(weights: Mapping[int, int]) -> AbstractContextManager[None]:
    """Inside `billed_to`: one call serves these peers, and its tokens are divided by weight."""
    account = _account.get()
    return _using(account and replace(account, weights=weights))


@contextmanager
def _using(account: _Account | None) -> Iterator[None]:
    # Not `reset`, which fails when a streaming RPC's generator is closed from another task.
    previous = _account.get()
    _account.set(account)
    try:
        yield
    finally:
        _account.set(previous)


class BilledModel:
    def __init__(self, inner: ChatModel, model: str, task: str) -> None:
        self._inner = inner
        self._model = model
        self._task = task

    async def complete(self, prompt: Prompt) -> Reply:
        account = await _solvent_account()
        reply = await self._inner.complete(prompt)
        await self._charge(account, prompt, reply)
        return reply

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str | Reply, None]:
        account = await _solvent_account()
        uncharged: list[str] = []
        try:
            async with aclosing(self._inner.stream(prompt)) as steps:
                async for step in steps:
                    if isinstance(step, Reply):
                        uncharged.clear()
                        await self._charge(account, prompt, step)
                    else:
                        uncharged.append(step)
                    yield step
        finally:
            if uncharged:  # The stream was cut short, but what it sent has been paid for.
                partial = Reply("".join(uncharged), self._model)
                await asyncio.shield(self._charge(account, prompt, partial))

    async def _charge(self, account: _Account | None, prompt: Prompt, reply: Reply) -> None:
        if account is None:
            return
        spending = Spending(self._task, reply.model, *_tokens(prompt, reply))
        try:
            await record_spending(account.pool, account.workspace, account.weights, spending)
        except Exception as problem:  # Losing the reply would only have it paid for twice.
            log.warning("A model call was not recorded (%s).", type(problem).__name__)


async def _solvent_account() -> _Account | None:
    account = _account.get()
    if account and (allowance := await allowance_of(account.pool, account.workspace)).used_up:
        raise BudgetSpent(allowance)
    return account


def _tokens(prompt: Prompt, reply: Reply) -> tuple[int, int]:
    """As the server reports them. When it reports none, they are counted here."""
    if reply.input_tokens or reply.output_tokens:
        return reply.input_tokens, reply.output_tokens
    sent = json.dumps([*prompt.messages, *prompt.tools], ensure_ascii=False)
    return count_tokens(sent), count_tokens(reply.text)
