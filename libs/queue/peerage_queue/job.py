"""One worker's lease on one row of work, as a step sees it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar
from uuid import UUID

from peerage_queue import policy
from peerage_queue.bisection import Bisection
from peerage_queue.item_filter import ItemFilter
from peerage_queue.kinds import WorkKind
from peerage_queue.set_aside import items_to_skip
from peerage_store.statements import Connection, Executor, Statements
from peerage_store.trace_context import note_causes

SQL = Statements(__package__, "job")

_T = TypeVar("_T")


class LeaseLost(Exception):
    """Another worker has the work now, or it was reset. This worker's result must not commit."""


class TrialPassed(Exception):
    """A bisection trial reached its commit without failing. Its result must be rolled back."""


@dataclass(frozen=True, slots=True)
class Job:
    kind: WorkKind
    subject: int
    workspace: int
    cursor: int
    revision: int
    attempts: int
    stale_runs: int
    halvings: int
    lease: UUID
    traces: list[str]
    opened_at: datetime
    claimed_at: datetime
    # The worker before this one let its lease run out.
    abandoned: bool
    bisection: Bisection | None
    item_filter: ItemFilter

    @property
    def is_trial(self) -> bool:
        """In a trial, a step must change nothing outside the transaction that calls `advance`."""
        return self.bisection is not None

    @property
    def identity(self) -> dict[str, object]:
        return {"kind": self.kind, "subject": self.subject, "lease": self.lease}

    def limit_batch(self, batch: list[_T]) -> list[_T]:
        """Returns the whole batch, or only its start if larger batches have kept failing."""
        return batch[: max(1, len(batch) >> self.halvings)]

    async def advance(self, tx: Connection, cursor: int) -> None:
        """Moves the cursor. It locks the row, so call it last in the result's transaction."""
        if self.is_trial:
            raise TrialPassed
        if not await SQL.advance.value(tx, **self.identity, cursor=cursor):
            raise LeaseLost

    async def link_later_traces(self, db: Executor) -> None:
        """Links the traces of writes that came after the claim. Call it after reading inputs."""
        if self.traces:
            note_causes(await SQL.traces.value(db, kind=self.kind, subject=self.subject) or [])

    async def renew(self, db: Executor, lease: timedelta) -> None:
        await SQL.renew.run(db, **self.identity, period=lease)


async def claim(db: Executor, kind: WorkKind, subject: int, lease: timedelta) -> Job | None:
    """Leases a row. Returns None if the work is not due, or if another worker has it."""
    counts = kind in policy.SHARED_WHILE_RUNNING
    row = await SQL.claim.row(db, kind=kind, subject=subject, period=lease, counts=counts)
    if row is None:
        return None
    fields = dict(row)
    stored, has_set_aside = fields.pop("search"), fields.pop("has_set_aside")
    bisection = Bisection.from_json(stored) if stored else None
    passed = await items_to_skip(db, row["workspace"], kind) if has_set_aside else []
    item_filter = ItemFilter(
        frozenset(passed), frozenset(bisection.on_trial) if bisection else None
    )
    return Job(kind, subject, **fields, bisection=bisection, item_filter=item_filter)
