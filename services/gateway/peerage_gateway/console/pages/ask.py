"""The pages that answer a question and show a session's context."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from starlette.responses import Response

from peerage.context import Context, room_in
from peerage.v1.context_pb2 import GetContextRequest, Selection
from peerage.v1.dialectic_pb2 import Answer, ChatRequest, ReasoningLevel
from peerage.v1.paging_pb2 import PageRequest
from peerage.v1.peers_pb2 import PEER_ROLE_ASSISTANT, ListPeersRequest
from peerage.v1.sessions_pb2 import ListSessionsRequest
from peerage_domain.configuration import LEVELS
from peerage_domain.errors import InvalidArgument
from peerage_gateway.console.names import names_of, session_title
from peerage_gateway.console.page_context import PageContext
from peerage_gateway.console.pages.sessions import members_of
from peerage_runtime.rpc.errors import public_error

SUGGESTED = PageRequest(size=200)
DEFAULT_TOKENS = 2000


@dataclass(slots=True)
class StreamedAnswer:
    """The page loops over `deltas`, and then finds either the answer or the problem here."""

    ctx: PageContext
    request: ChatRequest
    answer: Answer | None = None
    problem: str = ""

    async def deltas(self) -> AsyncIterator[str]:
        try:
            async for step in self.ctx.api.dialectic.Chat(self.request):
                if step.HasField("answer"):
                    self.answer = step.answer
                else:
                    yield step.delta
        except Exception as problem:
            self.problem = str(public_error(problem))


async def question(ctx: PageContext) -> Response:
    return await ctx.render("ask", levels=LEVELS, peers=await _peers(ctx), answering=None)


async def answer(ctx: PageContext) -> Response:
    level = ctx.param("level") or "low"
    if level not in LEVELS:
        raise InvalidArgument(f"level must be one of {', '.join(LEVELS)}.")
    about = ctx.param("peer")
    request = ChatRequest(
        workspace_id=ctx.workspace,
        query=ctx.param("q").strip(),
        observer_id=ctx.param("observer") or ctx.caller.key.peer_id or about,
        observed_id=about,
        reasoning_level=ReasoningLevel.Value(f"REASONING_LEVEL_{level.upper()}"),
    )
    answering = StreamedAnswer(ctx, request)
    return ctx.stream("ask", levels=LEVELS, peers=await _peers(ctx), answering=answering)


async def context(ctx: PageContext) -> Response:
    """Asks as the SDK's `session.context` does, and shows what its `to_openai` returns."""
    budget = ctx.int_param("tokens", DEFAULT_TOKENS, most=100_000, least=1)
    session_id = ctx.param("session") or ctx.caller.key.session_id
    given, agent = None, ctx.param("agent")
    if session_id:
        request = GetContextRequest(
            workspace_id=ctx.workspace,
            session_id=session_id,
            max_tokens=room_in(budget),
            observed_id=ctx.param("peer"),
            observer_id=ctx.param("observer"),
            selection=Selection(query=ctx.param("q")),
        )
        given = Context(await ctx.api.context.GetContext(request), budget)
        peers = (member.peer for member in await members_of(ctx, session_id))
        agent = agent or next((p.id for p in peers if p.role == PEER_ROLE_ASSISTANT), "assistant")
    return await ctx.render(
        "context",
        given=given,
        turns=given.to_openai(assistant=agent) if given else [],
        agent=agent,
        budget=budget,
        session=session_id,
        peers=await _peers(ctx),
        sessions=await _sessions(ctx),
    )


async def _peers(ctx: PageContext) -> dict[str, str]:
    if not ctx.has_workspace_access:
        return {}
    listed = await ctx.api.peers.ListPeers(
        ListPeersRequest(workspace_id=ctx.workspace, by_activity=True, page=SUGGESTED)
    )
    ctx.names.update(names := names_of(listed.peers))
    return names


async def _sessions(ctx: PageContext) -> dict[str, str]:
    key = ctx.caller.key
    if key.session_id:
        return {key.session_id: key.session_id}
    listed = await ctx.api.sessions.ListSessions(
        ListSessionsRequest(
            workspace_id=ctx.workspace, peer_id=key.peer_id, by_activity=True, page=SUGGESTED
        )
    )
    return {session.id: session_title(session) for session in listed.sessions}
