"""The pages that preview an erasure, carry it out and show its receipt."""

from starlette.responses import Response

from peerage.v1.erasure_pb2 import ForgetRequest, GetErasureRequest, ListErasuresRequest
from peerage_domain.errors import InvalidArgument
from peerage_domain.validation import new_id
from peerage_gateway.console.page_context import PageContext


async def preview(ctx: PageContext) -> Response:
    request = _request(ctx)
    request.dry_run = request.erase_corrections = True
    reply = await ctx.api.erasure.Forget(request)
    mistyped = "mistyped" in ctx.fields
    # The form carries a request id, so that a double click erases once and gets one receipt.
    return await ctx.render(
        "forget", 400 if mistyped else 200, reply=reply, mistyped=mistyped, request_id=new_id()
    )


async def forget(ctx: PageContext) -> Response:
    whole, typed = ctx.param("kind") == "workspace", ctx.param("confirm")
    if whole and typed.strip() != ctx.workspace.strip():
        return ctx.redirect("forget", kind="workspace", mistyped=typed[:600] or " ")
    reply = await ctx.api.erasure.Forget(_request(ctx))
    if whole and not ctx.caller.key.admin:
        # The key ends with its workspace, so it cannot fetch the receipt.
        return await ctx.render("receipt", erasure=reply.erasure, follow=False)
    return ctx.redirect("receipt", id=reply.erasure.id)


async def receipt(ctx: PageContext) -> Response:
    reply = await ctx.api.erasure.GetErasure(
        GetErasureRequest(workspace_id=ctx.workspace, erasure_id=ctx.param("id"))
    )
    return await ctx.render("receipt", erasure=reply.erasure, follow=True)


async def receipts(ctx: PageContext) -> Response:
    listed = await ctx.api.erasure.ListErasures(
        ListErasuresRequest(workspace_id=ctx.workspace, page=ctx.paging)
    )
    return await ctx.render("receipts", erasures=listed.erasures, page=listed.page)


def _request(ctx: PageContext) -> ForgetRequest:
    request = ForgetRequest(
        workspace_id=ctx.workspace,
        erase_corrections=bool(ctx.param("erase_corrections")),
        keep_id=bool(ctx.param("keep_id")),
        request_id=ctx.param("request_id"),
    )
    match ctx.param("kind"):
        case "message":
            request.message_id = ctx.param("id")
        case "session":
            request.session_id = ctx.param("id")
        case "peer":
            request.peer_id = ctx.param("id")
        case "workspace":
            request.whole_workspace = True
        case _:
            raise InvalidArgument("kind must be message, session, peer or workspace.")
    return request
