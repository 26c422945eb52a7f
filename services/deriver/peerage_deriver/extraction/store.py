"""Stores an extraction: adds its notes, links them to old ones, and drops unneeded excerpts."""

from collections import defaultdict
from dataclasses import replace

from peerage_deriver.cards.slots import request_slots
from peerage_deriver.extraction.extractor import Extraction
from peerage_deriver.extraction.grounding import GroundedNote
from peerage_deriver.extraction.trust import ModelRecord, Trust, add_to_record
from peerage_deriver.extraction.window import Line
from peerage_deriver.memory.beliefs import ObservedPeer
from peerage_deriver.memory.drafts import ConclusionDraft
from peerage_deriver.memory.support import drop_unsupported
from peerage_deriver.memory.writer import (
    count_ungrounded,
    refresh_beliefs,
    remember,
    request_reconciliation,
)
from peerage_deriver.reconciliation.belief_updater import BeliefUpdater, Comparison
from peerage_deriver.reconciliation.rules import Relation
from peerage_deriver.repeats.variants import link_variants
from peerage_deriver.summaries.retractions import rewrite_summaries
from peerage_domain.memory import Ending, Origin
from peerage_queue.kinds import WorkKind
from peerage_queue.store import rewind
from peerage_store.erasure.inputs import Inputs
from peerage_store.erasure.lock import Outdated
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Clause, Connection, Statements, array_text

SQL = Statements(__package__, "extraction")

# One reply may replace this many notes, and the rest wait for reconciliation. A house move and a
# new job together replace about six.
MAX_ENDINGS = 10
# An excerpt of the profile with this confidence is a plain fact, which a model should not miss.
SURE = 0.8


async def store_extraction(
    tx: Connection, workspace: Workspace, session: int, extraction: Extraction
) -> None:
    """Call it under `lock_memory` for every speaker of the window."""
    await count_ungrounded(tx, workspace, extraction.ungrounded)
    model, record = extraction.model, await _record(tx, extraction)
    trust, misread = await add_to_record(tx, workspace.key, session, model, record)
    if misread:
        await drop_unsupported(
            tx, await SQL.drop_notes_of_model.column(tx, sessions=misread, model=model)
        )
        # The excerpts that were dropped on this model's word are made again.
        await rewind(tx, WorkKind.VERBATIM, misread)
    if trust is Trust.ADDS_ONLY:
        extraction = replace(extraction, handled=[])
    if trust is not Trust.NONE:
        await _store(tx, workspace, extraction)
        await request_slots(tx, workspace, [note.draft for note in extraction.notes])


async def _record(tx: Connection, extraction: Extraction) -> ModelRecord:
    passed = [line for line in extraction.handled if line not in extraction.cited]
    missed, found = [
        await SQL.count_plain_facts.value(tx, excerpts=_excerpts_in(lines), sure=SURE)
        for lines in (passed, extraction.cited)
    ]
    notes, refused = extraction.offered, extraction.ungrounded
    return ModelRecord(notes, refused, min(notes, 1), min(refused, 1), missed + found, missed)


def _excerpts_in(lines: list[Line]) -> Clause:
    return SQL.excerpts_in.clause(
        messages=[line.turn.key for line in lines],
        starts=[line.span.start for line in lines],
        ends=[line.span.end for line in lines],
    )


async def _store(tx: Connection, workspace: Workspace, extraction: Extraction) -> None:
    notes = extraction.notes
    lenders = list({key for note in notes for key in note.draft.lenders})
    if lenders and await SQL.count_existing.value(tx, conclusions=lenders) < len(lenders):
        raise Outdated
    drafts = [draft for note in notes for draft in (*note.fallback_excerpts, note.draft)]
    stored = {
        (draft.statement, draft.spans): conclusion
        for draft, conclusion in await remember(tx, workspace, drafts)
    }
    kept = [
        (note, stored[key])
        for note in notes
        if (key := (note.draft.statement, note.draft.spans)) in stored
    ]
    chosen = [(n.draft, key) for n, key in kept if n.draft.statement.origin is Origin.VERBATIM]
    await _set_importance(tx, chosen)
    if extraction.cited_by_refused:
        uncovered = await SQL.unhide_excerpts.column(
            tx, excerpts=_excerpts_in(extraction.cited_by_refused)
        )
        await refresh_beliefs(tx, uncovered)
    excerpts, spared = _excerpts_in(extraction.handled), [key for _, key in chosen]
    await drop_unsupported(
        tx, await SQL.drop_unnoted_excerpts.column(tx, excerpts=excerpts, spared=spared)
    )
    await request_reconciliation(tx, workspace, [key for _, key in kept])
    await _link(tx, workspace, kept, extraction)
    if forgetting := [key for note, key in kept if note.draft.statement.ending is Ending.FORGET]:
        await rewrite_summaries(tx, await SQL.beliefs_of.column(tx, conclusions=forgetting))


async def _set_importance(tx: Connection, chosen: list[tuple[ConclusionDraft, int]]) -> None:
    """Gives an existing excerpt the importance that the model chose, in place of the scorer's."""
    if chosen:
        importances = [draft.statement.importance for draft, _ in chosen]
        await SQL.set_importance.run(
            tx, conclusions=[key for _, key in chosen], importances=importances
        )


async def _link(
    tx: Connection,
    workspace: Workspace,
    kept: list[tuple[GroundedNote, int]],
    extraction: Extraction,
) -> None:
    comparisons: defaultdict[tuple[int, str], list[Comparison]] = defaultdict(list)
    rivals, ended = {key: list(note.rivals) for note, key in kept}, 0
    for note, key in kept:
        author = note.draft.spans[0].turn
        for old, relation in note.links.items():
            ended += relation is Relation.REPLACES
            if relation is Relation.REPLACES and ended > MAX_ENDINGS:
                rivals[key].append(old)
            else:
                comparison = Comparison(old, key, relation, extraction.model)
                comparisons[author.author, author.author_name].append(comparison)
    for peer, own in comparisons.items():
        await BeliefUpdater(tx, ObservedPeer(Inputs(workspace), *peer)).apply(own)
    await link_variants(tx, list(rivals))
    shown = [old.belief.conclusion for old in extraction.shown]
    compared = {
        key: [*shown, *(other for each, other in kept if _need_no_comparison(note, each))]
        for note, key in kept
    }
    await SQL.record_compared.run(
        tx,
        conclusions=list(compared),
        compared=list(map(array_text, compared.values())),
        rivals=list(map(array_text, rivals.values())),
    )


def _need_no_comparison(note: GroundedNote, sibling: GroundedNote) -> bool:
    """Whether reconciliation can skip two notes of one reply, as neither can replace the other."""
    one, other = note.draft, sibling.draft
    if _messages(one) & _messages(other):
        return True
    ends = one.statement.ending or other.statement.ending
    same_topic = one.statement.attribute == other.statement.attribute
    return one.said_at.date() == other.said_at.date() and not (ends and same_topic)


def _messages(draft: ConclusionDraft) -> set[int]:
    return {span.turn.key for span in draft.spans if not span.borrowed}
