"""Serves the usage ledger, and moves the spending of a peer who is merged or erased."""

from datetime import date

from peerage.v1 import usage_pb2 as pb
from peerage_domain.errors import InvalidArgument
from peerage_domain.money import PRICED_TOKENS
from peerage_runtime.models.prices import model_prices
from peerage_runtime.settings import Settings
from peerage_store.ledgers.usage import NOBODY, daily_budget
from peerage_store.reads.catalog import locate
from peerage_store.statements import Executor, Pool, Row, Statements

SQL = Statements(__package__, "usage")

GROUPS = ("day", "peer", "task", "model")
MAX_LINES = 10_000


class Usage:
    def __init__(self, pool: Pool, settings: Settings) -> None:
        self._pool = pool
        self._prices = model_prices(settings)
        self._currency = settings.currency

    async def GetUsage(self, request: pb.GetUsageRequest) -> pb.GetUsageResponse:
        if unknown := set(request.group_by) - set(GROUPS):
            raise InvalidArgument(
                f"Cannot group by {min(unknown)[:100]!r}; use {', '.join(GROUPS)}."
            )
        first, last = _day("first_day", request.first_day), _day("last_day", request.last_day)
        if first and last and first > last:
            raise InvalidArgument("first_day is after last_day; swap them.")
        resolved = await locate(self._pool, request.workspace_id, peers=[request.peer_id])
        total, *lines = await SQL.sums.rows(
            self._pool,
            workspace=resolved.workspace.key,
            peer=resolved.peer_if_named(request.peer_id),
            groups=list(request.group_by or GROUPS),
            first=first,
            last=last,
            limit=MAX_LINES + 1,
            models=list(self._prices),
            inputs=[price.input / PRICED_TOKENS for price in self._prices.values()],
            outputs=[price.output / PRICED_TOKENS for price in self._prices.values()],
            cached=[price.cached_input / PRICED_TOKENS for price in self._prices.values()],
        )
        allowance = await daily_budget(self._pool, resolved.workspace.key)
        return pb.GetUsageResponse(
            lines=map(_line, lines[:MAX_LINES]),
            total=_line(total),
            truncated=len(lines) > MAX_LINES,
            daily_token_budget=allowance.budget,
            tokens_today=allowance.spent,
            budget_spent=allowance.used_up,
            currency=self._currency,
            unpriced_models=total["unpriced"],
        )


async def reassign_usage(db: Executor, workspace: int, old: int, new: int = NOBODY) -> None:
    await SQL.reassign.run(db, workspace=workspace, old=old, new=new)


def _line(row: Row) -> pb.UsageLine:
    return pb.UsageLine(**{name: value for name, value in row.items() if name != "unpriced"})


def _day(field: str, text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise InvalidArgument(f"{field} is {text[:100]!r}; write it as YYYY-MM-DD.") from None
