"""Records what an edit does to beliefs. A preview, a notice and an undo all read that record."""

from datetime import datetime

from peerage.v1.conclusions_pb2 import Edit
from peerage_deriver.edits import changes, inferences
from peerage_deriver.memory.support import drop_derivations, settle
from peerage_deriver.memory.writer import belief_events, refresh_beliefs
from peerage_deriver.summaries.withdrawn import rewrite_summaries
from peerage_domain.errors import FailedPrecondition, NotFound
from peerage_domain.validation import new_id
from peerage_store.audit import Action
from peerage_store.beliefs import BeliefView, conclusion_from
from peerage_store.catalog import Reach, Workspace
from peerage_store.events import emit
from peerage_store.statements import Connection, Executor, Row, Statements

SQL = Statements("peerage_deriver", "journal")

MOST_LISTED = 500
# The columns of a belief that an edit sets. The rest are worked out from its derivations.
COLUMNS = (
    *("merged_into", "replaced_by", "replaced_at", "retracted_at"),
    *("pinned", "standing", "unpinned_standing"),
)


async def begin(tx: Connection, action: Action, head: Row) -> Row:
    return await SQL.begin.one(tx, public_id=new_id(), belief=head["id"], action=action)


async def start_trial(tx: Connection) -> None:
    await SQL.start_trial.run(tx)


async def drop_trial(tx: Connection) -> None:
    await SQL.drop_trial.run(tx)


async def note_assertions(tx: Connection, edit: Row, beliefs: list[Row]) -> None:
    await SQL.note_assertions.run(tx, edit=edit["id"], beliefs=[row["id"] for row in beliefs])


async def close(tx: Connection, workspace: Workspace, edit: Row) -> bool:
    """Passes the change on to events and summaries. False, and no record, if nothing changed."""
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
    """The ids of the edits that changed it and still stand, by when they were made."""
    return {at: public_id for public_id, at in await SQL.undoable.rows(db, belief=belief["id"])}


async def described(db: Executor, workspace: Workspace, edit: Row) -> Edit:
    named = await changes.by_key(db, edit["belief_id"])
    found = Edit(id=edit["public_id"], action=edit["action"], conclusion_id=named["public_id"])
    found.made_at.FromDatetime(edit["made_at"])
    found.undone = edit["undone"]
    listing = BeliefView(Reach(workspace)).unfiltered()
    rows = await SQL.effects.rows(
        db, edit=edit["id"], belief=named["id"], listing=listing, limit=MOST_LISTED + 1
    )
    found.truncated = len(rows) > MOST_LISTED
    for row in rows[:MOST_LISTED]:
        getattr(found, row["effect"]).append(conclusion_from(row))
    if named["retracted_at"]:
        others = await changes.held_alike(db, named)
        kept = (other for other in others if other["id"] != named["replaced_by"])
        found.still_held_by.extend(dict.fromkeys(other["observer_name"] for other in kept))
    return found


async def undo(tx: Connection, workspace: Workspace, edit: Row) -> Edit:
    """Returns what the undoing did. That is not kept, and cannot itself be undone."""
    if later := await SQL.in_the_way.value(tx, edit=edit["id"]):
        raise FailedPrecondition(f"A later edit changed the same conclusion; undo {later} first.")
    made = await SQL.made.column(tx, edit=edit["id"])
    at_risk = await changes.by_keys(tx, [*made, *await inferences.inferred_from(tx, made)])
    own = await begin(tx, Action.UNDO, await changes.by_key(tx, edit["belief_id"]))
    await _put_back(tx, edit)
    left = {row["id"] for row in await changes.by_keys(tx, [row["id"] for row in at_risk])}
    gone = [row for row in at_risk if row["id"] not in left]
    await _announce(tx, workspace, "conclusions.retired", gone)
    await close(tx, workspace, own)
    found = await described(tx, workspace, own)
    await SQL.discard.run(tx, edit=own["id"])
    found.ClearField("id")
    found.lost.extend(conclusion_from(row) for row in gone if changes.is_current(row))
    return found


async def _put_back(tx: Connection, edit: Row) -> None:
    rows = await SQL.put_back.rows(tx, edit=edit["id"])
    # What has been inferred from a restored belief since goes with it again.
    again = [row["id"] for row in rows if row["turned"] and row["retracted_at"]]
    falling = await changes.by_keys(tx, list(await inferences.falling_with(tx, again)))
    await changes.retract(tx, [row for row in falling if row["learned_at"] > edit["made_at"]])
    await settle(tx, await drop_derivations(tx, edit["derivations"]))
    await refresh_beliefs(tx, [row["conclusion_id"] for row in rows])


async def _announce(tx: Connection, workspace: Workspace, event: str, beliefs: list[Row]) -> None:
    await emit(tx, workspace.key, belief_events(workspace, event, beliefs))
