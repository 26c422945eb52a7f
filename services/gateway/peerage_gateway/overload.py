"""Bounds the calls and the bytes in flight. Past a bound a call is refused, so nothing queues."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Self

from peerage_domain.errors import RateLimited
from peerage_runtime.offload import SMALL_INPUT
from peerage_runtime.rpc.methods import Method
from peerage_runtime.settings import Settings

# A workspace gets more while it holds less than this many times what is free. Alone it reaches
# four fifths of a room, and each further one that is busy leaves some for the next.
SHARE_OF_FREE = 4

# Calls with one reply that wait for background work or for a chat model.
_WAITING = frozenset({"WaitForMemory", "Compact", "MergePeers"})


class Overloaded(RateLimited):
    retry_after = 1

    def __init__(self, who: str, room: "Room") -> None:
        super().__init__(
            f"{who} limit of {room.size:,} {room.holds} at once; try again in {self.retry_after} s."
        )


@dataclass(slots=True)
class Room:
    holds: str
    size: int
    taken: int = 0
    by_workspace: dict[str | None, int] = field(default_factory=dict)

    def enter(self, workspace: str | None, amount: int = 1) -> None:
        """None is a workspace that is not known yet, and has no share to keep to."""
        held, free = self.by_workspace.get(workspace, 0), self.size - self.taken
        if amount > free:
            raise Overloaded("The server is at its", self)
        if workspace is not None and held >= SHARE_OF_FREE * free:
            raise Overloaded("The workspace has used its share of the server's", self)
        self.taken += amount
        self.by_workspace[workspace] = held + amount

    def leave(self, workspace: str | None, amount: int = 1) -> None:
        self.taken -= amount
        if held := self.by_workspace.pop(workspace) - amount:
            self.by_workspace[workspace] = held


@dataclass(frozen=True, slots=True)
class Rooms:
    """Counted apart, so that neither waiters nor callers with no key can starve ordinary calls."""

    calls: Room
    long_calls: Room
    pages: Room
    bodies: Room

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(
            Room("calls", settings.max_calls),
            Room("streams and waits", settings.max_long_calls),
            Room("page requests", settings.max_calls),
            Room("bytes of requests", settings.max_request_mib_at_once << 20),
        )


class Place:
    """What one request holds, until its `with` block ends."""

    __slots__ = ("_bodies", "_bytes", "_room", "was_refused", "workspace")

    def __init__(self, room: Room, bodies: Room) -> None:
        room.enter(None)
        self._room: Room | None = room
        self._bodies = bodies
        self._bytes = 0
        self.workspace: str | None = None
        self.was_refused = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._leave()

    def move_to(self, room: Room) -> None:
        if self._room is not room:
            self._retake(room, self.workspace, self._bytes)

    def count_for(self, workspace: str) -> None:
        if self.workspace != workspace:
            self._retake(self._room, workspace, self._bytes)

    def hold_body(self, size: int) -> None:
        """A small body is not counted, so that large ones cannot keep it out."""
        if size > max(self._bytes, SMALL_INPUT):
            self._retake(self._room, self.workspace, size)

    def _retake(self, room: Room | None, workspace: str | None, size: int) -> None:
        """A refused request keeps its old place, since over MCP it may make another call."""
        if room is None or (had := self._room) is None:
            return
        had_bytes = self._bytes
        self._leave()
        try:
            self._enter(room, workspace, size)
        except Overloaded:
            self.was_refused = True
            self._leave()
            self._enter(had, None, had_bytes)
            raise

    def _enter(self, room: Room, workspace: str | None, size: int) -> None:
        room.enter(workspace)
        self._room, self.workspace = room, workspace
        if size:
            self._bodies.enter(workspace, size)
            self._bytes = size

    def _leave(self) -> None:
        if self._room:
            self._room.leave(self.workspace)
        if self._bytes:
            self._bodies.leave(self.workspace, self._bytes)
        self._room, self._bytes = None, 0


# A request takes one place before its body is parsed, and all of its calls share that.
current_place: ContextVar[Place] = ContextVar("current_place")


def is_long(method: Method, request: Any) -> bool:
    """For a call with one reply. Every stream is long."""
    return method.name in _WAITING or getattr(request, "wait", False)
