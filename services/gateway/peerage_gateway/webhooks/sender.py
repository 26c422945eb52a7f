"""Makes one POST, to an address that has been checked."""

import asyncio
import socket
from collections.abc import Mapping

import httpx

from peerage_gateway.webhooks.addresses import is_allowed, refusal

TIMEOUT_SECONDS = 10
CONNECT_SECONDS = 4


class Undelivered(Exception):
    """The message is shown as the delivery's last error. It never quotes the receiver."""


class WebhookSender:
    def __init__(self, *, allow_private: bool) -> None:
        self._allow_private = allow_private
        self._tls = httpx.create_ssl_context()

    async def post(self, url: str, body: bytes, headers: Mapping[str, str]) -> None:
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                status = await self._post(httpx.URL(url), body, headers)
        except (TimeoutError, httpx.TimeoutException):
            raise Undelivered("The receiver did not answer in time.") from None
        except socket.gaierror:
            raise Undelivered("The receiver's name does not resolve.") from None
        except httpx.ConnectError as problem:
            raise Undelivered(f"Could not connect to the receiver: {problem}"[:300]) from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as problem:
            raise Undelivered(f"The request failed with {type(problem).__name__}.") from None
        if not 200 <= status < 300:
            advice = "; redirects are not followed" if 300 <= status < 400 else ""
            raise Undelivered(f"The receiver answered {status}{advice}.")

    async def _post(self, url: httpx.URL, body: bytes, headers: Mapping[str, str]) -> int:
        *others, last = await self._checked_addresses(url.raw_host.decode())
        for address in others:
            try:
                return await self._post_at(address, url, body, headers)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return await self._post_at(last, url, body, headers)

    async def _checked_addresses(self, host: str) -> list[str]:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(place[0]) for *_, place in found))
        if not all(is_allowed(a, allow_private=self._allow_private) for a in addresses):
            raise Undelivered(refusal(host))
        return addresses

    async def _post_at(
        self, address: str, url: httpx.URL, body: bytes, headers: Mapping[str, str]
    ) -> int:
        """Connects to the address itself, so that a second lookup cannot give another one.

        Each POST has a client of its own: a shared one would pool connections and cookies by
        address, across the names that share it.
        """
        timeout = httpx.Timeout(TIMEOUT_SECONDS, connect=CONNECT_SECONDS)
        async with (
            httpx.AsyncClient(verify=self._tls, trust_env=False, timeout=timeout) as client,
            client.stream(
                "POST",
                url.copy_with(host=address),
                content=body,
                headers={**headers, "Host": url.netloc.decode()},
                extensions={"sni_hostname": url.raw_host.decode()},
            ) as response,
        ):
            return response.status_code
