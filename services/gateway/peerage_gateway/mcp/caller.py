"""The workspace, peer and session that a tool acts for, and the RPCs that it calls."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any, Protocol, Self

from peerage.v1.keys_pb2 import Key

DEFAULT_WORKSPACE = "default"
DEFAULT_PEER = "user"
DEFAULT_SESSION = "mcp"


class Rpcs(Protocol):
    async def call(self, name: str, /, **fields: Any) -> Any: ...

    def stream(self, name: str, /, **fields: Any) -> AsyncGenerator[Any, None]: ...


@dataclass(frozen=True, slots=True)
class Defaults:
    """What the client's set-up names. An empty one comes from the key."""

    workspace: str = ""
    peer: str = ""
    session: str = ""


@dataclass(frozen=True, slots=True)
class Caller:
    rpcs: Rpcs
    key: Key
    workspace: str
    peer: str
    session: str

    @classmethod
    async def of(cls, rpcs: Rpcs, defaults: Defaults) -> Self:
        key = (await rpcs.call("GetCaller")).key
        return cls(
            rpcs,
            key,
            defaults.workspace or key.workspace_id or DEFAULT_WORKSPACE,
            defaults.peer or key.peer_id or DEFAULT_PEER,
            defaults.session or key.session_id or DEFAULT_SESSION,
        )

    async def call(self, name: str, /, **fields: Any) -> Any:
        return await self.rpcs.call(name, workspace_id=self.workspace, **fields)

    async def last_of(self, name: str, /, **fields: Any) -> Any:
        last = None
        async for reply in self.rpcs.stream(name, workspace_id=self.workspace, **fields):
            last = reply
        return last
