"""Reads an unfinished erasure and updates its receipt, for the services that purge their data."""

from dataclasses import dataclass

from peerage_store.statements import Executor, Statements

SQL = Statements(__package__, "record")


@dataclass(frozen=True, slots=True)
class Erasure:
    key: int
    id: str
    workspace: int
    target_kind: str
    target: int
    # The peers that were merged into a target peer. Index points may still name them.
    aliases: list[int]


async def pending_erasure(db: Executor, key: int) -> Erasure | None:
    row = await SQL.open.row(db, erasure=key)
    return Erasure(*row) if row else None


async def add_to_receipt(
    db: Executor, erasure: Erasure, *, conclusions: int = 0, summaries: int = 0
) -> None:
    await SQL.add_to_receipt.run(
        db, erasure=erasure.key, conclusions=conclusions, summaries=summaries
    )
