"""Merges beliefs such as "I keep bees." and "i keep bees" into one.

Each wording stays a conclusion with its own sources, and only the beliefs are linked. So a wording
is erased with its message, and is never shown to a reader who may see only the other.
"""

from collections.abc import Collection

from peerage_deriver.memory.writer import refresh_beliefs
from peerage_store.statements import Connection, Statements

SQL = Statements(__package__, "variants")


async def link_variants(tx: Connection, conclusions: Collection[int]) -> None:
    """Call it under `lock_memory`, after `remember`."""
    if conclusions and (linked := await SQL.link.column(tx, conclusions=list(conclusions))):
        await refresh_beliefs(tx, linked)
