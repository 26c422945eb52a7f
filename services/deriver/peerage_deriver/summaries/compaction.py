"""Serves Compact, which summarizes a session at once for an agent whose context is full."""

import asyncio

from peerage.v1 import summaries_pb2 as pb
from peerage_deriver.sessions.snapshot import SessionSnapshot
from peerage_deriver.summaries.material import SummaryMaterial
from peerage_deriver.summaries.model_summary import summarize_with_model
from peerage_deriver.summaries.servicer import with_sections
from peerage_deriver.summaries.store import Summary, store_summary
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
        resolved = await locate(self._pool, request.workspace_id, sessions=[request.session_id])
        until = asyncio.get_running_loop().time() + time_to_work(MODEL_SECONDS, margin=2)

        async def attempt() -> pb.CompactResponse:
            session = await SessionSnapshot.load(self._pool, resolved.session(request.session_id))
            if session is None:
                raise NotFound("session", request.session_id, "it has just been deleted")
            with billed_to(self._pool, session.workspace.key):
                return await self._compact(session, request, until)

        return await retry_after_erasure(attempt)

    async def _compact(
        self, session: SessionSnapshot, request: pb.CompactRequest, until: float
    ) -> pb.CompactResponse:
        view = MessageView(ReadBounds(session.workspace), session=session.key)
        end = session.last_position + 1
        kept = await view.newest(self._pool, request.keep_messages, between=(0, end))
        through = (kept[-1]["position"] if kept else end) - 1
        structured = request.structured or not request.HasField("structured")
        summary, reason = await self._summarize(session, through, until, structured=structured)
        session.inputs.messages.update(row["public_id"] for row in kept)
        await session.inputs.confirm(self._pool)
        proto = _to_proto(summary)
        return pb.CompactResponse(
            summary=proto if summary.last_position else None,
            messages=[message_from(row, request.workspace_id) for row in reversed(kept)],
            token_count=proto.token_count + sum(row["token_count"] for row in kept),
            fallback_reason=reason,
        )

    async def _summarize(
        self, session: SessionSnapshot, through: int, until: float, *, structured: bool
    ) -> tuple[Summary, str]:
        """If the model fails, the extractive fallback is not stored, so the next call retries."""
        row = await SQL.to_build_on.row(
            self._pool,
            session=session.key,
            through=through,
            structured=structured,
            erasing=session.workspace.erasing,
        )
        summary, reason = Summary.read(session, row), ""
        while material := await SummaryMaterial.after(
            self._pool, session, summary, through, structured=structured
        ):
            if reason:
                summary = await material.extractive_summary()
                continue
            summary, reason = await self._write(session, material, until)
            if not reason:
                async with transaction(self._pool) as tx:
                    await store_summary(tx, session, summary)
        return summary, reason

    async def _write(
        self, session: SessionSnapshot, material: SummaryMaterial, until: float
    ) -> tuple[Summary, str]:
        if self._model is None:
            return await material.extractive_summary(), ""
        try:
            async with asyncio.timeout_at(until):
                with guard_requests(session.inputs.confirm, self._pool):
                    configuration = session.configuration()
                    return await summarize_with_model(self._model, configuration, material), ""
        except TimeoutError:
            reason = "The model did not finish in time; call again to let it go on."
        except PeerageError as problem:
            reason = str(problem)
        return await material.extractive_summary(), reason


def _to_proto(summary: Summary) -> pb.Summary:
    proto = pb.Summary(
        content=summary.content,
        last_message_id=summary.last_message_id,
        last_position=summary.last_position,
        token_count=count_tokens(summary.content),
        model=summary.model,
    )
    proto.created_at.GetCurrentTime()
    return with_sections(proto)
