"""Keeps the visitor's key in a cookie that only the console reads."""

from contextlib import suppress
from urllib.parse import quote

from starlette.responses import RedirectResponse, Response

from peerage.v1.keys_pb2 import GetCallerRequest
from peerage_domain.errors import PeerageError, Unauthenticated
from peerage_gateway.console.visit import Visit
from peerage_gateway.stubs import caller_headers

COOKIE = "peerage_key"
# Browsers drop a longer one.
MAX_COOKIE_CHARS = 4000


def call_with(key: str) -> None:
    caller_headers.set({"authorization": f"Bearer {key}"} if key else {})


async def form(visit: Visit) -> Response:
    return await visit.show("sign_in", problem="", back="/")


async def demand(visit: Visit, error: PeerageError) -> Response:
    """Stands in for a page that needs a key, and leads back to it."""
    problem = str(error) if COOKIE in visit.request.cookies else ""
    back = visit.here() if visit.request.method == "GET" else "/"
    response = await visit.show("sign_in", 401, problem=problem, back=back)
    if problem:
        response.delete_cookie(COOKIE, httponly=True)
    return response


async def sign_in(visit: Visit) -> Response:
    """A wrong key goes in the cookie too, and the page that it leads to says what is wrong."""
    key = quote(visit.text("key").strip().removeprefix("Bearer "))[:MAX_COOKIE_CHARS]
    back = visit.text("back") if visit.text("back").startswith("/console/") else "/"
    response = RedirectResponse(back, 303)
    call_with(key)
    with suppress(Unauthenticated):
        if not (await visit.api.keys.GetCaller(GetCallerRequest())).auth_enabled:
            return response
    # The origin tells of TLS that ends at a proxy.
    origin = visit.request.headers.get("origin", "")
    secure = visit.request.scope["scheme"] == "https" or origin.startswith("https:")
    response.set_cookie(COOKIE, key, httponly=True, samesite="lax", secure=secure)
    return response


async def sign_out(_: Visit) -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(COOKIE, httponly=True)
    return response
