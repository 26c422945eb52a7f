"""Calls the model provider that the operator configured. A caller cannot choose another."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx

from peerage_models.endpoint import Endpoint
from peerage_runtime.rpc.server import Headers
from peerage_runtime.settings import Settings

CONNECT_SECONDS = 10
# A shorter one is a placeholder, such as "ollama", and may be a word in any message.
SHORTEST_KEY = 12

# Only listed headers pass, so that an unforeseen one cannot leak a key or a cookie.
_SENT = ("accept", "user-agent", "openai-beta", "anthropic-beta", "http-referer", "x-title")
_RETURNED = (
    "content-type",
    "retry-after",
    "x-should-retry",
    "x-request-id",
    "x-ratelimit-",
    "openai-processing-ms",
)


class Upstream:
    def __init__(self, settings: Settings) -> None:
        self._key = settings.proxy_api_key.get_secret_value().strip()
        self._endpoint = Endpoint(settings.proxy_base_url, model="")
        self._client = httpx.AsyncClient(
            timeout=httpx.Timeout(settings.proxy_timeout_seconds, connect=CONNECT_SECONDS),
            # The gateway's limit on streams and waits bounds them.
            limits=httpx.Limits(max_connections=None),
            **self._endpoint.http_options(),
        )

    @asynccontextmanager
    async def call(
        self, path: str, headers: Headers, body: bytes | None = None
    ) -> AsyncIterator[httpx.Response]:
        """Leaving the block hangs up, so that the provider stops writing."""
        sent = {name: headers[name].encode("latin-1") for name in _SENT if name in headers}
        if self._key:
            sent["authorization"] = f"Bearer {self._key}".encode()
            if key_header := self._endpoint.quirks.key_header:
                sent[key_header] = self._key.encode()
        if body is not None:
            sent["content-type"] = b"application/json"
        base, query = self._endpoint.base_and_query()
        url = httpx.URL(f"{base}/{path}", params=query)
        # Not built by the client, which would add the cookies that other callers were sent.
        request = httpx.Request("GET" if body is None else "POST", url, headers=sent, content=body)
        request.extensions["timeout"] = self._client.timeout.as_dict()
        response = await self._client.send(request, stream=True)
        try:
            yield response
        finally:
            await response.aclose()

    async def read(self, response: httpx.Response) -> bytes:
        """A provider's refusal may quote the key that it was sent."""
        body = await response.aread()
        quotes_key = response.is_error and len(self._key) >= SHORTEST_KEY
        return body.replace(self._key.encode(), b"[secret]") if quotes_key else body

    async def close(self) -> None:
        await self._client.aclose()


def returned_headers(response: httpx.Response) -> dict[str, str]:
    pairs = ((n.decode("latin-1").lower(), v.decode("latin-1")) for n, v in response.headers.raw)
    return {name: value for name, value in pairs if name.startswith(_RETURNED)}
