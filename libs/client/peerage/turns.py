"""What the framework adapters share: storing each turn, and fetching its briefing."""

import logging
from collections.abc import Callable, Hashable, Sequence
from datetime import UTC, timedelta
from threading import Lock
from typing import Any, NamedTuple, TypedDict

from peerage.context import memory_block
from peerage.errors import NotFound, PeerageError
from peerage.sync.client import Client
from peerage.v1.conversations_pb2 import BeginTurnResponse

MAX_QUERY_CHARS = 4000
EARLIER_TURNS = 8
# A run that fails never finishes its turn, so the oldest are let go.
MAX_OPEN_TURNS = 1000

log = logging.getLogger("peerage")

# An id, or a function that finds it in the context that the application gave to the run.
Id = str | Callable[[Any], str]


class MemoryOptions(TypedDict, total=False):
    session: Id
    max_tokens: int
    project: str
    url: str
    api_key: str
    workspace: str
    # Seconds that the agent waits for one call to Peerage.
    timeout: float


class Exchange(NamedTuple):
    """What the user said, and the assistant's last reply to it."""

    text: str
    reply: str = ""


class _OpenTurn(NamedTuple):
    user: str
    query: str
    session: str
    begun: BeginTurnResponse


class TurnMemory:
    """No step raises for a failed call: an agent goes on when memory is down.

    `run` is any value that stays the same through one turn's model calls. The client is the
    blocking one, which unlike the other is not tied to one event loop.
    """

    def __init__(self, user: Id, options: MemoryOptions) -> None:
        if unknown := options.keys() - MemoryOptions.__optional_keys__:
            raise TypeError(f"PeerageMemory() got an unexpected keyword argument {min(unknown)!r}")
        self._user, self._options = user, options
        self._open: dict[Hashable, _OpenTurn] = {}
        self._lock = Lock()
        self._client = Client(
            options.get("url"),
            api_key=options.get("api_key"),
            workspace=options.get("workspace"),
            timeout=options.get("timeout", 3),
            retries=1,
        )

    def begin(
        self,
        run: Hashable,
        context: Any,
        history: Sequence[Exchange],
        *,
        resumed: bool,
        thread: str = "",
    ) -> None:
        """Stores the user's newest words. `resumed` says that the model has begun to reply."""
        user, said = _found(self._user, context), history[-1].text
        if not said.strip() or (resumed and (user, run) in self._open):
            return
        session = _found(self._options.get("session", ""), context)
        fields = _history_fields(history) | {"peer_id": user, "named_session_id": session}
        fields["conversation_id"] = "" if session else thread
        try:
            begun = self._client.call("BeginTurn", resumed=resumed, **fields)
            if resumed and not begun.message_id:  # An earlier step of the run had no memory.
                begun = self._client.call("BeginTurn", **fields)
        except PeerageError as problem:
            log.warning("Peerage: This turn may not be stored. %s", problem)
            return
        with self._lock:
            self._open[user, run] = _OpenTurn(user, said[:MAX_QUERY_CHARS], session, begun)
            if len(self._open) > MAX_OPEN_TURNS:
                del self._open[next(iter(self._open))]

    def brief(self, context: Any, said: str) -> str:
        user, query = _found(self._user, context), said[:MAX_QUERY_CHARS]
        try:
            briefing = self._client.call(
                "Brief",
                observed_id=user,
                turn=query,
                max_tokens=self._options.get("max_tokens", 800),
                project=self._options.get("project"),
                text_only=True,
                **self._before_turn(user, query),
            )
        except NotFound:
            return ""
        except PeerageError as problem:
            log.warning("Peerage: Nothing is recalled for this turn. %s", problem)
            return ""
        return memory_block(briefing.text)

    def words_in(self, context: Any, transcript: str) -> str:
        """What the user said in the newest open turn, preferring one that `transcript` quotes."""
        user = _found(self._user, context)
        with self._lock:
            said = [turn.query for turn in reversed(self._open.values()) if turn.user == user]
        return max(said, key=lambda words: words in transcript, default="")

    def finish(self, run: Hashable, context: Any, reply: str) -> None:
        user = _found(self._user, context)
        with self._lock:
            turn = self._open.pop((user, run), None)
        if not (turn and turn.begun.message_id and reply.strip()):
            return
        try:
            self._client.call(
                "FinishTurn",
                peer_id=user,
                named_session_id=turn.session,
                message_id=turn.begun.message_id,
                began_at=turn.begun.began_at,
                replies=[{"text": reply}],
            )
        except PeerageError as problem:
            log.warning("Peerage: This reply may not be stored. %s", problem)

    def _before_turn(self, user: str, query: str) -> dict[str, Any]:
        """Limits a briefing to before the turn, so each step of a tool loop gets the same one."""
        with self._lock:
            same = [t.begun for t in self._open.values() if (t.user, t.query) == (user, query)]
        if not (same and same[-1].message_id):
            return {}
        moment = same[-1].began_at.ToDatetime(UTC) - timedelta(microseconds=1)
        return {"session_id": same[-1].session_id, "limits": {"as_of": moment}}


def _history_fields(history: Sequence[Exchange]) -> dict[str, Any]:
    *earlier, newest = history[-EARLIER_TURNS - 1 :]
    return {
        "text": newest.text,
        "earlier": [turn._asdict() for turn in earlier],
        "skipped_count": len(history) - len(earlier) - 1,
    }


def _found(given: Id, context: Any) -> str:
    return given(context) if callable(given) else given
