"""Bounds the calls in flight. Past a bound a call is refused at once, so nothing queues."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Self

from peerage_domain.errors import RateLimited
from peerage_runtime.methods import Method
from peerage_runtime.settings import Settings

# Calls with one reply that wait for background work or for a chat model.
_WAITING = frozenset({"WaitForMemory", "Compact", "MergePeers"})


class Overloaded(RateLimited):
    retry_after = 1

    def __init__(self, room: "Room") -> None:
        super().__init__(
            f"The server is at its limit of {room.size:,} {room.holds} at once; try again "
            f"in {self.retry_after} s."
        )


@dataclass(slots=True)
class Room:
    holds: str
    size: int
    taken: int = 0

    def enter(self) -> None:
        if self.taken >= self.size:
            raise Overloaded(self)
        self.taken += 1

    def leave(self) -> None:
        self.taken -= 1


class Place:
    """One request's place in a room, until its `with` block ends."""

    __slots__ = ("_room", "was_refused")

    def __init__(self, room: Room) -> None:
        room.enter()
        self._room: Room | None = room
        self.was_refused = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._room:
            self._room.leave()
            self._room = None

    def move_to(self, room: Room) -> None:
        if self._room and self._room is not room:
            self.was_refused = room.taken >= room.size
            room.enter()
            self._room.leave()
            self._room = room


# An HTTP request takes one place before its body is read, and all of its calls share that.
http_place: ContextVar[Place | None] = ContextVar("http_place", default=None)


@dataclass(frozen=True, slots=True)
class Rooms:
    """Counted apart, so that neither waiters nor callers with no key can starve ordinary calls."""

    calls: Room
    long_calls: Room
    pages: Room

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(
            Room("calls", settings.max_calls),
            Room("streams and waits", settings.max_long_calls),
            Room("page requests", settings.max_calls),
        )


def is_long(method: Method, request: Any) -> bool:
    """For a call with one reply. Every stream is long."""
    return method.name in _WAITING or getattr(request, "wait", False)
