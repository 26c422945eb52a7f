"""Splits the conclusions in which version 0.1.0 wrongly joined different wordings.

An excerpt's spans still show what each message said, so it can be split. A note or an assertion has
no such record, and only gets a new key.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from peerage_deriver.memory.drafts import ConclusionDraft, ConclusionStatement
from peerage_deriver.memory.support import drop_unsupported
from peerage_deriver.memory.writer import lock_memory, refresh_beliefs, remember
from peerage_deriver.repeats.keys import key_in_0_1_0, repeat_key
from peerage_deriver.repeats.variants import link_variants
from peerage_deriver.sessions.snapshot import SessionSnapshot
from peerage_deriver.sessions.turns import Span
from peerage_domain.memory import Importance, Kind, Level, Origin
from peerage_domain.text.variants import variant_key
from peerage_queue.job import Job
from peerage_queue.kinds import Waiting, WorkKind
from peerage_queue.outcomes import Done, Outcome, Parked, more_if
from peerage_queue.store import Subject, request_work
from peerage_store import upgrade
from peerage_store.database import transaction
from peerage_store.erasure.inputs import Inputs
from peerage_store.erasure.lock import Outdated
from peerage_store.reads.catalog import Workspace, workspace_by_key
from peerage_store.statements import Connection, Executor, Pool, Row, Statements

SQL = Statements(__package__, "repair")

BATCH = 200
CHECK_SECONDS = 10
# An export's links and inferences follow its conclusions, and the repair has to see them.
IMPORT_QUIET = timedelta(seconds=3)


@dataclass(frozen=True, slots=True)
class _Part:
    """An observer's belief in a wording that was split off."""

    belief: Row
    is_new: bool
    is_variant: bool


async def request_repairs(pool: Pool) -> None:
    if await upgrade.is_finished(pool):
        for workspace, peer in await SQL.peers_to_repair.rows(pool):
            await request_work(pool, [WorkKind.REPAIR_REPEATS], Subject.of_peer(workspace, peer))


async def repair_after_import(db: Executor, workspace: int, peers: Iterable[int]) -> None:
    for peer in sorted(peers):
        if await SQL.unrepaired.rows(db, observed=peer, limit=1):
            subject = Subject.of_peer(workspace, peer)
            await request_work(
                db, [WorkKind.REPAIR_REPEATS], subject, delay=IMPORT_QUIET, postpone=True
            )


async def repair_repeats(pool: Pool, job: Job) -> Outcome:
    if not await upgrade.is_finished(pool):
        return Parked(Waiting.SCHEDULE, timedelta(seconds=CHECK_SECONDS))
    if (workspace := await workspace_by_key(pool, job.workspace)) is None:
        return Done()
    inputs = Inputs(workspace, peers={job.subject})
    async with transaction(pool) as tx:
        await lock_memory(tx, inputs, [job.subject])
        batch = await SQL.unrepaired.rows(tx, observed=job.subject, limit=BATCH)
        ids = [conclusion["id"] for conclusion in batch]
        await _unlink_false_repeats(tx, ids)
        strays = await _strays(tx, batch)
        split = []
        for conclusion in batch:
            if found := strays.get(conclusion["id"]):
                split += await _split(tx, inputs.workspace, conclusion, found)
        await SQL.set_keys.run(tx, ids=ids, keys=[repeat_key(c["content"]) for c in batch])
        await link_variants(tx, ids + split)
    return more_if(len(batch) == BATCH)


async def would_join_again(db: Executor, belief: int, head: int) -> bool:
    """Whether an export's link would undo a repair, as when the export is imported twice."""
    pairs = await SQL.wordings_to_join.rows(db, belief=belief, head=head)
    if not any(_is_false_repeat(*pair) for pair in pairs):
        return False
    return not await SQL.is_cited.value(db, belief=belief, head=head)


def _is_false_repeat(one: str, other: str) -> bool:
    return key_in_0_1_0(one) == key_in_0_1_0(other) and variant_key(one) != variant_key(other)


async def _unlink_false_repeats(tx: Connection, conclusions: list[int]) -> None:
    """Merging two peers linked their beliefs by the old key too."""
    merged = await SQL.merged.rows(tx, conclusions=conclusions)
    wrong = [row for row in merged if _is_false_repeat(row["content"], row["head_content"])]
    if wrong:
        await SQL.unmerge.run(tx, beliefs=[row["id"] for row in wrong])
        await refresh_beliefs(tx, [row["head_conclusion"] for row in wrong])


async def _strays(tx: Connection, batch: list[Row]) -> dict[int, list[Row]]:
    """For each conclusion, the derivations whose messages said it in other words."""
    keys = {c["id"]: key_in_0_1_0(c["content"]) for c in batch if c["origin"] == Origin.VERBATIM}
    strays = defaultdict(list)
    for row in await SQL.other_wordings.rows(tx, conclusions=list(keys)):
        if key_in_0_1_0(row["wording"]) == keys[row["conclusion_id"]]:
            strays[row["conclusion_id"]].append(row)
    return strays


async def _split(tx: Connection, workspace: Workspace, old: Row, strays: list[Row]) -> list[int]:
    """Moves the strays to their own conclusions and returns those. An emptied one is deleted."""
    await SQL.drop_derivations.run(tx, derivations=[stray["id"] for stray in strays])
    holders = await SQL.holders.rows(tx, conclusion=old["id"])
    newest = await SQL.newest_belief.value(tx, observed=old["observed_id"])
    stored = await remember(tx, workspace, [await _draft(tx, old, stray) for stray in strays])
    parts: defaultdict[int, dict[int, _Part]] = defaultdict(dict)
    for draft, conclusion in stored:
        is_variant = variant_key(draft.statement.content) == variant_key(old["content"])
        for belief in await SQL.held.rows(tx, conclusion=conclusion, observers=draft.audience):
            part = _Part(belief, belief["id"] > newest, is_variant)
            parts[belief["observer_id"]][conclusion] = part
    heirs = [
        (holder, await _hand_down(tx, holder, list(parts[holder["observer_id"]].values())))
        for holder in holders
    ]
    await drop_unsupported(tx, [old["id"]])
    for holder, heir in heirs:
        if heir and heir.is_new:
            await SQL.take_id.run(tx, belief=heir.belief["id"], public_id=holder["public_id"])
    conclusions = [conclusion for _, conclusion in stored]
    await refresh_beliefs(tx, conclusions)
    return conclusions


async def _draft(tx: Connection, old: Row, stray: Row) -> ConclusionDraft:
    session, position = await SessionSnapshot.load(tx, stray["session_id"]), stray["position"]
    turns = (
        await session.turns(tx, after=position - 1, through=position, limit=1) if session else []
    )
    if not turns:
        raise Outdated
    statement = ConclusionStatement(
        content=stray["wording"],
        level=Level(old["level"]),
        kind=Kind(old["kind"]),
        importance=Importance(stray["standing"]),
        confidence=old["confidence"],
        origin=Origin.VERBATIM,
        event_date=old["event_date"],
        expires_at=old["expires_at"],
    )
    return ConclusionDraft(
        observed=old["observed_id"],
        statement=statement,
        audience=tuple(stray["audience"]),
        said_at=stray["said_at"],
        sessions=tuple(stray["session_ids"]),
        spans=(Span(turns[0], stray["span_start"], stray["span_end"]),),
    )


async def _hand_down(tx: Connection, old: Row, parts: list[_Part]) -> _Part | None:
    """Copies the old belief's state to its parts. Returns its heir, if it has no support left.

    A retraction or a replacement covers every part. A pin stays with the words that were pinned,
    and moves to the heir only if those words are deleted.
    """
    heir = None if old["supported"] else max(parts, key=lambda p: p.is_variant, default=None)
    stays = (heir.belief["merged_into"] or heir.belief["id"]) if heir else old["id"]
    head = old["merged_into"]
    cited = {
        part.belief["id"]
        for part in parts
        if head and await SQL.is_cited.value(tx, belief=part.belief["id"], head=head)
    }
    hid_only_parts = cited and not any(p.is_variant and p.belief["id"] in cited for p in parts)
    if hid_only_parts and not await SQL.is_cited.value(tx, belief=old["id"], head=head):
        await SQL.unmerge.run(tx, beliefs=[old["id"]])
        head = None
    for part in (part for part in parts if part.is_new):
        own = part.belief["id"]
        target = old["merged_into"] if own in cited else None
        if part.is_variant and not target:
            target = head or (None if part is heir else stays)
        await SQL.inherit.run(tx, belief=own, old=old["id"], head=target)
    if heir:
        await SQL.move_to_heir.run(tx, heir=heir.belief["id"], old=old["id"], same=heir.is_variant)
    return heir
