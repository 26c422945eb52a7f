"""What a console page is given: the request's fields, its caller, and ways to respond."""

import json
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response, StreamingResponse

from peerage.v1.conclusions_pb2 import Conclusion
from peerage.v1.keys_pb2 import GetCallerResponse
from peerage.v1.paging_pb2 import PageRequest
from peerage.v1.peers_pb2 import ListPeersRequest
from peerage.v1.sessions_pb2 import Session
from peerage_domain.errors import InvalidArgument, LimitExceeded
from peerage_domain.validation import clean_text
from peerage_gateway.bodies import read_body
from peerage_gateway.console.drafts import Draft, Drafts
from peerage_gateway.console.names import names_of
from peerage_gateway.console.renderer import TEMPLATES
from peerage_gateway.files.readers import FileReaders
from peerage_gateway.stubs import Stubs
from peerage_runtime.offload import offload

PAGE_SIZE = 50
MOST_NAMES = 1000
MAX_FORM_BYTES = 1 << 20
MAX_FORM_FIELDS = 1000


async def read_fields(request: Request) -> dict[str, str]:
    """Merges the query and the posted form. An upload is read later, once its key is checked."""
    body = b"" if _is_upload(request) else await read_body(request, MAX_FORM_BYTES)
    if body.count(b"&") >= MAX_FORM_FIELDS:
        raise LimitExceeded(f"The form has over {MAX_FORM_FIELDS:,} fields.")
    form = await offload(len(body), QueryParams, body)
    return clean_fields({**request.query_params, **form})


def _is_upload(request: Request) -> bool:
    return request.headers.get("content-type", "").startswith("multipart/form-data")


def clean_fields(fields: dict[str, str]) -> dict[str, str]:
    """Browsers send a line break as CRLF."""
    return {name: clean_text(value).replace("\r\n", "\n") for name, value in fields.items()}


@dataclass(slots=True)
class PageContext:
    request: Request
    api: Stubs
    drafts: Drafts
    file_readers: FileReaders
    page: str
    # The method of the form that this page answers, if a redirect came between.
    form_method: str = ""
    # The key has been checked.
    identified: bool = False
    fields: dict[str, str] = field(default_factory=dict)
    caller: GetCallerResponse = field(default_factory=GetCallerResponse)
    # Display names by peer id, for the peers that the page has looked up.
    names: dict[str, str] = field(default_factory=dict)

    def param(self, name: str) -> str:
        return self.fields.get(name, "")

    def int_param(self, name: str, default: int, most: int = 10**9, least: int = 0) -> int:
        given = self.param(name).strip() or str(default)
        if not (given.isdecimal() and len(given) < 12 and least <= int(given) <= most):
            raise InvalidArgument(f"{name} must be a whole number from {least} to {most:,}.")
        return int(given)

    @property
    def workspace(self) -> str:
        return self.param("workspace") or self.caller.key.workspace_id

    @property
    def has_workspace_access(self) -> bool:
        """Decides only what the page offers. The authorizer decides what a call may do."""
        return not (self.caller.key.peer_id or self.caller.key.session_id)

    @property
    def paging(self) -> PageRequest:
        return PageRequest(size=PAGE_SIZE, skip=self.int_param("skip", 0), count_total=True)

    def name(self, peer_id: str) -> str:
        return self.names.get(peer_id, peer_id)

    async def look_up_names(
        self,
        *peer_ids: str,
        sessions: Iterable[Session] = (),
        conclusions: Iterable[Conclusion] = (),
    ) -> None:
        """Fetches display names for these peers, and for those in the sessions and conclusions."""
        wanted = {
            *peer_ids,
            *(peer for session in sessions for peer in session.activity.speaker_ids),
            *(peer for c in conclusions for peer in (c.observed_id, c.observer_id, *c.holder_ids)),
        }
        missing = sorted(wanted - self.names.keys() - {""})[:MOST_NAMES]
        if missing and self.has_workspace_access:
            request = ListPeersRequest(
                workspace_id=self.workspace,
                filter_json=json.dumps({"id": missing}, ensure_ascii=False),
                page=PageRequest(size=MOST_NAMES),
            )
            self.names.update(names_of((await self.api.peers.ListPeers(request)).peers))

    def url(self, page: str, /, **fields: object) -> str:
        """A page of this workspace."""
        query = urlencode({k: v for k, v in {"workspace": self.workspace, **fields}.items() if v})
        return (f"/console/{page}" if page else "/") + (f"?{query}" if query else "")

    def current_url(self, **changed: object) -> str:
        return self.url(self.page, **{**self.fields, "done": "", "message": "", **changed})

    async def save_draft(self, draft: Draft) -> str:
        return await self.drafts.keep(self.caller.key.id, self.workspace, draft)

    async def draft(self) -> Draft:
        return await self.drafts.get(self.caller.key.id, self.param("draft"))

    def redirect(self, page: str, /, **fields: object) -> Response:
        return RedirectResponse(self.url(page, **fields), 303)

    async def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        page = TEMPLATES.get_template(f"{template}.html")
        return HTMLResponse(await page.render_async(ctx=self, **values), status)

    def stream(self, template: str, /, **values: Any) -> Response:
        """Sends the page as it is rendered, so that a loop over a stream shows as it goes."""
        page = TEMPLATES.get_template(f"{template}.html")
        return StreamingResponse(
            page.generate_async(ctx=self, **values),
            media_type="text/html",
            headers={"X-Accel-Buffering": "no"},
        )


Page = Callable[[PageContext], Awaitable[Response]]
