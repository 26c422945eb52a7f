"""Records what an edit does to beliefs, so that it can be previewed, described and undone."""

from datetime import datetime

from peerage.v1.conclusions_pb2 import Edit
from peerage_deriver.edits import changes, inferences
from peerage_deriver.memory.support import drop_derivations, drop_unsupported
from peerage_deriver.memory.writer import belief_events, refresh_beliefs, request_reconciliation
from peerage_deriver.summaries.retractions import rewrite_summaries
from peerage_domain.errors import FailedPrecondition, NotFound
from peerage_domain.text.words import content_words, without_subject
from peerage_domain.validation import new_id
from peerage_store.ledgers.audit import Action
from peerage_store.ledgers.events import emit
from peerage_store.reads.beliefs import BeliefView, conclusion_from
from peerage_store.reads.catalog import ReadBounds, Workspace
from peerage_store.statements import Connection, Executor, Row, Statements

SQL = Statements(__package__, "journal")

MOST_LISTED = 500
# The columns of a belief that an edit sets. The rest are worked out from its derivations.
COLUMNS = (
    *("merged_into", "replaced_by", "replaced_at", "retracted_at"),
    *("pinned", "standing", "unpinned_standing"),
)


async def begin(tx: Connection, action: Action, head: Row) -> Row:
    return await SQL.begin.one(tx, public_id=new_id(), belief=head["id"], action=action)


async def record_assertions(tx: Connection, edit: Row, beliefs: list[Row]) -> None:
    await SQL.record_assertions.run(tx, edit=edit["id"], beliefs=[row["id"] for row in beliefs])


async def close(tx: Connection, workspace: Workspace, edit: Row) -> bool:
    """Ends the recording, emits events and rewrites summaries. Returns whether anything changed."""
    await SQL.stop.run(tx)
    rows = await SQL.close.rows(tx, edit=edit["id"], columns=COLUMNS)
    retired = [row["belief_id"] for row in rows if row["retired"]]
    revived = [row["belief_id"] for row in rows if row["revived"] and not row["made"]]
    for event, keys in ("conclusions.retired", retired), ("conclusions.added", revived):
        await _announce(tx, workspace, event, await changes.by_keys(tx, keys))
    await rewrite_summaries(tx, retired + revived)
    if not rows:
        await SQL.discard.run(tx, edit=edit["id"])
    return bool(rows)


async def find(db: Executor, workspace: Workspace, public_id: str) -> Row:
    if (edit := await SQL.find.row(db, workspace=workspace.key, public_id=public_id)) is None:
        raise NotFound("edit", public_id, "its conclusion may have been erased")
    return edit


async def latest(db: Executor, action: Action, head: Row) -> Row | None:
    return await SQL.latest.row(db, belief=head["id"], action=action)


async def undoable(db: Executor, belief: Row) -> dict[datetime, str]:
    """The ids of the edits to this belief that have not been undone, by when they were made."""
    return {at: public_id for public_id, at in await SQL.undoable.rows(db, belief=belief["id"])}


async def described(db: Executor, workspace: Workspace, edit: Row) -> Edit:
    named = await changes.by_key(db, edit["belief_id"])
    found = Edit(id=edit["public_id"], action=edit["action"], conclusion_id=named["public_id"])
    found.made_at.FromDatetime(edit["made_at"])
    found.undone = edit["undone"]
    listing = BeliefView(ReadBounds(workspace)).unfiltered()
    rows = await SQL.effects.rows(
        db, edit=edit["id"], belief=named["id"], listing=listing, limit=MOST_LISTED + 1
    )
    found.truncated = len(rows) > MOST_LISTED
    for row in rows[:MOST_LISTED]:
        getattr(found, row["effect"]).append(conclusion_from(row))
    if named["retracted_at"]:
        heirs = {row["replaced_by"] for row in rows}
        kept = (other for other in await changes.held_alike(db, named) if other["id"] not in heirs)
        found.still_held_by.extend(dict.fromkeys(other["observer_name"] for other in kept))
        found.still_on_card.extend(await _card_lines_like(db, named, rows))
    return found


async def _card_lines_like(db: Executor, named: Row, changed: list[Row]) -> list[str]:
    """A user's own card lines that share words with the belief. No edit changes those."""
    observers = list({row["observer_id"] for row in changed})
    lines = await SQL.own_card_lines.column(db, observed=named["observed_id"], observers=observers)
    words = content_words(without_subject(named["content"], named["observed_name"]))
    return [line for line in lines if words & content_words(line)]


async def undo(tx: Connection, workspace: Workspace, edit: Row) -> Edit:
    """Undoes an edit, and returns the effects. An undo is not recorded, and cannot be undone."""
    if later := await SQL.conflicting_edit.value(tx, edit=edit["id"]):
        raise FailedPrecondition(f"A later edit changed the same conclusion; undo {later} first.")
    made = await SQL.made.column(tx, edit=edit["id"])
    at_risk = await changes.by_keys(tx, [*made, *await inferences.inferred_from(tx, made)])
    own = await begin(tx, Action.UNDO, await changes.by_key(tx, edit["belief_id"]))
    await _put_back(tx, workspace, edit)
    left = {row["id"] for row in await changes.by_keys(tx, [row["id"] for row in at_risk])}
    gone = [row for row in at_risk if row["id"] not in left]
    await _announce(tx, workspace, "conclusions.retired", gone)
    await close(tx, workspace, own)
    found = await described(tx, workspace, own)
    await SQL.discard.run(tx, edit=own["id"])
    found.ClearField("id")
    found.lost.extend(conclusion_from(row) for row in gone if changes.is_current(row))
    return found


async def _put_back(tx: Connection, workspace: Workspace, edit: Row) -> None:
    rows = await SQL.put_back.rows(tx, edit=edit["id"])
    await _follow_later_changes(tx, edit, [row for row in rows if row["turned"]])
    # Deleting a correction hands its place to any note that has since said the same.
    await drop_unsupported(tx, await drop_derivations(tx, edit["derivations"]))
    await refresh_beliefs(tx, [row["conclusion_id"] for row in rows])
    revived = [row for row in rows if row["turned"] and not row["retracted_at"]]
    await request_reconciliation(tx, workspace, {row["conclusion_id"] for row in revived})


async def _follow_later_changes(tx: Connection, edit: Row, turned: list[Row]) -> None:
    """Inferences and retractions that came after the edit must still agree with their premises."""
    then, revived = edit["made_at"], {row["id"] for row in turned if not row["retracted_at"]}
    later = await SQL.retracted_since.column(tx, belief=edit["belief_id"], moment=then)
    rising = await inferences.restored_with(tx, list(revived)) & set(later)
    await changes.unretract(tx, list(rising))
    again = [row["id"] for row in turned if row["retracted_at"]]
    falling = await inferences.retracted_with(tx, [*again, *set(later) - rising])
    rows = await changes.by_keys(tx, list(falling))
    await changes.retract(tx, [r for r in rows if r["id"] in revived or r["learned_at"] > then])


async def _announce(tx: Connection, workspace: Workspace, event: str, beliefs: list[Row]) -> None:
    await emit(tx, workspace.key, belief_events(workspace, event, beliefs))
