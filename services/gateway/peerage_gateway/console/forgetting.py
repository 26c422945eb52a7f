"""Erasure: the dry run, the act and the receipt."""

from starlette.responses import Response

from peerage.v1.erasure_pb2 import ForgetRequest, GetErasureRequest
from peerage_domain.errors import InvalidArgument
from peerage_gateway.console.visit import Visit


async def preview(visit: Visit, problem: str = "") -> Response:
    reply = await visit.api.erasure.Forget(_request(visit, dry_run=True))
    return await visit.show("forget", 400 if problem else 200, reply=reply, problem=problem)


async def forget(visit: Visit) -> Response:
    whole = visit.text("kind") == "workspace"
    if whole and visit.text("confirm").strip() != visit.workspace.strip():
        return await preview(visit, "That is not this workspace's name, so nothing was erased.")
    reply = await visit.api.erasure.Forget(_request(visit, dry_run=False))
    if whole and not visit.caller.key.admin:
        # The key ends with its workspace, so it cannot fetch the receipt.
        return await visit.show("receipt", erasure=reply.erasure, follow=False)
    return visit.go("receipt", id=reply.erasure.id)


async def receipt(visit: Visit) -> Response:
    reply = await visit.api.erasure.GetErasure(
        GetErasureRequest(workspace_id=visit.workspace, erasure_id=visit.text("id"))
    )
    return await visit.show("receipt", erasure=reply.erasure, follow=True)


def _request(visit: Visit, *, dry_run: bool) -> ForgetRequest:
    request = ForgetRequest(workspace_id=visit.workspace, dry_run=dry_run)
    match visit.text("kind"):
        case "message":
            request.message_id = visit.text("id")
        case "session":
            request.session_id = visit.text("id")
        case "peer":
            request.peer_id = visit.text("id")
        case "workspace":
            request.whole_workspace = True
        case _:
            raise InvalidArgument("kind must be message, session, peer or workspace.")
    return request
