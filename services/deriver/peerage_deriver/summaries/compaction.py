"""Summarizes a session at once, for an agent whose window is full."""

import asyncio

from peerage.v1 import summaries_pb2 as pb
from peerage_deriver.sessions.threads import Thread
from peerage_deriver.summaries.material import Digest, Material
from peerage_deriver.summaries.servicer import with_sections
from peerage_deriver.summaries.store import store
from peerage_deriver.summaries.writer import written
from peerage_domain.errors import InvalidArgument, NotFound, PeerageError
from peerage_models.chat.model import ChatModel
from peerage_models.request_guard import guard_requests
from peerage_models.tokens import count_tokens
from peerage_runtime.models.budget import billed_to
from peerage_runtime.rpc.deadline import time_to_work
from peerage_store.database import transaction
from peerage_store.erasure.lock import retry_after_erasure
from peerage_store.reads.catalog import ReadBounds, locate
from peerage_store.reads.messages import MessageView, message_from
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "summaries")

MAX_KEPT_MESSAGES = 100
MODEL_SECONDS = 120


class Compactor:
    def __init__(self, pool: Pool, model: ChatModel | None) -> None:
        self._pool = pool
        self._model = model

    async def Compact(self, request: pb.CompactRequest) -> pb.CompactResponse:
        if not 0 <= request.keep_messages <= MAX_KEPT_MESSAGES:
            raise InvalidArgument(f"keep_messages must be from 0 to {MAX_KEPT_MESSAGES}.")
        place = await locate(self._pool, request.workspace_id, sessions=[request.session_id])
        until = asyncio.get_running_loop().time() + time_to_work(MODEL_SECONDS, margin=2)

        async def attempt() -> pb.CompactResponse:
            thread = await Thread.load(self._pool, place.session(request.session_id))
            if thread is None:
                raise NotFound("session", request.session_id, "it has just been deleted")
            with billed_to(self._pool, thread.workspace.key):
                return await self._compact(thread, request, until)

        return await retry_after_erasure(attempt)

    async def _compact(
        self, thread: Thread, request: pb.CompactRequest, until: float
    ) -> pb.CompactResponse:
        view = MessageView(ReadBounds(thread.workspace), session=thread.key)
        end = thread.last_position + 1
        kept = await view.newest(self._pool, request.keep_messages, between=(0, end))
        through = (kept[-1]["position"] if kept else end) - 1
        structured = request.structured or not request.HasField("structured")
        digest, reason = await self._summarize(thread, through, until, structured=structured)
        thread.inputs.messages.update(row["public_id"] for row in kept)
        await thread.inputs.confirm(self._pool)
        summary = _summary(digest)
        return pb.CompactResponse(
            summary=summary if digest.last_position else None,
            messages=[message_from(row, request.workspace_id) for row in reversed(kept)],
            token_count=summary.token_count + sum(row["token_count"] for row in kept),
            fallback_reason=reason,
        )

    async def _summarize(
        self, thread: Thread, through: int, until: float, *, structured: bool
    ) -> tuple[Digest, str]:
        """Extracts that stand in for a model are not stored, so the next call tries it again."""
        row = await SQL.to_build_on.row(
            self._pool,
            session=thread.key,
            through=through,
            structured=structured,
            erasing=thread.workspace.erasing,
        )
        digest, reason = Digest.read(thread, row), ""
        while material := await Material.after(
            self._pool, thread, digest, through, structured=structured
        ):
            if reason:
                digest = await material.extracted()
                continue
            digest, reason = await self._write(thread, material, until)
            if not reason:
                async with transaction(self._pool) as tx:
                    await store(tx, thread, digest)
        return digest, reason

    async def _write(self, thread: Thread, material: Material, until: float) -> tuple[Digest, str]:
        if self._model is None:
            return await material.extracted(), ""
        try:
            async with asyncio.timeout_at(until):
                with guard_requests(thread.inputs.confirm, self._pool):
                    return await written(self._model, thread.configuration(), material), ""
        except TimeoutError:
            reason = "The model did not finish in time; call again to let it go on."
        except PeerageError as problem:
            reason = str(problem)
        return await material.extracted(), reason


def _summary(digest: Digest) -> pb.Summary:
    summary = pb.Summary(
        content=digest.content,
        last_message_id=digest.last_message_id,
        last_position=digest.last_position,
        token_count=count_tokens(digest.content),
        model=digest.model,
    )
    summary.created_at.GetCurrentTime()
    return with_sections(summary)
