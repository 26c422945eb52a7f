"""The two steps of an agent with memory: a briefing before a turn, and storing it afterwards."""

import hashlib
import json
import logging
from collections.abc import Callable, Sequence
from typing import Any, TypedDict

from peerage.context import memory_block
from peerage.errors import AlreadyExists, DeadlineExceeded, NotFound, PeerageError
from peerage.sync.client import Client
from peerage.values import message, pieces

MAX_QUERY_CHARS = 4000
MAX_MESSAGE_CHARS = 25_000

log = logging.getLogger("peerage")

# An id, or a function that finds it in the context that the application gave to the run.
Id = str | Callable[[Any], str]


class MemoryOptions(TypedDict, total=False):
    session: Id
    assistant: str
    max_tokens: int
    project: str
    url: str
    api_key: str
    workspace: str
    # Seconds that the agent waits for one call to Peerage.
    timeout: float


class TurnMemory:
    """Neither step raises for a failed call: an agent goes on when memory is down.

    Its client is the blocking one, which unlike the other is not tied to one event loop.
    """

    def __init__(self, framework: str, user: Id, options: MemoryOptions) -> None:
        if unknown := options.keys() - MemoryOptions.__optional_keys__:
            raise TypeError(f"PeerageMemory() got an unexpected keyword argument {min(unknown)!r}")
        self._framework, self._user, self._options = framework, user, options
        self._assistant = options.get("assistant", "assistant")
        # Peerage takes a peer of the default name for an assistant without being told.
        self._introduced = "assistant" not in options
        self.client = Client(
            options.get("url"),
            api_key=options.get("api_key"),
            workspace=options.get("workspace"),
            timeout=options.get("timeout", 3),
            retries=1,
        )

    def brief(self, context: Any, said: str) -> str:
        user = _found(self._user, context)
        try:
            briefing = self.client.call(
                "Brief",
                observer_id=user,
                observed_id=user,
                turn=said[:MAX_QUERY_CHARS],
                max_tokens=self._options.get("max_tokens", 800),
                project=self._options.get("project"),
                text_only=True,
            )
        except NotFound:
            return ""
        except PeerageError as problem:
            log.warning("Peerage: Nothing is recalled for this turn. %s", problem)
            return ""
        return memory_block(briefing.text)

    def store(
        self, context: Any, conversation: Sequence[str], reply: str, thread: str = ""
    ) -> None:
        """`conversation` is the text of each message, and ends with the user's newest."""
        user = _found(self._user, context)
        default = f"{self._framework}:{thread.replace('/', '%2F') or user}"
        session = _found(self._options.get("session", default), context)
        # Only the user's words teach anything, since a reply may repeat what was recalled.
        messages = [
            message(peer, piece, learn=learn)
            for peer, text, learn in (
                (user, conversation[-1], True),
                (self._assistant, reply, False),
            )
            for piece in pieces(text, MAX_MESSAGE_CHARS)
            if piece.strip()
        ]
        # The same when the turn is run again, so that it is stored once.
        turn_id = hashlib.sha256(json.dumps([session, user, conversation]).encode()).hexdigest()
        try:
            self.client.session(session).add_messages(messages, request_id=turn_id)
            self._introduce()
        except AlreadyExists:
            pass
        except PeerageError as problem:
            outcome = "may not be" if isinstance(problem, DeadlineExceeded) else "is not"
            log.warning("Peerage: This turn %s stored. %s", outcome, problem)

    def _introduce(self) -> None:
        if not self._introduced:
            profile = {"role": "PEER_ROLE_ASSISTANT", "keep_existing_profile": True}
            self.client.call("EnsurePeer", peer_id=self._assistant, **profile)
            self._introduced = True


def _found(given: Id, context: Any) -> str:
    return given(context) if callable(given) else given
