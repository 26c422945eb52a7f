"""Charges each model call to a workspace, and refuses calls past its daily budget."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import AbstractContextManager, aclosing, asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field, fields, replace

from opentelemetry import metrics

from peerage.v1.usage_pb2 import Price
from peerage_domain.errors import RateLimited
from peerage_domain.money import cost_of
from peerage_models.chat.model import ChatModel, ModelFailed, Prompt, Reply
from peerage_models.tokens import count_tokens
from peerage_store.ledgers.usage import DailyBudget, Spending, daily_budget, record_spending
from peerage_store.statements import Pool

log = logging.getLogger(__name__)

_meter = metrics.get_meter("peerage")
_COUNTERS = {
    f.name: _meter.create_counter(
        f"peerage.usage.{f.name}", description=f"Chat model usage: {f.name.replace('_', ' ')}"
    )
    for f in fields(Spending)
}
_COST = _meter.create_counter(
    "peerage.usage.cost", description="The cost of chat model calls, at the prices in the settings"
)
# The event loop holds only a weak reference to a task.
_recording: set[asyncio.Task[None]] = set()


class BudgetSpent(RateLimited):
    """Not a ModelUnavailable: no fallback model is tried, and work waits instead of failing."""

    def __init__(self, allowance: DailyBudget) -> None:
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
    # The calls that have been charged, oldest first.
    charged: list["_Call"] = field(default_factory=list)


_account: ContextVar[_Account | None] = ContextVar("account", default=None)


@contextmanager
def billed_to(pool: Pool, workspace: int, peer: int | None = None) -> Iterator[None]:
    """Model calls made inside are charged to this workspace and peer.

    If it ends in an exception, nothing came of them, and they count as abandoned.
    """
    account = _Account(pool, workspace, {peer: 1} if peer else {})
    try:
        with _using(account):
            yield
    except BaseException:
        for call in account.charged:
            call.abandon()
        raise


def abandon_last_call() -> None:
    """Inside `billed_to`: the latest reply was of no use, but the work goes on."""
    if (account := _account.get()) and account.charged:
        account.charged[-1].abandon()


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
    def __init__(self, inner: ChatModel, model: str, task: str, price: Price | None) -> None:
        self._inner = inner
        self._model = model
        self._task = str(task)
        self._price = price

    async def complete(self, prompt: Prompt) -> Reply:
        async with self._call(prompt) as call:
            reply = await self._inner.complete(prompt)
            await call.charge(reply, abandoned=reply.truncated)
            return reply

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str | Reply, None]:
        async with self._call(prompt) as call, aclosing(self._inner.stream(prompt)) as steps:
            async for step in steps:
                if isinstance(step, Reply):
                    await call.charge(step, abandoned=step.truncated)
                else:
                    call.pieces.append(step)
                yield step

    @asynccontextmanager
    async def _call(self, prompt: Prompt) -> AsyncIterator["_Call"]:
        """A provider charges for what it has read and written, whether or not a reply arrives."""
        account = _account.get()
        if account and (allowance := await daily_budget(account.pool, account.workspace)).used_up:
            raise BudgetSpent(allowance)
        call = _Call(account, self._task, self._model, self._price, prompt)
        try:
            yield call
        except BaseException as problem:
            spent = problem.spent if isinstance(problem, ModelFailed) else None
            stopped = isinstance(problem, asyncio.CancelledError | GeneratorExit)
            if not call.spending and (spent or stopped or call.pieces):
                partial = replace(spent or Reply("", self._model), text="".join(call.pieces))
                await call.charge(partial, abandoned=True)
            raise


@dataclass(slots=True)
class _Call:
    account: _Account | None
    task: str
    model: str
    price: Price | None
    prompt: Prompt
    pieces: list[str] = field(default_factory=list)
    spending: Spending | None = None

    async def charge(self, reply: Reply, *, abandoned: bool) -> None:
        spending = _spending(self.prompt, reply)
        self.spending = _abandoned(spending) if abandoned else spending
        if self.account:
            self.account.charged.append(self)
        await asyncio.shield(self._record(self.spending))

    def abandon(self) -> None:
        if self.spending and not self.spending.abandoned_calls:
            self.spending = _abandoned(self.spending)
            self._record(
                Spending(abandoned_calls=1, abandoned_tokens=self.spending.abandoned_tokens)
            )

    def _record(self, added: Spending) -> asyncio.Task[None]:
        """Writes the usage in a task of its own, because the caller may be cancelled."""
        labels = {"peerage.task": self.task, "gen_ai.request.model": self.model}
        for name, amount in asdict(added).items():
            _COUNTERS[name].add(amount, labels)
        if self.price:
            tokens = added.input_tokens, added.output_tokens, added.cached_tokens
            _COST.add(cost_of(self.price, *tokens), labels)
        _recording.add(task := asyncio.create_task(self._write(added)))
        task.add_done_callback(_recording.discard)
        return task

    async def _write(self, added: Spending) -> None:
        if (account := self.account) is None:
            return
        try:
            await record_spending(
                account.pool, account.workspace, account.weights, self.task, self.model, added
            )
        except Exception as problem:  # Losing the reply would only have it paid for twice.
            log.warning("A model call was not recorded (%s).", type(problem).__name__)


def _spending(prompt: Prompt, reply: Reply) -> Spending:
    """Uses the provider's token counts, and estimates any that it did not report."""
    sent = reply.input_tokens or count_tokens(
        json.dumps([*prompt.messages, *prompt.tools, prompt.schema or ""], ensure_ascii=False)
    )
    received = reply.output_tokens or count_tokens(reply.text)
    return Spending(
        calls=1,
        input_tokens=sent,
        output_tokens=received,
        cached_tokens=min(reply.cached_tokens, sent),
        thinking_tokens=min(reply.thinking_tokens, received),
        estimated_calls=int((sent, received) != (reply.input_tokens, reply.output_tokens)),
    )


def _abandoned(spending: Spending) -> Spending:
    tokens = spending.input_tokens + spending.output_tokens
    return replace(spending, abandoned_calls=1, abandoned_tokens=tokens)
