"""The routes that report the queue's status and schedule a dream."""

from typing import Literal

from fastapi import Response
from pydantic import BaseModel
from typing_extensions import TypedDict

from peerage.v1 import dreams_pb2
from peerage.v1 import queue_pb2 as pb
from peerage_gateway.rest.fields import Id
from peerage_gateway.rest.route import WORKSPACE, Api, new_router, no_content, or_empty, reply

router = new_router("queue")


class _Counts(TypedDict):
    total_work_units: int
    completed_work_units: int
    in_progress_work_units: int
    pending_work_units: int


class SessionQueueStatus(_Counts):
    session_id: str


class WorkFailure(TypedDict):
    kind: str
    session_id: str | None
    cause: str
    attempts: int


class QueueStatus(_Counts):
    sessions: dict[str, SessionQueueStatus] | None
    failures: list[WorkFailure]


class Dream(BaseModel):
    observer: Id
    observed: str | None = None
    dream_type: Literal["omni", "card_refresh"] = "omni"
    session_id: str | None = None
    rebuild: bool | None = None


@router.get(WORKSPACE + "/queue/status", response_model=QueueStatus)
async def get_queue_status(
    api: Api, workspace_id: str, observer_id: str = "", sender_id: str = "", session_id: str = ""
) -> Response:
    """Asking also starts the work that was waiting for more messages."""
    request = pb.GetQueueStatusRequest(
        workspace_id=workspace_id,
        session_id=session_id,
        peer_ids=[peer for peer in (observer_id, sender_id) if peer],
        hurry=True,
    )
    status = await or_empty(api.queue.GetQueueStatus(request), pb.GetQueueStatusResponse)
    sessions: dict[str, SessionQueueStatus] = {
        name: {"session_id": name, **_counts(counts)} for name, counts in status.sessions.items()
    }
    shown: QueueStatus = {
        **_counts(status.counts),
        "sessions": None if session_id else sessions,
        "failures": [_failure(failure) for failure in status.failures],
    }
    return reply(shown)


@router.post(WORKSPACE + "/schedule_dream", status_code=204)
async def schedule_dream(api: Api, workspace_id: str, body: Dream) -> Response:
    """Refused with 400 if dreams are off. With no chat model, the dream waits for one."""
    whole = body.dream_type == "omni"
    request = dreams_pb2.ScheduleDreamRequest(
        workspace_id=workspace_id,
        observer_id=body.observer,
        observed_id=body.observed or "",
        type=dreams_pb2.DREAM_TYPE_FULL if whole else dreams_pb2.DREAM_TYPE_CARD_REFRESH,
        session_id=body.session_id or "",
        rebuild=bool(body.rebuild),
    )
    await or_empty(api.dreams.ScheduleDream(request), dreams_pb2.ScheduleDreamResponse)
    return no_content()


def _counts(given: pb.WorkCounts) -> _Counts:
    return _Counts(
        total_work_units=given.completed + given.in_progress + given.pending,
        completed_work_units=given.completed,
        in_progress_work_units=given.in_progress,
        pending_work_units=given.pending,
    )


def _failure(given: pb.WorkFailure) -> WorkFailure:
    return WorkFailure(
        kind=given.kind,
        session_id=given.session_id or None,
        cause=given.cause,
        attempts=given.attempts,
    )
