"""Stores drafts as conclusions, derivations and beliefs."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from peerage.v1.events_pb2 import Event
from peerage_deriver.memory.drafts import ConclusionDraft
from peerage_deriver.memory.retractions import without_retracted
from peerage_deriver.repeats.keys import repeat_key
from peerage_domain.memory import Level, Origin
from peerage_domain.validation import new_id
from peerage_queue.kinds import WorkKind
from peerage_queue.store import Subject, request_work
from peerage_runtime.offload import offload_each, out_of_turn
from peerage_store.erasure.inputs import Inputs
from peerage_store.ledgers.events import emit
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Connection, Row, Statements, array_text
from peerage_store.trace_context import current_trace_id

SQL = Statements(__package__, "writer")

INDEXING = [WorkKind.INDEX_CONCLUSIONS, WorkKind.EMBED_CONCLUSIONS]


async def lock_memory(tx: Connection, inputs: Inputs, observed: Iterable[int]) -> None:
    """Locks these peers' memory, and checks that no input was erased. Call it before any write."""
    await inputs.lock(tx)
    if peers := sorted(set(observed)):
        await SQL.lock_peers.run(tx, peers=peers)


async def remember(
    tx: Connection, workspace: Workspace, drafts: list[ConclusionDraft]
) -> list[tuple[ConclusionDraft, int]]:
    """Returns each draft that was kept, with its conclusion. Call it under `lock_memory`."""
    drafts = await without_retracted(tx, drafts)
    if not drafts:
        return []
    stored = list(zip(drafts, await _conclusions_for(tx, workspace, drafts), strict=True))
    await _add_derivations(tx, stored)
    added = await _add_beliefs(tx, workspace, stored)
    conclusions = [conclusion for _, conclusion in stored]
    if notes := [conclusion for draft, conclusion in stored if _is_note(draft)]:
        await SQL.hide_covered_excerpts.run(tx, conclusions=notes)
    # An excerpt is reconciled later, and only if no note covers it.
    worded = {c for draft, c in stored if draft.statement.origin is not Origin.VERBATIM}
    await request_reconciliation(tx, workspace, worded & {row["conclusion_id"] for row in added})
    await refresh_beliefs(tx, conclusions)
    await emit(tx, workspace.key, belief_events(workspace, "conclusions.added", added))
    return stored


async def request_reconciliation(
    tx: Connection, workspace: Workspace, conclusions: Collection[int]
) -> None:
    """Queues these conclusions to be compared with older ones. Call it under `lock_memory`."""
    if conclusions:
        for observed in await SQL.queue_for_reconciliation.column(
            tx, conclusions=list(conclusions)
        ):
            await request_work(tx, [WorkKind.RECONCILE], Subject.of_peer(workspace.key, observed))


async def count_ungrounded(tx: Connection, workspace: Workspace, count: int) -> None:
    if count:
        await SQL.count_ungrounded.run(tx, workspace=workspace.key, count=count)


async def refresh_beliefs(tx: Connection, conclusions: list[int]) -> None:
    """Recomputes the dates and counts of these conclusions' beliefs, and of their heads."""
    await SQL.refresh.run(tx, conclusions=conclusions)


def belief_events(workspace: Workspace, kind: str, beliefs: list[Row]) -> list[Event]:
    by_pair: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
    for belief in beliefs:
        by_pair[belief["observer_name"], belief["observed_name"]].append(belief)
    events = []
    for (observer, observed), rows in by_pair.items():
        for name, some in ((kind, rows), ("card.changed", [r for r in rows if r["standing"]])):
            if some:
                event = Event(type=name, workspace_id=workspace.name, observer_id=observer)
                event.observed_id = observed
                event.ids.extend(row["public_id"] for row in some)
                events.append(event)
    return events


async def _conclusions_for(
    tx: Connection, workspace: Workspace, drafts: list[ConclusionDraft]
) -> list[int]:
    """An exact repeat joins the conclusion that is held already; the rest are created."""
    size = sum(len(draft.statement.content) for draft in drafts)
    with out_of_turn():
        identities = await offload_each(size, map(_identity, drafts))
    held = await SQL.repeatable.rows(
        tx, observed=[i[0] for i in identities], keys=[i[1] for i in identities]
    )
    known = {(*tuple(row)[1:-2], *map(tuple, tuple(row)[-2:])): row["id"] for row in held}
    fresh: dict[tuple[object, ...], ConclusionDraft] = {}
    for identity, draft in zip(identities, drafts, strict=True):
        if identity not in known:
            fresh.setdefault(identity, draft)
    if fresh:
        known.update(zip(fresh, await _create(tx, workspace, fresh), strict=True))
    return [known[identity] for identity in identities]


def _identity(draft: ConclusionDraft) -> tuple[object, ...]:
    """What exact repeats share. Labels count too, or they would outlive their erased messages."""
    s, observed = draft.statement, draft.observed
    from_document = any(span.turn.from_document for span in draft.spans if not span.borrowed)
    wording = observed, repeat_key(s.content), s.level, s.origin, s.event_date, s.expires_at
    return *wording, s.attribute, s.project, s.ending, from_document, s.entities, s.cues


async def _create(
    tx: Connection, workspace: Workspace, fresh: dict[tuple[object, ...], ConclusionDraft]
) -> list[int]:
    drafts = list(fresh.values())
    statements = [draft.statement for draft in drafts]
    ids = await SQL.create_conclusions.column(
        tx,
        workspace=workspace.key,
        trace=current_trace_id(),
        observed=[draft.observed for draft in drafts],
        contents=[s.content for s in statements],
        keys=[identity[1] for identity in fresh],
        levels=[s.level for s in statements],
        kinds=[s.kind for s in statements],
        origins=[s.origin for s in statements],
        models=[s.model for s in statements],
        confidences=[s.confidence for s in statements],
        event_dates=[s.event_date for s in statements],
        expiries=[s.expires_at for s in statements],
        attributes=[s.attribute for s in statements],
        projects=[s.project for s in statements],
        endings=[s.ending for s in statements],
        # An array of arrays must be rectangular, so each list travels as lines.
        entities=["\n".join(s.entities) for s in statements],
        cues=["\n".join(s.cues) for s in statements],
    )
    for observed in sorted({draft.observed for draft in drafts}):
        await request_work(tx, INDEXING, Subject.of_peer(workspace.key, observed))
    return ids


async def _add_derivations(tx: Connection, stored: list[tuple[ConclusionDraft, int]]) -> None:
    supports = [
        (number, *support)
        for number, (draft, _) in enumerate(stored, start=1)
        for support in (
            *((span.turn.key, span.start, span.end, span.borrowed, None) for span in draft.spans),
            *((None, None, None, False, premise) for premise in draft.premises),
            *((None, None, None, True, lender) for lender in draft.lenders),
        )
    ]
    names = "numbers", "messages", "starts", "ends", "borrowed", "premises"
    await SQL.add_derivations.run(
        tx,
        conclusions=[conclusion for _, conclusion in stored],
        audiences=[array_text(draft.audience) for draft, _ in stored],
        sessions=[array_text(draft.sessions) for draft, _ in stored],
        times=[draft.said_at for draft, _ in stored],
        tellings=[_last_source(draft) for draft, _ in stored],
        premise_sets=[array_text(sorted(draft.premises)) for draft, _ in stored],
        **{name: [support[at] for support in supports] for at, name in enumerate(names)},
    )


async def _add_beliefs(
    tx: Connection, workspace: Workspace, stored: list[tuple[ConclusionDraft, int]]
) -> list[Row]:
    held = {(conclusion, observer): f for f, conclusion in stored for observer in f.audience}
    return await SQL.add_beliefs.rows(
        tx,
        workspace=workspace.key,
        public_ids=[new_id() for _ in held],
        conclusions=[conclusion for conclusion, _ in held],
        observers=[observer for _, observer in held],
        observed=[draft.observed for draft in held.values()],
        importances=[draft.statement.importance for draft in held.values()],
        verbatim=[draft.statement.origin is Origin.VERBATIM for draft in held.values()],
        times=[draft.said_at for draft in held.values()],
        sessions=[f.sessions[0] if len(f.sessions) == 1 else None for f in held.values()],
    )


def _is_note(draft: ConclusionDraft) -> bool:
    return draft.statement.origin is Origin.MODEL and draft.statement.level is Level.EXPLICIT


def _last_source(draft: ConclusionDraft) -> int | None:
    """The `telling` column: its last message, or its last premise negated, or else None."""
    if own := [span.turn.key for span in draft.spans if not span.borrowed]:
        return max(own)
    return -max(draft.premises) if draft.premises else None
