"""Where a webhook may be sent. Nothing here touches the network."""

import re
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from peerage_domain.errors import InvalidArgument
from peerage_domain.validation import check_size

MAX_URL_CHARS = 2048

_BLANK_OR_CONTROL = re.compile(r"[\x00-\x20\x7f\\]")
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Not every supported Python knows that none of these is a public host's.
_SPECIAL = (ip_network("192.0.0.0/24"), ip_network("2001::/23"))


def is_allowed(address: str, *, allow_private: bool) -> bool:
    """Link-local addresses are never allowed: clouds serve their credentials at one."""
    host = _unwrapped(ip_address(address))
    if host.is_link_local or host.is_multicast or host.is_unspecified:
        return False
    if allow_private:
        return True
    routed = host.version == 4 or host in _GLOBAL_UNICAST
    return routed and host.is_global and not any(host in network for network in _SPECIAL)


def check_url(url: str, *, allow_private: bool) -> None:
    """A name is judged at each delivery, by what it resolves to then."""
    check_size("url", url, MAX_URL_CHARS, least=1)
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        raise InvalidArgument("url has a malformed host or port.") from None
    if parts.scheme not in ("http", "https") or not host or port == 0:
        raise InvalidArgument("url must start with http:// or https://, and name a host.")
    if _BLANK_OR_CONTROL.search(url):
        raise InvalidArgument("url may hold no space, backslash or control character.")
    with suppress(ValueError):
        if not is_allowed(host, allow_private=allow_private):
            raise InvalidArgument(refusal(host))


def refusal(host: str) -> str:
    return (
        f"{host} is not at a public address. The operator can allow private ones, "
        "other than link-local, with PEERAGE_WEBHOOK_ALLOW_PRIVATE."
    )


def _unwrapped(host: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    if isinstance(host, IPv4Address):
        return host
    if host in _NAT64:
        return IPv4Address(host.packed[-4:])
    return host.ipv4_mapped or host.sixtofour or host
