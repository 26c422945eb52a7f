"""Pages through any statement whose rows have a unique, ordered integer column."""

import hashlib
import re

from peerage.v1.paging_pb2 import PageInfo, PageRequest
from peerage_domain.errors import InvalidArgument
from peerage_domain.validation import bounded
from peerage_store.statements import Clause, Executor, Row, Statements

SQL = Statements(__package__, "pages")

_TOKEN = re.compile(r"([0-9a-f]{1,15})\.([0-9a-f]{12})")


async def page_of(
    db: Executor, listing: Clause, page: PageRequest, *, key: str = "id", newest_first: bool = False
) -> tuple[list[Row], PageInfo]:
    size = bounded("page.size", page.size, default=50, most=1000)
    if page.skip < 0:
        raise InvalidArgument("page.skip cannot be negative.")
    descending = newest_first != page.reverse
    checksum = _checksum(listing, descending)
    rows = await SQL.page.rows(
        db,
        listing=listing,
        after=_after(page.token, checksum, f"{key} {'<' if descending else '>'} $page_after"),
        order=Clause(f"{key} DESC" if descending else key),
        page_size=size + 1,
        page_skip=page.skip,
    )
    more = len(rows) > size
    info = PageInfo(next_token=f"{rows[size - 1][key]:x}.{checksum}" if more else "")
    if page.count_total:
        whole = not (more or page.token or page.skip)
        info.total = len(rows) if whole else await SQL.count.value(db, listing=listing)
    return rows[:size], info


async def page_in_order(
    db: Executor, listing: Clause, page: PageRequest, order: Clause
) -> tuple[list[Row], PageInfo]:
    """Pages in an order that no single column gives. Tokens are offsets, so rows may shift."""
    numbered = SQL.numbered.clause(listing=listing, order=order)
    # The order is among the values, so that a token of one order is refused by another.
    checked = Clause(numbered.sql, numbered.values | {"page_order": order.sql})
    return await page_of(db, checked, page, key="page_number")


def _checksum(listing: Clause, descending: bool) -> str:
    """Ties a token to the arguments of the list that it came from."""
    # A purge that starts between two pages changes the SQL but not the values.
    arguments = repr((sorted(listing.values.items()), descending))
    return hashlib.blake2b(arguments.encode(), digest_size=6).hexdigest()


def _after(token: str, checksum: str, condition: str) -> Clause:
    if not token:
        return Clause()
    parts = _TOKEN.fullmatch(token)
    if not parts or parts[2] != checksum:
        raise InvalidArgument("page.token is not from this list; repeat the request that gave it.")
    return Clause(condition, {"page_after": int(parts[1], 16)})
