"""The ways to change a conclusion. Each is previewed by the server's own dry run."""

from typing import Any

from starlette.responses import Response

from peerage.v1 import control_pb2 as pb
from peerage.v1.conclusions_pb2 import RetractConclusionRequest
from peerage_domain.errors import FailedPrecondition, InvalidArgument
from peerage_gateway.console.pages.conclusions import explained
from peerage_gateway.console.visit import Visit


async def preview(visit: Visit) -> Response:
    return await _preview(visit, visit.page)


async def preview_correction(visit: Visit) -> Response:
    """It is posted, so that the new wording stays out of addresses and logs."""
    if visit.text("retract"):
        return visit.go("retract", id=visit.text("id"), every_observer=visit.text("every_observer"))
    return await _preview(visit, "correct")


async def apply(visit: Visit) -> Response:
    control, request = visit.api.control, _request(visit, visit.page)
    call: Any = {
        "correct": control.CorrectConclusion,
        "pin": control.PinConclusion,
        "retract": visit.api.conclusions.RetractConclusion,
        "restore": control.RestoreConclusion,
        "undo": control.UndoEdit,
    }[visit.page]
    reply = await call(request)
    if visit.page == "undo":
        return visit.go("conclusion", id=reply.edit.conclusion_id, edit=request.edit_id)
    return visit.go("conclusion", id=reply.conclusion.id, edit=reply.edit.id)


async def _preview(visit: Visit, change: str) -> Response:
    asked: dict[str, Any] = {change: _request(visit, change)}
    try:
        reply = await visit.api.control.PreviewEdit(
            pb.PreviewEditRequest(workspace_id=visit.workspace, **asked)
        )
    except (InvalidArgument, FailedPrecondition) as error:
        return await explained(visit, str(error))
    wordings = {conclusion.content for conclusion in reply.edit.lost}
    if change == "correct" and visit.text("content").strip() in wordings:
        advice = "Write what is true instead. To only take it out, retract it."
        return await explained(visit, advice)
    return await visit.show("edit", edit=reply.edit, change=change)


def _request(visit: Visit, change: str) -> Any:
    named: dict[str, Any] = {"workspace_id": visit.workspace, "conclusion_id": visit.text("id")}
    shared: dict[str, Any] = named | {"every_observer": bool(visit.text("every_observer"))}
    match change:
        case "correct":
            return pb.CorrectConclusionRequest(content=visit.text("content").strip(), **shared)
        case "pin":
            unpin, always = bool(visit.text("unpin")), bool(visit.text("in_every_context"))
            return pb.PinConclusionRequest(unpin=unpin, in_every_context=always, **shared)
        case "retract":
            return RetractConclusionRequest(**shared)
        case "restore":
            return pb.RestoreConclusionRequest(**named)
        case _:
            return pb.UndoEditRequest(workspace_id=visit.workspace, edit_id=visit.text("edit"))
