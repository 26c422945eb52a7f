"""Signs in and out. The key is kept in a cookie that only the console reads."""

from contextlib import suppress
from urllib.parse import quote

from starlette.responses import RedirectResponse, Response

from peerage.v1.keys_pb2 import GetCallerRequest
from peerage_domain.errors import PeerageError, Unauthenticated
from peerage_gateway.console.page_context import PageContext
from peerage_gateway.stubs import caller_headers

COOKIE = "peerage_key"
# Browsers drop a longer one.
MAX_COOKIE_CHARS = 4000


def call_with(key: str) -> None:
    caller_headers.set({"authorization": f"Bearer {key}"} if key else {})


async def form(ctx: PageContext) -> Response:
    return await ctx.render("sign_in", problem="", back="/")


async def demand(ctx: PageContext, error: PeerageError) -> Response:
    """Shows the sign-in form in place of a page that needs a key, and returns to that page."""
    problem = str(error) if COOKIE in ctx.request.cookies else ""
    back = ctx.current_url() if ctx.request.method == "GET" else "/"
    response = await ctx.render("sign_in", 401, problem=problem, back=back)
    if problem:
        response.delete_cookie(COOKIE, httponly=True)
    return response


async def sign_in(ctx: PageContext) -> Response:
    """A wrong key goes in the cookie too, and the page that it leads to says what is wrong."""
    key = quote(ctx.param("key").strip().removeprefix("Bearer "))[:MAX_COOKIE_CHARS]
    back = ctx.param("back") if ctx.param("back").startswith("/console/") else "/"
    response = RedirectResponse(back, 303)
    call_with(key)
    with suppress(Unauthenticated):
        if not (await ctx.api.keys.GetCaller(GetCallerRequest())).auth_enabled:
            return response
    # The origin shows whether a reverse proxy terminated TLS.
    origin = ctx.request.headers.get("origin", "")
    secure = ctx.request.scope["scheme"] == "https" or origin.startswith("https:")
    response.set_cookie(COOKIE, key, httponly=True, samesite="lax", secure=secure)
    return response


async def sign_out(_: PageContext) -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(COOKIE, httponly=True)
    return response
