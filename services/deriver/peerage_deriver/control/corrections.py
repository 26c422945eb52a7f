"""A user's changes to one belief: correct, pin, retract and restore."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from peerage.v1 import conclusions_pb2
from peerage.v1 import control_pb2 as pb
from peerage_bus.bus import Bus
from peerage_deriver.control.assertions import assert_all
from peerage_deriver.control.conclusions import find_belief, read_one
from peerage_deriver.memory.edits import edit_memory
from peerage_deriver.memory.writer import belief_events, refresh_beliefs
from peerage_deriver.summaries.withdrawn import rewrite_summaries
from peerage_domain.errors import FailedPrecondition, InvalidArgument
from peerage_domain.memory import Standing
from peerage_queue.dispatcher import nudge_dispatcher
from peerage_runtime.actor import current_actor
from peerage_store.audit import Action, audit
from peerage_store.beliefs import conclusion_from
from peerage_store.catalog import Place, locate
from peerage_store.events import emit
from peerage_store.statements import Connection, Pool, Row, Statements

SQL = Statements("peerage_deriver", "corrections")

_T = TypeVar("_T")


class Corrections:
    def __init__(self, pool: Pool, bus: Bus) -> None:
        self._pool = pool
        self._bus = bus

    async def CorrectConclusion(
        self, request: pb.CorrectConclusionRequest
    ) -> pb.CorrectConclusionResponse:
        correct = partial(_correct, request)
        return await self._edit(request.workspace_id, request.conclusion_id, correct)

    async def PinConclusion(self, request: pb.PinConclusionRequest) -> pb.PinConclusionResponse:
        if request.unpin and request.in_every_context:
            raise InvalidArgument("in_every_context needs a pin; leave unpin unset.")
        after = await self._edit(
            request.workspace_id, request.conclusion_id, partial(_pin, request)
        )
        return pb.PinConclusionResponse(conclusion=after)

    async def RetractConclusion(
        self, request: conclusions_pb2.RetractConclusionRequest
    ) -> conclusions_pb2.RetractConclusionResponse:
        after = await self._edit(request.workspace_id, request.conclusion_id, _retract)
        return conclusions_pb2.RetractConclusionResponse(conclusion=after)

    async def RestoreConclusion(
        self, request: pb.RestoreConclusionRequest
    ) -> pb.RestoreConclusionResponse:
        after = await self._edit(request.workspace_id, request.conclusion_id, _restore)
        return pb.RestoreConclusionResponse(conclusion=after)

    async def _edit(
        self,
        workspace: str,
        public_id: str,
        change: Callable[[Connection, Place, Row], Awaitable[_T]],
    ) -> _T:
        """The belief is read twice: to learn whose memory to lock, and again under that lock."""
        seen = await find_belief(self._pool, await locate(self._pool, workspace), public_id)

        async def edit(tx: Connection, place: Place) -> _T:
            return await change(tx, place, await find_belief(tx, place, public_id))

        result = await edit_memory(self._pool, workspace, edit, peers=[seen["observed_name"]])
        await nudge_dispatcher(self._bus)
        return result


async def _correct(
    request: pb.CorrectConclusionRequest, tx: Connection, place: Place, belief: Row
) -> pb.CorrectConclusionResponse:
    wrong = [await _head_of(tx, belief)]
    if successor := wrong[0]["replaced_by_public_id"]:
        raise FailedPrecondition(f"The conclusion was replaced; correct {successor} instead.")
    if request.every_observer:
        wrong += await SQL.heads_for_everyone.rows(
            tx, conclusion=belief["conclusion_id"], observer=belief["observer_id"]
        )
    await _retire(tx, place, wrong)
    given = [_in_place_of(old, request) for old in wrong]
    names = [name for new in given for name in (new.observer_id, new.observed_id)]
    sessions = [new.session_id for new in given]
    named = await locate(tx, request.workspace_id, peers=names, sessions=sessions)
    right = await assert_all(tx, named, given)
    for old, new in zip(wrong, right, strict=True):
        await SQL.succeed.run(tx, belief=old["id"], successor=new["merged_into"] or new["id"])
        await _note(tx, Action.CORRECT, old, new)
    return pb.CorrectConclusionResponse(
        conclusion=await read_one(tx, place, right[0]["public_id"]),
        previous=await read_one(tx, place, wrong[0]["public_id"]),
    )


def _in_place_of(old: Row, request: pb.CorrectConclusionRequest) -> conclusions_pb2.NewConclusion:
    """It keeps the old date, so that whatever was said later can still replace it."""
    return conclusions_pb2.NewConclusion(
        observed_id=old["observed_name"],
        observer_id=old["observer_name"],
        content=request.content,
        session_id=old["session_name"],
        kind=request.kind or conclusion_from(old).kind,
        valid_from=old["last_said_at"],
    )


async def _pin(
    request: pb.PinConclusionRequest, tx: Connection, place: Place, belief: Row
) -> conclusions_pb2.Conclusion:
    head = await _head_of(tx, belief)
    if not request.unpin and (head["retracted_at"] or head["replaced_by"]):
        raise FailedPrecondition("The conclusion is retracted or replaced; restore it first.")
    standing = Standing.GUIDANCE if request.in_every_context else None
    await SQL.pin.run(tx, belief=head["id"], pinned=not request.unpin, standing=standing)
    await _note(tx, Action.UNPIN if request.unpin else Action.PIN, head)
    return await read_one(tx, place, head["public_id"])


async def _retract(tx: Connection, place: Place, belief: Row) -> conclusions_pb2.Conclusion:
    head = await _head_of(tx, belief)
    if await _retire(tx, place, [head]):
        await _note(tx, Action.RETRACT, head)
    return await read_one(tx, place, belief["public_id"])


async def _restore(tx: Connection, place: Place, belief: Row) -> conclusions_pb2.Conclusion:
    head = await _head_of(tx, belief)
    # A retraction takes a belief with all that say the same, so it is undone for them all.
    target, restored = head if belief["retracted_at"] else belief, []
    if belief["retracted_at"]:
        restored = await SQL.unretract.column(
            tx,
            dependants=SQL.dependants.clause(heads=[head["id"]]),
            retracted_at=belief["retracted_at"],
        )
    if target["merged_into"] or target["replaced_by"] or _has_expired(target):
        await SQL.unlink.run(
            tx,
            belief=target["id"],
            successor=target["replaced_by"],
            dependants=SQL.dependants.clause(heads=[target["id"]]),
        )
        await refresh_beliefs(tx, [belief["conclusion_id"], head["conclusion_id"]])
        restored.append(target["id"])
    if restored:
        await _announce(tx, place, "conclusions.added", restored)
        await rewrite_summaries(tx, restored)
        await _note(tx, Action.RESTORE, target)
    return await read_one(tx, place, belief["public_id"])


def _has_expired(belief: Row) -> bool:
    expiry = belief["expires_at"]
    return bool(expiry and expiry <= datetime.now(UTC) and not belief["pinned"])


async def _head_of(tx: Connection, belief: Row) -> Row:
    return await SQL.by_keys.one(tx, beliefs=[belief["merged_into"] or belief["id"]])


async def _retire(tx: Connection, place: Place, heads: list[Row]) -> list[int]:
    dependants = SQL.dependants.clause(heads=[head["id"] for head in heads])
    retired = await SQL.retract.column(tx, dependants=dependants)
    await _announce(tx, place, "conclusions.retired", retired)
    await rewrite_summaries(tx, retired)
    return retired


async def _announce(tx: Connection, place: Place, event: str, beliefs: list[int]) -> None:
    rows = await SQL.by_keys.rows(tx, beliefs=beliefs)
    await emit(tx, place.workspace.key, belief_events(place.workspace, event, rows))


async def _note(tx: Connection, action: Action, *beliefs: Row) -> None:
    ids, first = [belief["public_id"] for belief in beliefs], beliefs[0]
    await audit(
        tx, first["workspace_id"], current_actor(), action, ids=ids, peer=first["observed_id"]
    )
