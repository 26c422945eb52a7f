"""What an agent would get: an answer, or its context."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from starlette.responses import Response

from peerage.context import Context, room_in
from peerage.v1.context_pb2 import GetContextRequest, Selection
from peerage.v1.dialectic_pb2 import Answer, ChatRequest, ReasoningLevel
from peerage.v1.paging_pb2 import PageRequest
from peerage.v1.peers_pb2 import PEER_ROLE_ASSISTANT, ListPeersRequest
from peerage.v1.sessions_pb2 import ListSessionsRequest
from peerage_domain.errors import InvalidArgument
from peerage_gateway.console.names import names_of, session_title
from peerage_gateway.console.pages.sessions import members_of
from peerage_gateway.console.visit import Visit
from peerage_runtime.rpc.errors import explain

LEVELS = ("minimal", "low", "medium", "high", "max")
SUGGESTED = PageRequest(size=200)
DEFAULT_TOKENS = 2000


@dataclass(slots=True)
class Answering:
    """The page loops over `deltas`, and then finds either the answer or the problem here."""

    visit: Visit
    request: ChatRequest
    answer: Answer | None = None
    problem: str = ""

    async def deltas(self) -> AsyncIterator[str]:
        try:
            async for step in self.visit.api.dialectic.Chat(self.request):
                if step.HasField("answer"):
                    self.answer = step.answer
                else:
                    yield step.delta
        except Exception as problem:
            self.problem = str(explain(problem))


async def question(visit: Visit) -> Response:
    return await visit.show("ask", levels=LEVELS, peers=await _peers(visit), answering=None)


async def answer(visit: Visit) -> Response:
    level = visit.text("level") or "low"
    if level not in LEVELS:
        raise InvalidArgument(f"level must be one of {', '.join(LEVELS)}.")
    about = visit.text("peer")
    request = ChatRequest(
        workspace_id=visit.workspace,
        query=visit.text("q").strip(),
        observer_id=visit.text("observer") or visit.caller.key.peer_id or about,
        observed_id=about,
        reasoning_level=ReasoningLevel.Value(f"REASONING_LEVEL_{level.upper()}"),
    )
    answering = Answering(visit, request)
    return visit.stream("ask", levels=LEVELS, peers=await _peers(visit), answering=answering)


async def context(visit: Visit) -> Response:
    """Asks as the SDK's `session.context` does, and shows what its `to_openai` returns."""
    budget = visit.number("tokens", DEFAULT_TOKENS, most=100_000, least=1)
    session_id = visit.text("session") or visit.caller.key.session_id
    given, agent = None, visit.text("agent")
    if session_id:
        request = GetContextRequest(
            workspace_id=visit.workspace,
            session_id=session_id,
            max_tokens=room_in(budget),
            observed_id=visit.text("peer"),
            observer_id=visit.text("observer"),
            selection=Selection(query=visit.text("q")),
        )
        given = Context(await visit.api.context.GetContext(request), budget)
        peers = (member.peer for member in await members_of(visit, session_id))
        agent = agent or next((p.id for p in peers if p.role == PEER_ROLE_ASSISTANT), "assistant")
    return await visit.show(
        "context",
        given=given,
        turns=given.to_openai(assistant=agent) if given else [],
        agent=agent,
        budget=budget,
        session=session_id,
        peers=await _peers(visit),
        sessions=await _sessions(visit),
    )


async def _peers(visit: Visit) -> dict[str, str]:
    if not visit.reaches_workspace:
        return {}
    listed = await visit.api.peers.ListPeers(
        ListPeersRequest(workspace_id=visit.workspace, by_activity=True, page=SUGGESTED)
    )
    visit.names.update(names := names_of(listed.peers))
    return names


async def _sessions(visit: Visit) -> dict[str, str]:
    key = visit.caller.key
    if key.session_id:
        return {key.session_id: key.session_id}
    listed = await visit.api.sessions.ListSessions(
        ListSessionsRequest(
            workspace_id=visit.workspace, peer_id=key.peer_id, by_activity=True, page=SUGGESTED
        )
    )
    return {session.id: session_title(session) for session in listed.sessions}
