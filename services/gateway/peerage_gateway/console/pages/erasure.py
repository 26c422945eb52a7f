"""Erasure: the dry run, the act and the receipts."""

from starlette.responses import Response

from peerage.v1.erasure_pb2 import ForgetRequest, GetErasureRequest, ListErasuresRequest
from peerage_domain.errors import InvalidArgument
from peerage_domain.validation import new_id
from peerage_gateway.console.visit import Visit


async def preview(visit: Visit) -> Response:
    request = _request(visit)
    request.dry_run = request.erase_corrections = True
    reply = await visit.api.erasure.Forget(request)
    mistyped = "mistyped" in visit.fields
    # The form carries a request id, so that a double click forgets once and gets that receipt.
    return await visit.show(
        "forget", 400 if mistyped else 200, reply=reply, mistyped=mistyped, request_id=new_id()
    )


async def forget(visit: Visit) -> Response:
    whole, typed = visit.text("kind") == "workspace", visit.text("confirm")
    if whole and typed.strip() != visit.workspace.strip():
        return visit.go("forget", kind="workspace", mistyped=typed[:600] or " ")
    reply = await visit.api.erasure.Forget(_request(visit))
    if whole and not visit.caller.key.admin:
        # The key ends with its workspace, so it cannot fetch the receipt.
        return await visit.show("receipt", erasure=reply.erasure, follow=False)
    return visit.go("receipt", id=reply.erasure.id)


async def receipt(visit: Visit) -> Response:
    reply = await visit.api.erasure.GetErasure(
        GetErasureRequest(workspace_id=visit.workspace, erasure_id=visit.text("id"))
    )
    return await visit.show("receipt", erasure=reply.erasure, follow=True)


async def receipts(visit: Visit) -> Response:
    listed = await visit.api.erasure.ListErasures(
        ListErasuresRequest(workspace_id=visit.workspace, page=visit.paging)
    )
    return await visit.show("receipts", erasures=listed.erasures, page=listed.page)


def _request(visit: Visit) -> ForgetRequest:
    request = ForgetRequest(
        workspace_id=visit.workspace,
        erase_corrections=bool(visit.text("erase_corrections")),
        keep_id=bool(visit.text("keep_id")),
        request_id=visit.text("request_id"),
    )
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
