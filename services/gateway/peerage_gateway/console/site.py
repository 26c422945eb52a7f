"""Routes a request to its page, with the cookie's key as the caller."""

from functools import partial
from importlib.resources import files

from opentelemetry.trace import SpanKind
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from peerage.v1.keys_pb2 import GetCallerRequest
from peerage_domain.errors import NotFound
from peerage_gateway.console import forms
from peerage_gateway.console.drafts import Drafts
from peerage_gateway.console.page_context import Page, PageContext, read_fields
from peerage_gateway.console.pages import (
    ask,
    briefing,
    conclusions,
    edits,
    erasure,
    imports,
    peers,
    queue,
    search,
    sessions,
    sign_in,
    workspaces,
)
from peerage_gateway.files.readers import FileReaders
from peerage_gateway.stubs import Stubs
from peerage_runtime.rpc.errors import public_error
from peerage_runtime.telemetry.spans import span

# Ids go in the query, so that a plain form can fill them in.
PAGES: dict[tuple[str, str], Page] = {
    ("GET", ""): workspaces.home,
    ("GET", "workspace"): workspaces.workspace,
    ("GET", "peers"): workspaces.peers,
    ("GET", "sessions"): workspaces.sessions,
    ("GET", "session"): sessions.session,
    ("GET", "search"): search.search,
    ("GET", "peer"): peers.profile,
    ("GET", "conclusions"): peers.conclusions,
    ("GET", "briefing"): briefing.briefing,
    ("GET", "timeline"): peers.timeline,
    ("GET", "conclusion"): conclusions.explained,
    ("POST", "correction"): forms.keep,
    ("GET", "correction"): forms.from_draft(edits.preview_correction),
    ("POST", "correct"): edits.apply,
    **{("GET", change): edits.preview for change in ("pin", "retract", "restore", "undo")},
    **{("POST", change): edits.apply for change in ("pin", "retract", "restore", "undo")},
    ("GET", "forget"): erasure.preview,
    ("POST", "forget"): erasure.forget,
    ("GET", "receipt"): erasure.receipt,
    ("GET", "receipts"): erasure.receipts,
    ("GET", "import"): imports.form,
    ("POST", "upload"): imports.upload,
    ("GET", "upload"): imports.preview,
    ("POST", "import"): imports.run,
    ("GET", "imported"): imports.outcome,
    ("POST", "sample"): imports.sample,
    ("GET", "ask"): forms.from_draft(ask.answer, blank=ask.question),
    ("POST", "ask"): forms.keep,
    ("GET", "context"): ask.context,
    ("GET", "queue"): queue.queue,
    ("POST", "retry"): queue.retry,
    ("GET", "usage"): queue.usage,
    ("GET", "problem"): forms.problem,
}
KEYLESS_PAGES: dict[tuple[str, str], Page] = {
    ("GET", "sign-in"): sign_in.form,
    ("POST", "sign-in"): sign_in.sign_in,
    ("POST", "sign-out"): sign_in.sign_out,
}
ASSETS = {"console.css": "text/css", "icon.svg": "image/svg+xml"}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class Site:
    def __init__(self, api: Stubs, drafts: Drafts, file_readers: FileReaders) -> None:
        self._new_context = partial(PageContext, api=api, drafts=drafts, file_readers=file_readers)
        static = files(__package__) / "static"
        self._assets = {name: (static / name).read_bytes() for name in ASSETS}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        name = scope["path"].removeprefix("/console").strip("/")
        with span(scope["method"], SpanKind.SERVER):
            if name in ASSETS:
                response = Response(self._assets[name], media_type=ASSETS[name])
            else:
                response = await self._respond(
                    self._new_context(Request(scope, receive), page=name)
                )
            # Pages are not cached, so that the browser keeps nothing that is later erased.
            caching = "max-age=300" if name in ASSETS else "no-store"
            response.headers.update(HEADERS | {"Cache-Control": caching})
            await response(scope, receive, send)

    async def _respond(self, ctx: PageContext) -> Response:
        method = ctx.request.method
        route = ("GET" if method == "HEAD" else method, ctx.page)
        try:
            ctx.fields = await read_fields(ctx.request)
            if route in KEYLESS_PAGES:
                return await KEYLESS_PAGES[route](ctx)
            sign_in.call_with(ctx.request.cookies.get(sign_in.COOKIE, ""))
            ctx.caller = await ctx.api.keys.GetCaller(GetCallerRequest())
            ctx.identified = True
            if route not in PAGES:
                raise NotFound("page", ctx.page, "check the address")
            return await PAGES[route](ctx)
        except Exception as problem:
            error = public_error(problem)
        if error.status == "UNAUTHENTICATED":
            return await sign_in.demand(ctx, error)
        return await forms.failed(ctx, error)
