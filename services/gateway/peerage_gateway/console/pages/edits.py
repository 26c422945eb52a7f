"""The pages that preview and apply an edit: correct, pin, retract, restore or undo."""

from typing import Any

from starlette.responses import Response

from peerage.v1 import control_pb2 as pb
from peerage.v1.conclusions_pb2 import RetractConclusionRequest
from peerage_domain.errors import FailedPrecondition, InvalidArgument
from peerage_gateway.console.page_context import PageContext
from peerage_gateway.console.pages.conclusions import explained


async def preview(ctx: PageContext) -> Response:
    return await _preview(ctx, ctx.page)


async def preview_correction(ctx: PageContext) -> Response:
    """It is posted, so that the new wording stays out of addresses and logs."""
    if ctx.param("retract"):
        return ctx.redirect(
            "retract", id=ctx.param("id"), every_observer=ctx.param("every_observer")
        )
    return await _preview(ctx, "correct")


async def apply(ctx: PageContext) -> Response:
    control, request = ctx.api.control, _request(ctx, ctx.page)
    call: Any = {
        "correct": control.CorrectConclusion,
        "pin": control.PinConclusion,
        "retract": ctx.api.conclusions.RetractConclusion,
        "restore": control.RestoreConclusion,
        "undo": control.UndoEdit,
    }[ctx.page]
    reply = await call(request)
    if ctx.page == "undo":
        return ctx.redirect("conclusion", id=reply.edit.conclusion_id, edit=request.edit_id)
    return ctx.redirect("conclusion", id=reply.conclusion.id, edit=reply.edit.id)


async def _preview(ctx: PageContext, change: str) -> Response:
    asked: dict[str, Any] = {change: _request(ctx, change)}
    try:
        reply = await ctx.api.control.PreviewEdit(
            pb.PreviewEditRequest(workspace_id=ctx.workspace, **asked)
        )
    except (InvalidArgument, FailedPrecondition) as error:
        return await explained(ctx, str(error))
    wordings = {conclusion.content for conclusion in reply.edit.lost}
    if change == "correct" and ctx.param("content").strip() in wordings:
        advice = "Write what is true instead. To only take it out, retract it."
        return await explained(ctx, advice)
    return await ctx.render("edit", edit=reply.edit, change=change)


def _request(ctx: PageContext, change: str) -> Any:
    named: dict[str, Any] = {"workspace_id": ctx.workspace, "conclusion_id": ctx.param("id")}
    shared: dict[str, Any] = named | {"every_observer": bool(ctx.param("every_observer"))}
    match change:
        case "correct":
            return pb.CorrectConclusionRequest(content=ctx.param("content").strip(), **shared)
        case "pin":
            unpin, always = bool(ctx.param("unpin")), bool(ctx.param("in_every_context"))
            return pb.PinConclusionRequest(unpin=unpin, in_every_context=always, **shared)
        case "retract":
            return RetractConclusionRequest(**shared)
        case "restore":
            return pb.RestoreConclusionRequest(**named)
        case _:
            return pb.UndoEditRequest(workspace_id=ctx.workspace, edit_id=ctx.param("edit"))
