"""Records the model tokens that each workspace uses, and reads its daily budget."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import timedelta

from peerage_store.statements import Executor, Statements

SQL = Statements(__package__, "usage")

NOBODY = 0


@dataclass(frozen=True, slots=True)
class DailyBudget:
    """Today's spending in one workspace. A budget of 0 sets no bound."""

    budget: int = 0
    spent: int = 0
    renews_in: timedelta = timedelta(0)

    @property
    def used_up(self) -> bool:
        return 0 < self.budget <= self.spent


@dataclass(frozen=True, slots=True)
class Spending:
    """An addition to the ledger. The fields mean what they do in the API's UsageLine."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    thinking_tokens: int = 0
    estimated_calls: int = 0
    abandoned_calls: int = 0
    abandoned_tokens: int = 0


async def daily_budget(db: Executor, workspace: int) -> DailyBudget:
    row = await SQL.daily_budget.row(db, workspace=workspace)
    return DailyBudget(*row) if row else DailyBudget()


async def record_spending(
    db: Executor,
    workspace: int,
    weights: Mapping[int, int],
    task: str,
    model: str,
    spending: Spending,
) -> None:
    """Splits the spending among peers by weight. The largest share takes any remainder."""
    weights = {peer: weight for peer, weight in weights.items() if weight > 0} or {NOBODY: 1}
    peers, whole = sorted(weights, key=lambda peer: -weights[peer]), sum(weights.values())

    def divided(amount: int) -> list[int]:
        others = [amount * weights[peer] // whole for peer in peers[1:]]
        return [amount - sum(others), *others]

    shares = {name: divided(amount) for name, amount in asdict(spending).items()}
    await SQL.record.run(db, workspace=workspace, task=task, model=model, peers=peers, **shares)
