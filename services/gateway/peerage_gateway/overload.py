"""Limits the calls and bytes in flight. A call over a limit is refused, never queued."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Self

from peerage_domain.errors import RateLimited
from peerage_runtime.offload import SMALL_INPUT
from peerage_runtime.rpc.methods import Method
from peerage_runtime.settings import Settings

# A workspace may take more while it holds less than this many times the free capacity. Alone it can
# reach four fifths of a limit, and each further busy workspace leaves some for the next.
SHARE_OF_FREE = 4

# Calls with one reply that wait for background work or for a chat model.
_WAITING = frozenset({"WaitForMemory", "Compact", "MergePeers"})


class Overloaded(RateLimited):
    retry_after = 1

    def __init__(self, who: str, capacity: "Capacity") -> None:
        super().__init__(
            f"{who} limit of {capacity.size:,} {capacity.unit} at once; "
            f"try again in {self.retry_after} s."
        )


@dataclass(slots=True)
class Capacity:
    """One limit, and how much of it each workspace is using."""

    unit: str
    size: int
    taken: int = 0
    by_workspace: dict[str | None, int] = field(default_factory=dict)

    def acquire(self, workspace: str | None, amount: int = 1) -> None:
        """`workspace` is None while it is unknown. Only the overall limit applies then."""
        held, free = self.by_workspace.get(workspace, 0), self.size - self.taken
        if amount > free:
            raise Overloaded("The server is at its", self)
        if workspace is not None and held >= SHARE_OF_FREE * free:
            raise Overloaded("The workspace has used its share of the server's", self)
        self.taken += amount
        self.by_workspace[workspace] = held + amount

    def release(self, workspace: str | None, amount: int = 1) -> None:
        self.taken -= amount
        if held := self.by_workspace.pop(workspace) - amount:
            self.by_workspace[workspace] = held


@dataclass(frozen=True, slots=True)
class Capacities:
    """Separate limits, so that waiting calls and keyless callers cannot starve ordinary calls."""

    calls: Capacity
    long_calls: Capacity
    pages: Capacity
    bodies: Capacity

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(
            Capacity("calls", settings.max_calls),
            Capacity("streams and waits", settings.max_long_calls),
            Capacity("page requests", settings.max_calls),
            Capacity("bytes of requests", settings.max_request_mib_at_once << 20),
        )


class Reservation:
    """The capacity that one request holds, until its `with` block ends."""

    __slots__ = ("_bodies", "_bytes", "_capacity", "was_refused", "workspace")

    def __init__(self, capacity: Capacity, bodies: Capacity) -> None:
        capacity.acquire(None)
        self._capacity: Capacity | None = capacity
        self._bodies = bodies
        self._bytes = 0
        self.workspace: str | None = None
        self.was_refused = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._release()

    def move_to(self, capacity: Capacity) -> None:
        if self._capacity is not capacity:
            self._change(capacity, self.workspace, self._bytes)

    def charge_to(self, workspace: str) -> None:
        if self.workspace != workspace:
            self._change(self._capacity, workspace, self._bytes)

    def reserve_body(self, size: int) -> None:
        """A small body is not counted, so that large ones cannot keep it out."""
        if size > max(self._bytes, SMALL_INPUT):
            self._change(self._capacity, self.workspace, size)

    def _change(self, capacity: Capacity | None, workspace: str | None, size: int) -> None:
        """If refused, the request keeps what it had, since over MCP it may make another call."""
        if capacity is None or (previous := self._capacity) is None:
            return
        previous_bytes = self._bytes
        self._release()
        try:
            self._acquire(capacity, workspace, size)
        except Overloaded:
            self.was_refused = True
            self._release()
            self._acquire(previous, None, previous_bytes)
            raise

    def _acquire(self, capacity: Capacity, workspace: str | None, size: int) -> None:
        capacity.acquire(workspace)
        self._capacity, self.workspace = capacity, workspace
        if size:
            self._bodies.acquire(workspace, size)
            self._bytes = size

    def _release(self) -> None:
        if self._capacity:
            self._capacity.release(self.workspace)
        if self._bytes:
            self._bodies.release(self.workspace, self._bytes)
        self._capacity, self._bytes = None, 0


# A request makes one reservation before its body is parsed, and all of its calls share it.
current_reservation: ContextVar[Reservation] = ContextVar("current_place")


def is_long(method: Method, request: Any) -> bool:
    """Whether a call with one reply may wait a long time. Streams always count as long."""
    return method.name in _WAITING or getattr(request, "wait", False)
