"""Serves RestoreMemory, which imports conclusions, their links, cards and summaries."""

from collections.abc import Awaitable, Callable
from typing import Any

from peerage.v1 import transfer_pb2 as pb
from peerage_deriver.memory.writer import lock_memory, refresh_beliefs, request_reconciliation
from peerage_deriver.repeats.repair import repair_after_import, would_join_again
from peerage_deriver.restore.conclusions import find_beliefs, find_messages, restore_conclusion
from peerage_domain import exports
from peerage_domain.errors import InvalidArgument
from peerage_domain.exports import Outcome, outcome_of, required_moment
from peerage_models.tokens import count_tokens
from peerage_queue.kinds import WorkKind
from peerage_queue.store import Subject, request_work, skip_to
from peerage_runtime.offload import offload
from peerage_store.erasure.inputs import Inputs
from peerage_store.exports import restoring
from peerage_store.reads.catalog import ResolvedNames, locate
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "restore")

READINGS = (WorkKind.VERBATIM, WorkKind.DISTILL, WorkKind.SUMMARIZE)


class MemoryRestorer:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def RestoreMemory(self, request: pb.RestoreMemoryRequest) -> pb.RestoreMemoryResponse:
        size = request.ByteSize()
        entries = await offload(size, exports.checked_entries, request.entries, exports.MEMORY)
        names = await offload(size, exports.names_in, request.entries)
        response = pb.RestoreMemoryResponse()
        async with restoring(self._pool, request.workspace_id) as (tx, workspace):
            resolved = await locate(tx, workspace.name, **names)
            observed = await _observed_in(tx, resolved, entries)
            await lock_memory(tx, Inputs.of(resolved), observed)
            for at, (kind, given) in enumerate(entries):
                if kind == "conclusion":
                    outcome, awaits = await restore_conclusion(tx, resolved, given)
                    response.awaiting_premises.extend([at] if awaits else [])
                else:
                    outcome = await _RESTORERS[kind](tx, resolved, given)
                response.outcomes.append(outcome)
            await repair_after_import(tx, workspace.key, observed)
        return response


async def _observed_in(
    tx: Connection, resolved: ResolvedNames, entries: list[tuple[str, Any]]
) -> set[int]:
    ids = [given.id for kind, given in entries if kind in ("link", "unreconciled")]
    found = {belief["observed_id"] for belief in (await find_beliefs(tx, resolved, ids)).values()}
    return found | {
        resolved.peer(g.observed_id) for kind, g in entries if kind in ("conclusion", "card")
    }


async def _link(tx: Connection, resolved: ResolvedNames, given: pb.ExportedLink) -> Outcome:
    ids = [given.id, given.merged_into, given.replaced_by]
    found = await find_beliefs(tx, resolved, ids)
    belief, head, successor = map(found.get, ids)
    if not (belief and (head or successor)):
        return pb.RESTORE_OUTCOME_UNSUPPORTED
    if len({(row["observer_id"], row["observed_id"]) for row in found.values()}) > 1:
        raise InvalidArgument("Linked beliefs must have one observer and one observed peer.")
    if head and await would_join_again(tx, belief["id"], head["id"]):
        return pb.RESTORE_OUTCOME_ALREADY_THERE
    linked = await SQL.link.value(
        tx,
        belief=belief["id"],
        head=head and head["id"],
        successor=successor and successor["id"],
        replaced_at=successor and required_moment(given, "replaced_at"),
    )
    await refresh_beliefs(tx, [belief["conclusion_id"]])
    return outcome_of(linked)


async def _card(tx: Connection, resolved: ResolvedNames, given: pb.ExportedCard) -> Outcome:
    made = await SQL.card.value(
        tx,
        workspace=resolved.workspace.key,
        observer=resolved.peer(given.observer_id),
        observed=resolved.peer(given.observed_id),
        lines=list(given.lines),
        set_at=required_moment(given, "set_at"),
    )
    return outcome_of(made)


async def _summary(tx: Connection, resolved: ResolvedNames, given: pb.ExportedSummary) -> Outcome:
    where = {"session": resolved.session(given.session_id), "position": given.last_position}
    if not (last := await SQL.last_input.row(tx, **where, count=given.message_count)):
        return pb.RESTORE_OUTCOME_UNSUPPORTED
    made = await SQL.summary.value(
        tx,
        **where,
        workspace=resolved.workspace.key,
        long=given.long,
        structured=given.structured,
        last_message_id=last["public_id"],
        last_said_at=last["created_at"],
        content=given.content,
        token_count=count_tokens(given.content),
        model=given.model,
        witnesses=sorted(set(map(resolved.peer, given.witnesses))),
        created_at=required_moment(given, "created_at"),
    )
    return outcome_of(made)


async def _file_entries(
    tx: Connection, resolved: ResolvedNames, given: pb.ExportedFileEntries
) -> Outcome:
    if any(len(digest) != exports.DIGEST_BYTES for digest in given.digests):
        raise InvalidArgument(f"A digest must have {exports.DIGEST_BYTES} bytes.")
    if not (
        upload := (await find_messages(tx, resolved, [given.message_id])).get(given.message_id)
    ):
        return pb.RESTORE_OUTCOME_UNSUPPORTED
    digests = list(given.digests)
    return outcome_of(await SQL.file_entries.value(tx, message=upload["id"], digests=digests))


async def _unreconciled(
    tx: Connection, resolved: ResolvedNames, given: pb.ExportedUnreconciled
) -> Outcome:
    if not (belief := (await find_beliefs(tx, resolved, [given.id])).get(given.id)):
        return pb.RESTORE_OUTCOME_UNSUPPORTED
    await request_reconciliation(tx, resolved.workspace, [belief["conclusion_id"]])
    return pb.RESTORE_OUTCOME_RESTORED


async def _reading(tx: Connection, resolved: ResolvedNames, given: pb.ExportedReading) -> Outcome:
    """Only work that was unfinished at the export is asked for."""
    session, moved = resolved.session(given.session_id), False
    for cursor in given.cursors:
        if cursor.kind not in READINGS:
            raise InvalidArgument(f"A cursor's kind must be one of {', '.join(READINGS)}.")
        moved |= await skip_to(tx, WorkKind(cursor.kind), session, cursor.position)
        if cursor.unfinished:
            subject = Subject.of_session(resolved.workspace.key, session)
            await request_work(tx, [WorkKind(cursor.kind)], subject)
    return outcome_of(moved)


_RESTORERS: dict[str, Callable[[Connection, ResolvedNames, Any], Awaitable[Outcome]]] = {
    "link": _link,
    "card": _card,
    "summary": _summary,
    "file_entries": _file_entries,
    "unreconciled": _unreconciled,
    "reading": _reading,
}
