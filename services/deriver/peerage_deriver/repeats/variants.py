"""Holds "I keep bees." and "i keep bees" as one belief.

Each wording is a conclusion with its own sources, and the beliefs are only linked. So a wording
goes with its message, and is never shown to a reader who may see only the other.
"""

from collections.abc import Collection

from peerage_deriver.memory.writer import refresh_beliefs
from peerage_store.statements import Connection, Statements

SQL = Statements(__package__, "variants")


async def link_variants(tx: Connection, conclusions: Collection[int]) -> None:
    """Call it under `lock_memory`, after `remember`."""
    if conclusions and (linked := await SQL.link.column(tx, conclusions=list(conclusions))):
        await refresh_beliefs(tx, linked)
