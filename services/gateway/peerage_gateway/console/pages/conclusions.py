"""The page that explains a conclusion: its sources, premises and history."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from starlette.responses import Response

from peerage.v1 import conclusions_pb2 as pb
from peerage.v1 import control_pb2 as control
from peerage.v1.messages_pb2 import GetMessageRequest
from peerage_domain.errors import NotFound, PeerageError
from peerage_gateway.console.page_context import PageContext

# Further sources show their own words, without the rest of the message.
MESSAGES_OPENED = 40


async def explained(ctx: PageContext, problem: str = "") -> Response:
    reply = await ctx.api.control.Explain(
        control.ExplainRequest(workspace_id=ctx.workspace, conclusion_id=ctx.param("id"))
    )
    return await ctx.render(
        "conclusion",
        400 if problem else 200,
        root=reply.explanation,
        texts=await _message_texts(ctx, reply.explanation),
        problem=problem,
        edit=await _edit_just_made(ctx),
    )


async def _edit_just_made(ctx: PageContext) -> pb.Edit | None:
    if not ctx.param("edit") or ctx.page != "conclusion":
        return None
    request = control.GetEditRequest(workspace_id=ctx.workspace, edit_id=ctx.param("edit"))
    with suppress(NotFound):
        found: pb.Edit = (await ctx.api.control.GetEdit(request)).edit
        return found
    return None


async def _message_texts(ctx: PageContext, root: control.Explanation) -> dict[str, str]:
    sessions = {source.message_id: source.session_id for source in _sources(root)}
    texts = {}
    for message_id, session_id in islice(sessions.items(), MESSAGES_OPENED):
        request = GetMessageRequest(
            workspace_id=ctx.workspace, session_id=session_id, message_id=message_id
        )
        with suppress(PeerageError):  # The quoted words can stand alone.
            texts[message_id] = (await ctx.api.messages.GetMessage(request)).message.content
    return texts


def _sources(explanation: control.Explanation) -> Iterator[pb.Source]:
    for reason in explanation.reasons:
        yield from reason.sources
        yield from reason.context
        for premise in reason.premises:
            yield from _sources(premise)
