"""Background work."""

from fastapi import Response
from typing_extensions import TypedDict

from peerage.v1 import queue_pb2 as pb
from peerage_gateway.rest.routing import WORKSPACE, new_router, or_empty, reply
from peerage_gateway.rest.stubs import Api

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


@router.get(WORKSPACE + "/queue/status", response_model=QueueStatus)
async def get_queue_status(
    api: Api, workspace_id: str, observer_id: str = "", sender_id: str = "", session_id: str = ""
) -> Response:
    """Asking also starts the work that was waiting for more messages."""
    asked = pb.GetQueueStatusRequest(
        workspace_id=workspace_id,
        session_id=session_id,
        peer_ids=[peer for peer in (observer_id, sender_id) if peer],
        hurry=True,
    )
    status = await or_empty(api.queue.GetQueueStatus(asked), pb.GetQueueStatusResponse)
    sessions: dict[str, SessionQueueStatus] = {
        name: {"session_id": name, **_counts(counts)} for name, counts in status.sessions.items()
    }
    shown: QueueStatus = {
        **_counts(status.counts),
        "sessions": None if session_id else sessions,
        "failures": [_failure(failure) for failure in status.failures],
    }
    return reply(shown)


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
