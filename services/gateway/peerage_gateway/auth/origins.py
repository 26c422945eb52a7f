"""Keeps web pages on other sites from using the server through their visitor's browser."""

import ipaddress
from dataclasses import dataclass
from functools import lru_cache

from peerage_domain.errors import PermissionDenied
from peerage_runtime.rpc.server import Headers
from peerage_runtime.settings import Settings


@dataclass(frozen=True, slots=True)
class OriginRules:
    hosts: frozenset[str]
    origins: frozenset[str]
    auth_enabled: bool

    @classmethod
    def of(cls, settings: Settings) -> "OriginRules":
        auth_enabled = bool(settings.auth_secret)
        named = {_without_port(host) for host in _listed(settings.allowed_hosts)}
        # With authentication on, DNS rebinding gains nothing: the page has no key.
        hosts = {"*"} if auth_enabled and not named else named | {settings.host.lower()}
        return cls(frozenset(hosts), frozenset(_listed(settings.allowed_origins)), auth_enabled)

    def check(self, headers: Headers, *, is_page: bool) -> None:
        """`is_page`: the request gets a page, which a link on any site may lead to."""
        host = headers.get("host", "").lower()
        if not _is_known_host(host, self.hosts):
            raise PermissionDenied(
                f"This server does not answer to the host {host[:100]!r}; "
                "add it to PEERAGE_ALLOWED_HOSTS."
            )
        # Browsers attach cookies by themselves, but never a bearer key.
        if self.auth_enabled and headers.get("authorization", "").lower().startswith("bearer "):
            return
        followed_link = is_page and headers.get("sec-fetch-dest") == "document"
        if not (followed_link or self._is_from_known_page(headers, host)):
            raise PermissionDenied(
                "A page on another site may not call this server; "
                "add its origin to PEERAGE_ALLOWED_ORIGINS."
            )

    def _is_from_known_page(self, headers: Headers, host: str) -> bool:
        origin, site = headers.get("origin", "").lower(), headers.get("sec-fetch-site")
        if origin and (origin in self.origins or "*" in self.origins):
            return True
        if site:
            return site in ("same-origin", "none")
        return origin in ("", f"http://{host}", f"https://{host}")


@lru_cache(maxsize=256)
def _is_known_host(host: str, allowed: frozenset[str]) -> bool:
    """An IP address is always accepted, because DNS rebinding needs a name."""
    name = _without_port(host)
    if "*" in allowed or name in allowed or name in ("", "localhost"):
        return True
    if any(entry.startswith("*.") and name.endswith(entry[1:]) for entry in allowed):
        return True
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _listed(setting: str) -> list[str]:
    return [entry.rstrip("/") for entry in setting.lower().replace(",", " ").split()]
