"""The ledger of model tokens, and the daily budget that is drawn from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from peerage_store.statements import Executor, Statements

SQL = Statements("peerage_store", "usage")

NOBODY = 0


@dataclass(frozen=True, slots=True)
class Allowance:
    """Today's spending in one workspace. A budget of 0 sets no bound."""

    budget: int = 0
    spent: int = 0
    renews_in: timedelta = timedelta(0)

    @property
    def used_up(self) -> bool:
        return 0 < self.budget <= self.spent


@dataclass(frozen=True, slots=True)
class Spending:
    """One model call."""

    task: str
    model: str
    input_tokens: int
    output_tokens: int


async def allowance_of(db: Executor, workspace: int) -> Allowance:
    row = await SQL.allowance.row(db, workspace=workspace)
    return Allowance(*row) if row else Allowance()


async def record_spending(
    db: Executor, workspace: int, weights: Mapping[int, int], spending: Spending
) -> None:
    """Divides it among peers by weight. The heaviest takes the call and what rounding leaves."""
    weights = {peer: weight for peer, weight in weights.items() if weight > 0} or {NOBODY: 1}
    peers, whole = sorted(weights, key=lambda peer: -weights[peer]), sum(weights.values())

    def divided(amount: int) -> list[int]:
        others = [amount * weights[peer] // whole for peer in peers[1:]]
        return [amount - sum(others), *others]

    await SQL.record.run(
        db,
        workspace=workspace,
        task=spending.task,
        model=spending.model,
        peers=peers,
        calls=divided(1),
        inputs=divided(spending.input_tokens),
        outputs=divided(spending.output_tokens),
    )


async def reassign_usage(db: Executor, workspace: int, old: int, new: int = NOBODY) -> None:
    await SQL.reassign.run(db, workspace=workspace, old=old, new=new)
