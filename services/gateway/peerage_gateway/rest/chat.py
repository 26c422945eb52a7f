"""The chat routes, which answer a question as JSON or as server-sent events."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from datetime import datetime
from typing import Any, Literal, NotRequired, cast

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field
from pydantic_core import to_json
from typing_extensions import TypedDict

from peerage.v1 import dialectic_pb2 as pb
from peerage_gateway.bodies import while_connected
from peerage_gateway.rest import resources
from peerage_gateway.rest.fields import JsonObject, PeerId, json_text
from peerage_gateway.rest.peers import creating_peers
from peerage_gateway.rest.recall_limits import PeerRecallLimitFields, RecallLimitFields
from peerage_gateway.rest.route import PEER, WORKSPACE, Api, new_router, reply
from peerage_gateway.rest.times import Moment, local_timestamp
from peerage_gateway.stubs import Stubs
from peerage_runtime.rpc.deadline import set_time_remaining
from peerage_runtime.rpc.errors import public_error

router = new_router("chat")

_Steps = AsyncGenerator[pb.ChatResponse, None]
_MAY_STREAM: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}
_UNBUFFERED = {"cache-control": "no-cache", "x-accel-buffering": "no"}


class Question(RecallLimitFields):
    query: str = Field(min_length=1, max_length=10_000)
    stream: bool = False
    reasoning_level: Literal["minimal", "low", "medium", "high", "max"] | None = "low"
    response_format: JsonObject | None = Field(
        default=None, description="A JSON Schema with an object root. `content` is then JSON text."
    )
    include_evidence: bool = False
    asked_at: Moment | None = Field(
        default=None, description="What dates in the query are relative to."
    )
    timeout_seconds: float | None = Field(
        default=None, ge=1, le=3600, description="The best answer so far is sent by then."
    )


class PeerQuestion(Question, PeerRecallLimitFields):
    pass


class ReadConclusion(resources.Conclusion):
    number: int
    cited: bool


class ReadMessage(TypedDict):
    id: str
    session_id: str
    peer_id: str
    created_at: datetime
    number: int
    cited: bool


class ToolCall(TypedDict):
    tool_name: str
    tool_input: JsonObject


class Evidence(TypedDict):
    conclusions: list[ReadConclusion]
    messages: list[ReadMessage]
    tool_calls: list[ToolCall]
    reasoning_trace_id: str | None


class Answer(TypedDict):
    content: str | None
    evidence: NotRequired[Evidence]


@router.post(PEER + "/chat", response_model=Answer, responses=_MAY_STREAM)
async def ask_peer(
    api: Api, http: Request, workspace_id: str, peer_id: PeerId, body: PeerQuestion
) -> Response:
    """Answers from what the peer believes about `target`, and from what it was present for."""
    request = await _request(api, workspace_id, peer_id, body)
    request.observer_id, request.observed_id = body.observer(peer_id), body.target or ""
    return await while_connected(http, _answer(api, request, body))


@router.post(WORKSPACE + "/chat", response_model=Answer, responses=_MAY_STREAM)
async def ask_workspace(api: Api, http: Request, workspace_id: str, body: Question) -> Response:
    """Answers from all the peers and sessions."""
    request = await _request(api, workspace_id, "", body)
    return await while_connected(http, _answer(api, request, body))


async def _request(api: Stubs, workspace: str, peer: str, body: Question) -> pb.ChatRequest:
    set_time_remaining(body.timeout_seconds)
    level = body.reasoning_level or "low"
    return pb.ChatRequest(
        workspace_id=workspace,
        query=body.query,
        session_id=body.session_id or "",
        reasoning_level=pb.ReasoningLevel.Value(f"REASONING_LEVEL_{level.upper()}"),
        limits=body.limits(await local_timestamp(api, body.as_of, workspace, peer=peer)),
        response_schema_json=json_text(body.response_format) or "",
        asked_at=await local_timestamp(api, body.asked_at, workspace, peer=peer),
    )


async def _answer(api: Stubs, request: pb.ChatRequest, body: Question) -> Response:
    async def begin() -> tuple[pb.ChatResponse, _Steps]:
        steps = cast(_Steps, api.dialectic.Chat(request))
        # Awaited before the response starts, so that a refusal gets its HTTP status.
        return await anext(steps), steps

    peers: list[str | None] = [request.observer_id, request.observed_id]
    step, rest = await creating_peers(api, request.workspace_id, peers, begin)
    if body.stream:
        events = _events(step, rest, body.include_evidence)
        return StreamingResponse(events, media_type="text/event-stream", headers=_UNBUFFERED)
    step = await _past_text(step, rest)
    if _is_heartbeat(step):
        padded = _padded(step, rest, body.include_evidence)
        return StreamingResponse(padded, media_type="application/json", headers=_UNBUFFERED)
    await rest.aclose()
    return reply(_whole(step.answer, body.include_evidence))


def _is_heartbeat(step: pb.ChatResponse) -> bool:
    return not step.delta and not step.HasField("answer")


async def _past_text(step: pb.ChatResponse, rest: _Steps) -> pb.ChatResponse:
    while step.delta:
        step = await anext(rest)
    return step


def _whole(answer: pb.Answer, with_evidence: bool) -> Answer:
    whole = Answer(content=answer.text or None)
    if with_evidence:
        whole["evidence"] = _evidence(answer)
    return whole


async def _padded(step: pb.ChatResponse, rest: _Steps, with_evidence: bool) -> AsyncIterator[bytes]:
    """Sends white space as a heartbeat before the JSON. A failure then breaks the connection."""
    async with aclosing(rest):
        while _is_heartbeat(step):
            yield b"\n"
            step = await _past_text(await anext(rest), rest)
    yield to_json(_whole(step.answer, with_evidence))


async def _events(step: pb.ChatResponse, rest: _Steps, with_evidence: bool) -> AsyncIterator[bytes]:
    async with aclosing(rest):
        try:
            while not step.HasField("answer"):
                piece = {"delta": {"content": step.delta}, "done": False}
                yield _event(piece) if step.delta else b": heartbeat\n\n"
                step = await anext(rest)
        except Exception as problem:
            error = public_error(problem)
            yield _event({"error": resources.Failure(detail=str(error), reason=error.reason)})
            # Honcho's SDKs pass over that event. Only a broken connection makes them raise.
            raise error from None
    evidence = {"evidence": _evidence(step.answer)} if with_evidence else {}
    yield _event({"done": True, **evidence})


def _event(data: object) -> bytes:
    return b"data: " + to_json(data) + b"\n\n"


def _evidence(answer: pb.Answer) -> Evidence:
    return Evidence(
        conclusions=[_conclusion(e) for e in answer.evidence if e.HasField("conclusion")],
        messages=[_message(e) for e in answer.evidence if e.HasField("message")],
        tool_calls=[
            ToolCall(tool_name=call.name, tool_input=resources.json_object(call.arguments_json))
            for call in answer.tool_calls
        ],
        reasoning_trace_id=answer.trace_id or None,
    )


def _conclusion(read: pb.Evidence) -> ReadConclusion:
    return {
        **resources.conclusion(read.conclusion),
        "source_ids": list(read.conclusion.premise_ids),
        "number": read.number,
        "cited": read.cited,
    }


def _message(read: pb.Evidence) -> ReadMessage:
    return ReadMessage(
        id=read.message.id,
        session_id=read.message.session_id,
        peer_id=read.message.peer_id,
        created_at=resources.moment(read.message.created_at),
        number=read.number,
        cited=read.cited,
    )
