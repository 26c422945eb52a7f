"""What each kind of edit does to beliefs. Call these functions under `lock_memory`."""

from datetime import UTC, datetime

from peerage.v1.conclusions_pb2 import Kind
from peerage_deriver.cards.slots import request_slots
from peerage_deriver.conclusions.assertions import store_assertions
from peerage_deriver.edits import inferences
from peerage_deriver.edits.correction import correction_drafts
from peerage_deriver.memory.writer import refresh_beliefs
from peerage_domain.errors import FailedPrecondition
from peerage_domain.memory import Importance, Origin
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Connection, Executor, Row, Statements

SQL = Statements(__package__, "changes")


async def head_of(db: Executor, belief: Row) -> Row:
    """The belief that this one was merged into, or else itself."""
    return await by_key(db, belief["merged_into"] or belief["id"])


async def by_key(db: Executor, key: int) -> Row:
    return await SQL.by_keys.one(db, beliefs=[key])


async def by_keys(db: Executor, keys: list[int]) -> list[Row]:
    return await SQL.by_keys.rows(db, beliefs=keys) if keys else []


def is_current(belief: Row) -> bool:
    return not (belief["merged_into"] or belief["replaced_by"] or belief["retracted_at"])


async def held_alike(db: Executor, head: Row) -> list[Row]:
    """The other current beliefs, of any observer, that say the same as this one."""
    return list(filter(is_current, await SQL.alike.rows(db, belief=head["id"])))


async def correct(
    tx: Connection, workspace: Workspace, wrong: list[Row], content: str, kind: Kind.ValueType
) -> list[Row]:
    """Returns the belief that takes the place of each."""
    if successor := wrong[0]["replaced_by_public_id"]:
        raise FailedPrecondition(f"The conclusion was replaced; correct {successor} instead.")
    drafts = await correction_drafts(tx, workspace, wrong, content, kind)
    await retract(tx, wrong)
    right = await store_assertions(tx, workspace, drafts)
    for old, new in zip(wrong, right, strict=True):
        heir = await head_of(tx, new)
        await SQL.set_successor.run(tx, belief=old["id"], successor=heir["id"])
        await _transfer_pin(tx, old, heir)
    await request_slots(tx, workspace, drafts)
    return right


async def pin(tx: Connection, heads: list[Row], *, pinned: bool, in_every_context: bool) -> None:
    if pinned and (heads[0]["retracted_at"] or heads[0]["replaced_by"]):
        raise FailedPrecondition("The conclusion is retracted or replaced; restore it first.")
    importance = Importance.VITAL if in_every_context else None
    for head in heads:
        await SQL.pin.run(tx, belief=head["id"], pinned=pinned, importance=importance)


async def retract(tx: Connection, heads: list[Row]) -> None:
    if keys := [head["id"] for head in heads]:
        await SQL.retract.run(tx, heads=[*keys, *await inferences.retracted_with(tx, keys)])


async def unretract(tx: Connection, heads: list[int]) -> None:
    await SQL.unretract.run(tx, heads=heads)


async def restore(tx: Connection, belief: Row) -> list[Row]:
    """Returns the beliefs that it changed. A retraction is undone for every observer it reached."""
    if not belief["retracted_at"]:
        await _restore_and_pin(tx, belief)
        return [belief]
    head = await head_of(tx, belief)
    alike = await SQL.alike.rows(tx, belief=head["id"])
    heads = [head, *(other for other in alike if other["retracted_at"] == head["retracted_at"])]
    for each in heads:
        await _undo_correction(tx, each)
    keys = [each["id"] for each in heads]
    await unretract(tx, [*keys, *await inferences.restored_with(tx, keys)])
    for each in await by_keys(tx, keys):
        await _restore_and_pin(tx, each)
    return heads


async def _undo_correction(tx: Connection, old: Row) -> None:
    """Retracts the correction that replaced `old`, or the latest in a chain of corrections."""
    latest = old
    while latest["retracted_at"] and latest["replaced_by"]:
        heir = await by_key(tx, latest["replaced_by"])
        if heir["origin"] != Origin.USER or heir["learned_at"] != latest["replaced_at"]:
            break
        latest = heir
    # If something said since has replaced that wording, the old one is simply outdated.
    if latest is not old and not latest["replaced_by"]:
        await retract(tx, [latest])
        await SQL.unlink.run(tx, belief=old["id"])
        await _transfer_pin(tx, latest, old)


async def _restore_and_pin(tx: Connection, belief: Row) -> None:
    """Undoes a merge, a replacement or an expiry, and pins it so that it does not recur."""
    if not (belief["merged_into"] or belief["replaced_by"] or _has_expired(belief)):
        return
    followers = [belief["id"], *await inferences.inferred_from(tx, [belief["id"]])]
    head = await head_of(tx, belief)
    await SQL.unlink_followers.run(tx, heads=followers, successor=belief["replaced_by"])
    await SQL.unlink.run(tx, belief=belief["id"])
    await SQL.pin.run(tx, belief=belief["id"], pinned=True, importance=_pinned_importance(belief))
    await refresh_beliefs(tx, [belief["conclusion_id"], head["conclusion_id"]])


async def _transfer_pin(tx: Connection, old: Row, heir: Row) -> None:
    if old["pinned"]:
        await SQL.pin.run(tx, belief=heir["id"], pinned=True, importance=_pinned_importance(old))


def _pinned_importance(belief: Row) -> int | None:
    return None if belief["unpinned_standing"] is None else int(belief["standing"])


def _has_expired(belief: Row) -> bool:
    expiry = belief["expires_at"]
    return bool(expiry and expiry <= datetime.now(UTC) and not belief["pinned"])
