"""Why an agent said what it did: the briefing for a turn, and what just missed."""

from starlette.responses import Response

from peerage.v1.context_pb2 import BriefRequest
from peerage_gateway.console.pages.peers import Subject
from peerage_gateway.console.pages.sessions import message_in
from peerage_gateway.console.visit import Visit

DEFAULT_TOKENS = 1000
MISSES = 12


async def briefing(visit: Visit) -> Response:
    subject = await Subject.of(visit)
    request = BriefRequest(
        workspace_id=visit.workspace,
        observer_id=subject.observer,
        observed_id=subject.peer.id,
        session_id=visit.text("session"),
        turn=visit.text("q"),
        project=visit.text("project"),
        max_tokens=visit.number("tokens", DEFAULT_TOKENS, most=100_000, least=1),
        max_misses=MISSES,
    )
    message = await message_in(visit, "turn") if visit.text("turn") else None
    if message:
        request.turn = request.turn or message.content
    if message and visit.text("then"):
        # Just before, or the briefing would hold what the message itself taught.
        request.limits.as_of.FromNanoseconds(message.created_at.ToNanoseconds() - 1000)
    return await subject.show(
        "briefing", briefing=await visit.api.context.Brief(request), asked=request, message=message
    )
