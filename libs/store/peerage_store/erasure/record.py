"""Reads an unfinished erasure, for the services that purge their data."""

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
