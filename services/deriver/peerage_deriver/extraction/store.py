"""Stores what came of a window: its notes, what they replace, and what was passed over."""

from collections import defaultdict
from dataclasses import replace

from peerage_deriver.cards.slots import request_slots
from peerage_deriver.extraction.extractor import Extraction
from peerage_deriver.extraction.grounding import Grounded
from peerage_deriver.extraction.trust import Record, Trust, add_to_record
from peerage_deriver.extraction.window import Line
from peerage_deriver.memory.beliefs import Observed
from peerage_deriver.memory.drafts import ConclusionDraft
from peerage_deriver.memory.support import settle
from peerage_deriver.memory.writer import (
    count_ungrounded,
    refresh_beliefs,
    remember,
    request_reconciling,
)
from peerage_deriver.reconciliation.revision import Revision, Ruling
from peerage_deriver.reconciliation.rules import Verdict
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

# A house move and a new job together end about six notes. The rest wait for a second opinion.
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
        await settle(tx, await SQL.take_back.column(tx, sessions=misread, model=model))
        # The excerpts that it passed over are made again.
        await rewind(tx, WorkKind.VERBATIM, misread)
    if trust is Trust.ADDS_ONLY:
        extraction = replace(extraction, settled=[])
    if trust is not Trust.NONE:
        await _store(tx, workspace, extraction)
        await request_slots(tx, workspace, [note.finding for note in extraction.notes])


async def _record(tx: Connection, extraction: Extraction) -> Record:
    passed = [line for line in extraction.settled if line not in extraction.cited]
    missed, found = [
        await SQL.count_plain_facts.value(tx, excerpts=_excerpts_in(lines), sure=SURE)
        for lines in (passed, extraction.cited)
    ]
    notes, refused = extraction.offered, extraction.ungrounded
    return Record(notes, refused, min(notes, 1), min(refused, 1), missed + found, missed)


def _excerpts_in(lines: list[Line]) -> Clause:
    return SQL.excerpts_in.clause(
        messages=[line.turn.key for line in lines],
        starts=[line.span.start for line in lines],
        ends=[line.span.end for line in lines],
    )


async def _store(tx: Connection, workspace: Workspace, extraction: Extraction) -> None:
    notes = extraction.notes
    lenders = list({key for note in notes for key in note.finding.lenders})
    if lenders and await SQL.count_held.value(tx, conclusions=lenders) < len(lenders):
        raise Outdated
    findings = [finding for note in notes for finding in (*note.stand_ins, note.finding)]
    stored = {
        (finding.statement, finding.spans): conclusion
        for finding, conclusion in await remember(tx, workspace, findings)
    }
    kept = [
        (note, stored[key])
        for note in notes
        if (key := (note.finding.statement, note.finding.spans)) in stored
    ]
    chosen = [(note.finding, key) for note, key in kept if _is_verbatim(note.finding)]
    await _rate(tx, chosen)
    if extraction.spared:
        uncovered = await SQL.uncover.column(tx, excerpts=_excerpts_in(extraction.spared))
        await refresh_beliefs(tx, uncovered)
    excerpts, spared = _excerpts_in(extraction.settled), [key for _, key in chosen]
    await settle(tx, await SQL.pass_over.column(tx, excerpts=excerpts, spared=spared))
    await request_reconciling(tx, workspace, [key for _, key in kept])
    await _link(tx, workspace, kept, extraction)
    if forgetting := [key for note, key in kept if note.finding.statement.ending is Ending.FORGET]:
        await rewrite_summaries(tx, await SQL.beliefs_of.column(tx, conclusions=forgetting))


def _is_verbatim(finding: ConclusionDraft) -> bool:
    return finding.statement.origin is Origin.VERBATIM


async def _rate(tx: Connection, chosen: list[tuple[ConclusionDraft, int]]) -> None:
    """A sentence may be held already, with the importance that the rules guessed."""
    if chosen:
        importances = [finding.statement.importance for finding, _ in chosen]
        await SQL.rate.run(tx, conclusions=[key for _, key in chosen], importances=importances)


async def _link(
    tx: Connection, workspace: Workspace, kept: list[tuple[Grounded, int]], extraction: Extraction
) -> None:
    rulings: defaultdict[tuple[int, str], list[Ruling]] = defaultdict(list)
    rivals, ended = {key: list(note.rivals) for note, key in kept}, 0
    for note, key in kept:
        author = note.finding.spans[0].turn
        for old, verdict in note.links.items():
            ended += verdict is Verdict.REPLACES
            if verdict is Verdict.REPLACES and ended > MAX_ENDINGS:
                rivals[key].append(old)
            else:
                ruling = Ruling(old, key, verdict, extraction.model)
                rulings[author.author, author.author_name].append(ruling)
    for peer, own in rulings.items():
        await Revision(tx, Observed(Inputs(workspace), *peer)).apply(own)
    await link_variants(tx, list(rivals))
    shown = [old.belief.conclusion for old in extraction.shown]
    compared = {
        key: [*shown, *(other for each, other in kept if _hold_together(note, each))]
        for note, key in kept
    }
    await SQL.note_compared.run(
        tx,
        conclusions=list(compared),
        compared=list(map(array_text, compared.values())),
        rivals=list(map(array_text, rivals.values())),
    )


def _hold_together(note: Grounded, sibling: Grounded) -> bool:
    """A reply cannot say that one of its notes replaces another, so such pairs are compared."""
    one, other = note.finding, sibling.finding
    if _messages(one) & _messages(other):
        return True
    ends = one.statement.ending or other.statement.ending
    same_topic = one.statement.attribute == other.statement.attribute
    return one.said_at.date() == other.said_at.date() and not (ends and same_topic)


def _messages(finding: ConclusionDraft) -> set[int]:
    return {span.turn.key for span in finding.spans if not span.borrowed}
