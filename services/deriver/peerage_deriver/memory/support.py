"""Deletes the conclusions that have no derivation left, and all that was derived from them."""

from datetime import timedelta

from peerage_deriver.memory.links import Links, relink
from peerage_deriver.memory.writer import refresh_beliefs
from peerage_queue.kinds import WorkKind
from peerage_queue.store import Subject, request_work
from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "support")

# The delay lets a series of erasures, as under retention, share one new extraction.
REREAD_DELAY = timedelta(minutes=5)


async def drop_unsupported(tx: Connection, weakened: list[int]) -> int:
    """Takes conclusions that just lost derivations or observers. Returns how many it deleted."""
    died = 0
    while weakened:
        await lock_observed(tx, weakened)
        lost = await SQL.unsupported_beliefs.rows(tx, conclusions=weakened)
        relinked = await _drop_beliefs(tx, lost) if lost else []
        dead = await SQL.drop_conclusions.column(tx, conclusions=weakened)
        died += len(dead)
        await refresh_beliefs(tx, [*weakened, *relinked])
        resting = await SQL.resting_on.column(tx, premises=dead)
        weakened = await drop_derivations(tx, resting)
        weakened += await SQL.withdraw_premises.column(
            tx,
            premises=[row["conclusion_id"] for row in lost],
            observers=[row["observer_id"] for row in lost],
        )
    return died


async def drop_derivations(tx: Connection, derivations: list[int]) -> list[int]:
    """Returns their conclusions. Messages that still exist are queued to be extracted again."""
    if not derivations:
        return []
    for workspace, session in await SQL.read_again.rows(tx, derivations=derivations):
        subject = Subject.of_session(workspace, session)
        await request_work(tx, [WorkKind.DISTILL], subject, delay=REREAD_DELAY)
    return await SQL.drop_derivations.column(tx, derivations=derivations)


async def lock_observed(tx: Connection, conclusions: list[int]) -> None:
    await SQL.lock_observed.run(tx, conclusions=conclusions)


async def _drop_beliefs(tx: Connection, lost: list[Row]) -> list[int]:
    """Returns the conclusions whose beliefs were linked to the lost ones."""
    ids, heads = [row["id"] for row in lost], [row["merged_into"] for row in lost]
    linked = await SQL.linked.rows(tx, lost=ids, heads=heads)
    updated = relink(map(_links_of, lost), [_links_of(row) for row in linked])
    await SQL.relink.run(
        tx,
        ids=[links.belief for links in updated],
        heads=[links.merged_into for links in updated],
        successors=[links.replaced_by for links in updated],
        times=[links.replaced_at for links in updated],
    )
    await SQL.drop_beliefs.run(tx, lost=ids)
    return [row["conclusion_id"] for row in linked]


def _links_of(row: Row) -> Links:
    return Links(
        row["id"], row["verbatim"], row["merged_into"], row["replaced_by"], row["replaced_at"]
    )
