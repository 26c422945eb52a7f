"""Validates a chat request, and resolves the peers, session and limits that it names."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from peerage.v1.configuration_pb2 import Configuration
from peerage.v1.dialectic_pb2 import ChatRequest
from peerage_dialectic.levels import ReasoningLevel, level_for
from peerage_dialectic.response_schema import ResponseSchema
from peerage_domain.text.secrets import mask_secrets
from peerage_domain.validation import bounded, check_size, clean_text, optional_moment
from peerage_runtime.rpc.deadline import time_to_work
from peerage_store.erasure.inputs import Inputs
from peerage_store.reads.catalog import ReadBounds, Workspace, locate, read_bounds
from peerage_store.statements import Executor

MAX_QUERY_CHARS = 10_000
MAX_SECONDS = 900


@dataclass(frozen=True, slots=True)
class Question:
    request: ChatRequest
    text: str
    level: ReasoningLevel
    seconds: int
    schema: ResponseSchema | None
    configuration: Configuration
    bounds: ReadBounds
    observer: int | None
    observed: int | None
    session: int | None
    asked_at: datetime
    # The peers and session that it names, and the evidence so far. Erasing any of them stops it.
    inputs: Inputs
    # When a standing question was last asked.
    since: datetime | None = None

    @property
    def workspace(self) -> Workspace:
        return self.bounds.workspace

    @property
    def observed_name(self) -> str:
        return observed_in(self.request)

    @property
    def peers(self) -> list[int]:
        return [peer for peer in (self.observer, self.observed) if peer is not None]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.configuration.time_zone)

    def deadline(self) -> float:
        """On the monotonic clock, for an answer that is begun now."""
        return time.monotonic() + time_to_work(self.seconds)


def observed_in(request: ChatRequest) -> str:
    """The peer that the question is about, which by default is the observer."""
    return request.observed_id or request.observer_id


async def resolve(db: Executor, request: ChatRequest, since: datetime | None = None) -> Question:
    check_size("query", request.query, MAX_QUERY_CHARS)
    text = clean_text(request.query).strip()
    check_size("query", text, MAX_QUERY_CHARS, least=1)
    schema = ResponseSchema(request.response_schema_json) if request.response_schema_json else None
    observed = observed_in(request)
    resolved = await locate(
        db,
        request.workspace_id,
        sessions=[request.session_id],
        peers=[request.observer_id, observed],
    )
    configuration = resolved.configuration(request.session_id)
    # A session may lower its workspace's cap, but not raise it.
    level = level_for(request.reasoning_level, resolved.configuration().dialectic.max_level)
    level = level_for(level.number, configuration.dialectic.max_level)
    bounds = await read_bounds(db, resolved.workspace, request.limits)
    return Question(
        request=request,
        text=mask_secrets(text) if configuration.mask_secrets else text,
        level=level,
        seconds=bounded(
            "timeout_seconds", request.timeout_seconds, default=level.seconds, most=MAX_SECONDS
        ),
        schema=schema,
        configuration=configuration,
        bounds=bounds,
        observer=resolved.peer_if_named(request.observer_id),
        observed=resolved.peer_if_named(observed),
        session=resolved.session_if_named(request.session_id),
        asked_at=optional_moment(request, "asked_at") or bounds.as_of or datetime.now(UTC),
        inputs=Inputs.of(resolved),
        since=since,
    )
