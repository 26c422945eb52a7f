"""Serves StartChat and GetChatOperation, and answers their questions in the background."""

import asyncio
import time

from peerage.v1 import dialectic_pb2 as pb
from peerage.v1.events_pb2 import Event
from peerage_dialectic.answerer import Answerer
from peerage_dialectic.background import answer_store
from peerage_dialectic.background.question_check import resolve_for_storing, unerased_transaction
from peerage_dialectic.question import observed_in, resolve
from peerage_domain.errors import InvalidArgument, ModelUnavailable, NotFound, PeerageError
from peerage_queue.dispatcher import nudge_dispatcher
from peerage_queue.job import Job
from peerage_queue.outcomes import Done, Outcome
from peerage_runtime.rpc.deadline import time_to_work
from peerage_runtime.service import Resources
from peerage_store.database import transaction
from peerage_store.erasure.inputs import Inputs
from peerage_store.ledgers.events import emit
from peerage_store.reads.catalog import locate, workspace_by_key
from peerage_store.statements import Row

LONGEST_WAIT_SECONDS = 60
# About five minutes of backoff. After that, the evidence is the answer.
RETRIES_FOR_MODEL = 8


class Operations:
    def __init__(self, resources: Resources, answerer: Answerer) -> None:
        self._pool = resources.pool
        self._bus = resources.bus
        self._answerer = answerer

    async def StartChat(self, request: pb.StartChatRequest) -> pb.StartChatResponse:
        chat = request.chat
        chat.reasoning_level = chat.reasoning_level or pb.REASONING_LEVEL_MAX
        question = await resolve_for_storing(
            self._pool,
            chat,
            workspace_id=request.workspace_id,
            observer_id=request.observer_id or chat.observer_id,
        )
        queued = answer_store.QueuedQuestion(
            chat, question.observer, question.observed, question.session
        )
        async with unerased_transaction(self._pool, question.inputs) as tx:
            public_id = await answer_store.enqueue(tx, question.workspace.key, queued)
            row = await answer_store.by_public_id(tx, question.workspace.key, public_id)
        await nudge_dispatcher(self._bus)
        return pb.StartChatResponse(operation=answer_store.operation_from(row) if row else None)

    async def GetChatOperation(
        self, request: pb.GetChatOperationRequest
    ) -> pb.GetChatOperationResponse:
        give_up = time.monotonic() + (time_to_work(LONGEST_WAIT_SECONDS) if request.wait else 0)
        workspace = (await locate(self._pool, request.workspace_id)).workspace.key
        while row := await answer_store.by_public_id(self._pool, workspace, request.operation_id):
            operation = answer_store.operation_from(row)
            if request.observer_id not in ("", operation.chat.observer_id):
                break
            if operation.done or time.monotonic() >= give_up:
                return pb.GetChatOperationResponse(operation=operation)
            await asyncio.sleep(0.1)
        advice = "it may have expired, or drawn on something since erased or retracted"
        raise NotFound("operation", request.operation_id, advice)

    async def work(self, job: Job) -> Outcome:
        workspace = await workspace_by_key(self._pool, job.workspace)
        row = await answer_store.by_key(self._pool, job.workspace, job.subject)
        if workspace is None or row is None:
            await answer_store.remove(self._pool, job.subject)
            return Done()
        if row["completed_at"]:
            return Done()
        chat = pb.ChatRequest.FromString(row["request"])
        named = Inputs(workspace, {row["session_id"]} - {None}, set(row["peer_ids"]))
        patient = job.attempts < RETRIES_FOR_MODEL
        answer, error, inputs = await self._outcome(chat, row, named, patient=patient)
        done = Event(
            type="answer.completed",
            workspace_id=workspace.name,
            session_id=chat.session_id,
            observer_id=chat.observer_id,
            observed_id=observed_in(chat),
            ids=filter(None, [row["public_id"], row["question_name"]]),
        )
        async with transaction(self._pool) as tx:
            await inputs.lock(tx)
            await answer_store.complete(tx, row, answer, error)
            await emit(tx, workspace.key, [done])
            await job.advance(tx, 1)
        return Done()

    async def _outcome(
        self, chat: pb.ChatRequest, row: Row, named: Inputs, *, patient: bool
    ) -> tuple[pb.Answer | None, str, Inputs]:
        """Returns the answer, or a permanent error. A temporary error is raised, to be retried."""
        try:
            question = await resolve(self._pool, chat, row["since"])
            await named.confirm(self._pool)  # The names may have been erased and reused since.
            answer = await self._answerer.answer(
                question, question.deadline(), lambda _: None, raise_failures=patient
            )
            return answer, "", question.inputs
        except PeerageError as problem:
            given_up = isinstance(problem, ModelUnavailable) and not patient
            if given_up or isinstance(problem, NotFound | InvalidArgument):
                return None, str(problem), named
            raise
