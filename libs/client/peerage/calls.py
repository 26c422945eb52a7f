"""Builds requests, resolves the server's address and decides when to retry. It does no I/O."""

import difflib
import importlib
import os
import pkgutil
import random
import uuid
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self
from urllib.parse import urlsplit

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

import peerage.v1
from peerage.errors import InvalidArgument, PeerageError
from peerage.values import sendable

DEFAULT_URL = "127.0.0.1:50051"
DEFAULT_WORKSPACE = "default"
CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
)

_TLS_BY_SCHEME = {"grpc": False, "http": False, "grpcs": True, "https": True}
# A second run of these leaves the same state and gives the same answer as the first.
_READS = ("Get", "List", "Search", "Explain", "Count", "Preview", "Wait", "Watch", "Chat", "Brief")
_REPEATABLE = (*_READS, "Ensure", "Update", "Set", "Change", "Pin", "Upload", "Finish")


@dataclass(frozen=True, slots=True)
class Rpc:
    name: str
    path: str
    request_type: type[Message]
    response_type: type[Message]

    def request(self, fields: dict[str, Any]) -> Message:
        try:
            return self.request_type(**sendable(fields))
        except (TypeError, ValueError) as problem:
            raise InvalidArgument(f"{self.name}: {problem}") from None


@dataclass(frozen=True, slots=True)
class Target:
    address: str
    tls: bool
    workspace: str
    timeout: float | None
    retries: int
    api_key: str = field(repr=False)

    @classmethod
    def resolve(
        cls,
        url: str | None,
        api_key: str | None,
        workspace: str | None,
        timeout: float | None,
        retries: int,
    ) -> Self:
        address, tls = _parse_url(url or os.environ.get("PEERAGE_URL") or DEFAULT_URL)
        workspace = workspace or os.environ.get("PEERAGE_WORKSPACE") or DEFAULT_WORKSPACE
        key = (os.environ.get("PEERAGE_API_KEY", "") if api_key is None else api_key).strip()
        if not (key.isascii() and key.isprintable()):
            raise InvalidArgument("The API key holds a character that no key has; copy it again.")
        return cls(address, tls, sendable(workspace), timeout, retries, key)

    @property
    def headers(self) -> tuple[tuple[str, str], ...]:
        return (("authorization", f"Bearer {self.api_key}"),) if self.api_key else ()

    def completed(self, request: Any) -> Any:
        """A copy with the workspace and a request id, where it takes them and has none."""
        copy = type(request)()
        copy.CopyFrom(request)
        for name, value in (("workspace_id", self.workspace), ("request_id", uuid.uuid4().hex)):
            if getattr(copy, name, None) == "":
                setattr(copy, name, value)
        return copy

    def pause(self, rpc: Rpc, request: Any, error: PeerageError, attempt: int) -> float | None:
        """Seconds until the next attempt, or None if there must be none."""
        # An erasure may end the key that asked for it, and version 0.1.0 ignores its request id.
        keyed = hasattr(request, "request_id") and rpc.name != "Forget"
        repeatable = keyed or rpc.name.startswith(_REPEATABLE)
        safe = error.reason == "RATE_LIMITED" or (error.reason == "UNAVAILABLE" and repeatable)
        if not safe or attempt >= self.retries:
            return None
        return min(0.25 * 2.0**attempt, 8) * random.uniform(0.75, 1.25)


def rpc_named(name: str) -> Rpc:
    rpcs = _rpcs()
    if name not in rpcs:
        close = difflib.get_close_matches(name, rpcs, n=1)
        raise InvalidArgument(f"No RPC {name!r}." + (f" Did you mean {close[0]}?" if close else ""))
    return rpcs[name]


def items_of(page: Message) -> Any:
    """The one list in a reply that has a `page`."""
    return next(getattr(page, f.name) for f in page.DESCRIPTOR.fields if f.is_repeated)


@cache
def _rpcs() -> dict[str, Rpc]:
    names = (found.name for found in pkgutil.iter_modules(peerage.v1.__path__))
    modules = [importlib.import_module(f"peerage.v1.{n}") for n in names if n.endswith("_pb2")]
    return {
        method.name: Rpc(
            method.name,
            f"/{service.full_name}/{method.name}",
            GetMessageClass(method.input_type),
            GetMessageClass(method.output_type),
        )
        for module in modules
        for service in module.DESCRIPTOR.services_by_name.values()
        for method in service.methods
    }


def _parse_url(url: str) -> tuple[str, bool]:
    advice = f"{url!r} is no Peerage address; give host:port, or grpcs://host:port for TLS."
    try:
        parts = urlsplit(url.strip() if "://" in url else f"grpc://{url.strip()}")
        port = parts.port
    except ValueError:
        raise InvalidArgument(advice) from None
    if parts.scheme not in _TLS_BY_SCHEME or not parts.hostname or parts.path.strip("/"):
        raise InvalidArgument(advice)
    tls = _TLS_BY_SCHEME[parts.scheme]
    return (parts.netloc if port else f"{parts.netloc}:{443 if tls else 50051}"), tls
