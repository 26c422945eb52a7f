"""Restores an exported conclusion, with those of its derivations whose sources still exist."""

import json
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from peerage.v1 import transfer_pb2 as pb
from peerage.v1.conclusions_pb2 import ORIGIN_VERBATIM
from peerage_deriver.memory.writer import INDEXING, refresh_beliefs
from peerage_deriver.repeats.keys import repeat_key
from peerage_domain.configuration import SLOT_TYPES
from peerage_domain.display import enum_word
from peerage_domain.errors import InvalidArgument
from peerage_domain.exports import Outcome, generated_id, required_moment
from peerage_domain.memory import Importance
from peerage_domain.text.variants import variant_key
from peerage_domain.validation import optional_moment
from peerage_queue.store import Subject, request_work
from peerage_store.reads.catalog import ResolvedNames
from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "restore")


@dataclass(frozen=True, slots=True)
class _Derivation:
    audience: set[int]
    sessions: list[int]
    said_at: datetime
    supports: list[dict[str, Any]]

    @property
    def last_source(self) -> int | None:
        """As in `memory/writer.py`: the last message, or else the last premise negated."""
        own = [support for support in self.supports if not support["borrowed"]] or self.supports
        if messages := [support["message"] for support in own if "message" in support]:
            return int(max(messages))
        return -int(max(support["premise"] for support in own)) if own else None

    def is_among(self, stored: list[Row]) -> bool:
        return any(
            (telling, said_at) == (self.last_source, self.said_at)
            and self.audience <= set(audience)
            for telling, said_at, audience in stored
        )


async def find_beliefs(tx: Connection, resolved: ResolvedNames, ids: list[str]) -> dict[str, Row]:
    rows = await SQL.beliefs.rows(tx, workspace=resolved.workspace.key, ids=[i for i in ids if i])
    return {row["given"]: row for row in rows}


async def find_messages(tx: Connection, resolved: ResolvedNames, ids: list[str]) -> dict[str, Row]:
    rows = await SQL.messages.rows(tx, workspace=resolved.workspace.key, ids=[i for i in ids if i])
    return {row["given"]: row for row in rows}


async def restore_conclusion(
    tx: Connection, resolved: ResolvedNames, given: pb.ExportedConclusion
) -> tuple[Outcome, bool]:
    """Returns the outcome, and whether a premise is missing that a later entry may bring."""
    supports = [support for derivation in given.derivations for support in derivation.supports]
    own, premises = [generated_id(b.id) for b in given.beliefs], [s.premise_id for s in supports]
    beliefs = await find_beliefs(tx, resolved, own + premises)
    messages = await find_messages(tx, resolved, [support.message_id for support in supports])
    awaits = any(premise and premise not in beliefs for premise in premises)
    holders = {resolved.peer(belief.observer_id) for belief in given.beliefs}
    derivations = (_resolve(resolved, d, holders, messages, beliefs) for d in given.derivations)
    supported = [derivation for derivation in derivations if derivation]
    if held := next((beliefs[belief] for belief in own if belief in beliefs), None):
        if held["observed_id"] != resolved.peer(given.observed_id):
            raise InvalidArgument(f"Belief {held['given']} is about another peer here.")
        stored = await SQL.derivations_of.rows(tx, conclusion=held["conclusion_id"])
        supported = [derivation for derivation in supported if not derivation.is_among(stored)]
    if held and given.origin == ORIGIN_VERBATIM and not given.one_wording:
        supported = [d for d in supported if not await _was_split_off(tx, d)]
        if supported:
            await SQL.mark_for_repair.run(tx, conclusion=held["conclusion_id"])
    if not supported:
        return pb.RESTORE_OUTCOME_ALREADY_THERE if held else pb.RESTORE_OUTCOME_UNSUPPORTED, awaits
    conclusion = held["conclusion_id"] if held else await _create(tx, resolved, given)
    await _support(tx, resolved, given, conclusion, supported)
    return pb.RESTORE_OUTCOME_RESTORED, awaits


async def _was_split_off(tx: Connection, derivation: _Derivation) -> bool:
    """Whether the repair of repeats has given these words a conclusion of their own."""
    spans, audience = json.dumps(derivation.supports), sorted(derivation.audience)
    return bool(await SQL.is_kept_verbatim.value(tx, supports=spans, audience=audience))


def _key_for(given: pb.ExportedConclusion) -> bytes:
    """The short key marks it for the repair of repeats."""
    return repeat_key(given.content) if given.one_wording else variant_key(given.content)


def _resolve(
    resolved: ResolvedNames,
    given: pb.ExportedDerivation,
    holders: set[int],
    messages: dict[str, Row],
    beliefs: dict[str, Row],
) -> _Derivation | None:
    """None if any of its supports is gone, because the wording may draw on each."""
    audience = holders & set(map(resolved.peer, given.audience))
    sessions, supports = set(map(resolved.session, given.session_ids)), []
    for support in given.supports:
        if message := messages.get(support.message_id):
            if not 0 <= support.start <= support.end <= message["length"]:
                raise InvalidArgument(f"A span lies outside message {support.message_id}.")
            found = {"message": message["id"], "start": support.start, "end": support.end}
        elif premise := beliefs.get(support.premise_id):
            audience &= set(premise["holders"])
            found = {"premise": premise["conclusion_id"]}
        else:
            return None
        supports.append(found | {"borrowed": support.borrowed})
    said_at = required_moment(given, "said_at")
    return _Derivation(audience, sorted(sessions), said_at, supports) if audience else None


async def _create(tx: Connection, resolved: ResolvedNames, given: pb.ExportedConclusion) -> int:
    if not given.content.strip() or not 0 <= given.confidence <= 1:
        raise InvalidArgument("A conclusion needs content, and a confidence from 0 to 1.")
    try:
        event_date = date.fromisoformat(given.event_date) if given.event_date else None
    except ValueError:
        raise InvalidArgument("event_date must be written as YYYY-MM-DD.") from None
    workspace, observed = resolved.workspace.key, resolved.peer(given.observed_id)
    conclusion: int = await SQL.conclusion.value(
        tx,
        workspace=workspace,
        observed=observed,
        content=given.content,
        key=_key_for(given),
        **{field: _enum_word(given, field) for field in ("level", "kind", "origin")},
        model=given.model,
        confidence=given.confidence,
        event_date=event_date,
        expires_at=optional_moment(given, "expires_at"),
        trace=given.trace_id,
        created_at=required_moment(given, "created_at"),
        attribute=given.attribute,
        entities=list(given.entities),
        project=given.project,
        cues=list(given.cues),
        ending=_enum_word(given, "ending") if given.ending else None,
    )
    await request_work(tx, INDEXING, Subject.of_peer(workspace, observed))
    return conclusion


async def _support(
    tx: Connection,
    resolved: ResolvedNames,
    given: pb.ExportedConclusion,
    conclusion: int,
    derivations: list[_Derivation],
) -> None:
    for derivation in derivations:
        await SQL.derivation.run(
            tx,
            conclusion=conclusion,
            audience=sorted(derivation.audience),
            sessions=derivation.sessions,
            said_at=derivation.said_at,
            telling=derivation.last_source,
            supports=json.dumps(derivation.supports),
        )
    entitled = {observer for derivation in derivations for observer in derivation.audience}
    for belief in given.beliefs:
        if (observer := resolved.peer(belief.observer_id)) in entitled:
            await SQL.belief.run(
                tx,
                workspace=resolved.workspace.key,
                conclusion=conclusion,
                observer=observer,
                observed=resolved.peer(given.observed_id),
                **_belief_values(belief),
            )
    await refresh_beliefs(tx, [conclusion])


def _belief_values(belief: pb.ExportedBelief) -> dict[str, Any]:
    if not {belief.standing, belief.unpinned_standing} <= set(Importance):
        raise InvalidArgument("A belief's standing must be 0, 1 or 2.")
    if any(field.type and field.type not in SLOT_TYPES for field in belief.card_fields):
        raise InvalidArgument(f"A card field's type must be one of {', '.join(SLOT_TYPES)}.")
    raised = belief.HasField("unpinned_standing")
    return {
        "id": belief.id,
        "standing": belief.standing,
        "verbatim": belief.verbatim,
        "learned_at": required_moment(belief, "learned_at"),
        "retracted_at": optional_moment(belief, "retracted_at"),
        "pinned": belief.pinned,
        "unpinned_standing": belief.unpinned_standing if raised else None,
        "dreamed": belief.dreamed,
        "names": [field.name for field in belief.card_fields],
        "types": [field.type for field in belief.card_fields],
        "values": [field.value_json for field in belief.card_fields],
        "actions": [change.action for change in belief.changes],
        "moments": [required_moment(change, "happened_at") for change in belief.changes],
        "actors": [change.actor for change in belief.changes],
    }


def _enum_word(given: Any, field: str) -> str:
    if (word := enum_word(given, field)) in ("unspecified", "unknown"):
        raise InvalidArgument(f"A conclusion's {field} is missing or unknown.")
    return word
