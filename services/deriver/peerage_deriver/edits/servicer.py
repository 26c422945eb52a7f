"""Serves the edit RPCs. A preview makes the same change as the edit, and rolls it back."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

from peerage.v1 import control_pb2 as pb
from peerage.v1.conclusions_pb2 import Edit, RetractConclusionRequest, RetractConclusionResponse
from peerage_bus.bus import Bus
from peerage_deriver.conclusions.servicer import find_belief, read_one
from peerage_deriver.edits import changes, journal
from peerage_deriver.memory.edit_transaction import edit_memory
from peerage_domain.errors import InvalidArgument
from peerage_queue.dispatcher import nudge_dispatcher
from peerage_runtime.rpc.actor import current_actor
from peerage_store.database import rolled_back
from peerage_store.ledgers.audit import Action, audit
from peerage_store.reads.catalog import ReadBounds, ResolvedNames, Workspace, locate
from peerage_store.statements import Connection, Pool, Row

_R = TypeVar("_R")
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class _Editor:
    """Makes one edit, in a transaction that has the peer's memory locked."""

    tx: Connection
    workspace: Workspace

    @property
    def bounds(self) -> ReadBounds:
        return ReadBounds(self.workspace)

    async def correct(self, request: pb.CorrectConclusionRequest) -> pb.CorrectConclusionResponse:
        wrong = await self._heads(request.conclusion_id, request.every_observer)
        head = wrong[0]
        if not (edit := await self._same_correction(head, request.content)):
            edit = await journal.begin(self.tx, Action.CORRECT, head)
            wording = request.content, request.kind
            right = await changes.correct(self.tx, self.workspace, wrong, *wording)
            await journal.record_assertions(self.tx, edit, right)
            await journal.close(self.tx, self.workspace, edit)
            for old, new in zip(wrong, right, strict=True):
                await self._audit(Action.CORRECT, old, new)
        previous = await read_one(self.tx, self.bounds, head["public_id"])
        return pb.CorrectConclusionResponse(
            conclusion=await read_one(self.tx, self.bounds, previous.replaced_by_id),
            previous=previous,
            edit=await journal.described(self.tx, self.workspace, edit),
        )

    async def pin(self, request: pb.PinConclusionRequest) -> pb.PinConclusionResponse:
        if request.unpin and request.in_every_context:
            raise InvalidArgument("in_every_context needs a pin; leave unpin unset.")
        heads = await self._heads(request.conclusion_id, request.every_observer)
        edit = await journal.begin(self.tx, Action.UNPIN if request.unpin else Action.PIN, heads[0])
        always = request.in_every_context
        await changes.pin(self.tx, heads, pinned=not request.unpin, in_every_context=always)
        done = await self._finish(edit, heads)
        after = await read_one(self.tx, self.bounds, heads[0]["public_id"])
        return pb.PinConclusionResponse(conclusion=after, edit=done)

    async def retract(self, request: RetractConclusionRequest) -> RetractConclusionResponse:
        heads = await self._heads(request.conclusion_id, request.every_observer)
        edit = await journal.begin(self.tx, Action.RETRACT, heads[0])
        fresh = [head for head in heads if not head["retracted_at"]]
        await changes.retract(self.tx, fresh)
        done = await self._finish(edit, fresh)
        after = await read_one(self.tx, self.bounds, request.conclusion_id)
        return RetractConclusionResponse(conclusion=after, edit=done)

    async def restore(self, request: pb.RestoreConclusionRequest) -> pb.RestoreConclusionResponse:
        belief = await find_belief(self.tx, self.bounds, request.conclusion_id)
        edit = await journal.begin(self.tx, Action.RESTORE, belief)
        done = await self._finish(edit, await changes.restore(self.tx, belief))
        after = await read_one(self.tx, self.bounds, request.conclusion_id)
        return pb.RestoreConclusionResponse(conclusion=after, edit=done)

    async def undo(self, request: pb.UndoEditRequest) -> pb.UndoEditResponse:
        edit = await journal.find(self.tx, self.workspace, request.edit_id)
        named = await changes.by_key(self.tx, edit["belief_id"])
        if edit["undone"]:
            return pb.UndoEditResponse(edit=Edit(action="undo", conclusion_id=named["public_id"]))
        await self._audit(Action.UNDO, named)
        return pb.UndoEditResponse(edit=await journal.undo(self.tx, self.workspace, edit))

    async def _heads(self, public_id: str, every_observer: bool) -> list[Row]:
        head = await changes.head_of(self.tx, await find_belief(self.tx, self.bounds, public_id))
        return [head, *(await changes.held_alike(self.tx, head) if every_observer else ())]

    async def _same_correction(self, head: Row, content: str) -> Row | None:
        """Finds an identical earlier correction, so that a repeated request is idempotent."""
        if not head["replaced_by"]:
            return None
        heir = await changes.by_key(self.tx, head["replaced_by"])
        is_repeat = heir["content"] == content and changes.is_current(heir)
        return await journal.latest(self.tx, Action.CORRECT, head) if is_repeat else None

    async def _finish(self, edit: Row, beliefs: list[Row]) -> Edit:
        if await journal.close(self.tx, self.workspace, edit):
            for belief in beliefs:
                await self._audit(Action(edit["action"]), belief)
            return await journal.described(self.tx, self.workspace, edit)
        nothing = await journal.described(self.tx, self.workspace, edit)
        nothing.ClearField("id")
        return nothing

    async def _audit(self, action: Action, *beliefs: Row) -> None:
        ids, peer = [belief["public_id"] for belief in beliefs], beliefs[0]["observed_id"]
        await audit(self.tx, self.workspace.key, current_actor(), action, ids=ids, peer=peer)


class Edits:
    def __init__(self, pool: Pool, bus: Bus) -> None:
        self._pool = pool
        self._bus = bus

    async def CorrectConclusion(
        self, request: pb.CorrectConclusionRequest
    ) -> pb.CorrectConclusionResponse:
        return await self._run(request.workspace_id, _Editor.correct, request)

    async def PinConclusion(self, request: pb.PinConclusionRequest) -> pb.PinConclusionResponse:
        return await self._run(request.workspace_id, _Editor.pin, request)

    async def RetractConclusion(
        self, request: RetractConclusionRequest
    ) -> RetractConclusionResponse:
        return await self._run(request.workspace_id, _Editor.retract, request)

    async def RestoreConclusion(
        self, request: pb.RestoreConclusionRequest
    ) -> pb.RestoreConclusionResponse:
        return await self._run(request.workspace_id, _Editor.restore, request)

    async def UndoEdit(self, request: pb.UndoEditRequest) -> pb.UndoEditResponse:
        return await self._run(request.workspace_id, _Editor.undo, request)

    async def PreviewEdit(self, request: pb.PreviewEditRequest) -> pb.PreviewEditResponse:
        if not (name := request.WhichOneof("change")):
            raise InvalidArgument("Give one of correct, pin, retract, restore and undo.")
        change, asked = getattr(_Editor, name), getattr(request, name)
        edit: Edit = (await self._run(request.workspace_id, change, asked, keep=False)).edit
        edit.ClearField("id")
        for made in edit.gained if name == "correct" else ():
            made.ClearField("id")
        return pb.PreviewEditResponse(edit=edit)

    async def GetEdit(self, request: pb.GetEditRequest) -> pb.GetEditResponse:
        workspace = (await locate(self._pool, request.workspace_id)).workspace
        edit = await journal.find(self._pool, workspace, request.edit_id)
        return pb.GetEditResponse(edit=await journal.described(self._pool, workspace, edit))

    async def _run(
        self,
        workspace: str,
        change: Callable[[_Editor, _R], Awaitable[_T]],
        request: _R,
        *,
        keep: bool = True,
    ) -> _T:
        async def edit(tx: Connection, resolved: ResolvedNames) -> _T:
            async with nullcontext() if keep else rolled_back(tx):
                return await change(_Editor(tx, resolved.workspace), request)

        peer = await self._peer_of(workspace, request)
        result = await edit_memory(self._pool, workspace, edit, peers=[peer])
        await nudge_dispatcher(self._bus)
        return result

    async def _peer_of(self, workspace: str, request: Any) -> str:
        """The peer whose memory must be locked. The belief is read again under that lock."""
        resolved = await locate(self._pool, workspace)
        if isinstance(request, pb.UndoEditRequest):
            named = await journal.find(self._pool, resolved.workspace, request.edit_id)
        else:
            named = await find_belief(
                self._pool, ReadBounds(resolved.workspace), request.conclusion_id
            )
        return str(named["observed_name"])
