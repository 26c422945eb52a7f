"""The page that shows the briefing for a turn, and the conclusions that nearly made it."""

from starlette.responses import Response

from peerage.v1.context_pb2 import BriefRequest
from peerage_gateway.console.page_context import PageContext
from peerage_gateway.console.pages.peers import PeerPage
from peerage_gateway.console.pages.sessions import message_in

DEFAULT_TOKENS = 1000
MISSES = 12


async def briefing(ctx: PageContext) -> Response:
    peer_page = await PeerPage.of(ctx)
    request = BriefRequest(
        workspace_id=ctx.workspace,
        observer_id=peer_page.observer,
        observed_id=peer_page.peer.id,
        session_id=ctx.param("session"),
        turn=ctx.param("q"),
        project=ctx.param("project"),
        max_tokens=ctx.int_param("tokens", DEFAULT_TOKENS, most=100_000, least=1),
        max_misses=MISSES,
    )
    message = await message_in(ctx, "turn") if ctx.param("turn") else None
    if message:
        request.turn = request.turn or message.content
    if message and ctx.param("then"):
        # Read as of just before the message, to leave out what was learned from it.
        request.limits.as_of.FromNanoseconds(message.created_at.ToNanoseconds() - 1000)
    return await peer_page.render(
        "briefing", briefing=await ctx.api.context.Brief(request), asked=request, message=message
    )
