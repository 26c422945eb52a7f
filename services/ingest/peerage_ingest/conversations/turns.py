"""Reads a peer's turns in a session from the marks in its messages' metadata."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from peerage_domain.text.pieces import cut
from peerage_domain.text.secrets import mask_secrets
from peerage_domain.validation import MAX_MESSAGE_CHARS, check_size, clean_text
from peerage_ingest.conversations.history_match import StoredTurn
from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "turns")

# The id prefixes of the sessions made for a peer's conversations. That peer's key may write to
# them, so they must differ from an application's own ids, such as "chat:42".
FOUND_PREFIX, KNOWN_PREFIX = "peerage-chat:", "peerage-conversation:"
MAX_TEXT_CHARS = 500_000
# How far back in a session a turn can be found.
RECENT_MESSAGES = 5000

# Tells the deriver that a block opened in one piece continues in the next.
_CONTINUED = "[continued] "


@dataclass(slots=True)
class Turn:
    said: list[Row] = field(default_factory=list)
    replies: list[Row] = field(default_factory=list)
    # Replies to later turns that have been erased.
    orphans: list[Row] = field(default_factory=list)

    @property
    def said_at(self) -> datetime:
        moment: datetime = self.said[0]["created_at"]
        return moment

    @property
    def attempted_at(self) -> datetime:
        """An attempt's first reply is dated when the attempt began."""
        moment: datetime = (self.replies or self.said)[0]["created_at"]
        return moment

    @property
    def shared(self) -> bool:
        return bool(self.said[0]["shared"])

    def stored(self) -> StoredTurn:
        said, replies = ([row["text"] for row in rows] for rows in (self.said, self.replies))
        return StoredTurn(said, replies, self.said[0]["branched"], self.shared)


# A session's conversations by their marks, oldest first, and the turns of each by number.
Threads = dict[str, dict[int, Turn]]


class TextNumbers:
    """Numbers the texts of a request in the form in which they would be stored."""

    def __init__(self, *, masking: bool) -> None:
        self._masking = masking
        self._numbers: dict[str, int] = {}

    def number(self, piece: str) -> int:
        stored = mask_secrets(piece) if self._masking else piece
        return self._numbers.setdefault(stored, len(self._numbers) + 1)

    def listed(self) -> list[str]:
        return list(self._numbers)


async def load_threads(tx: Connection, session: int, peer: int, texts: TextNumbers) -> Threads:
    """Each row's `text` is its number among `texts`."""
    threads: Threads = {}
    by_position: dict[int, Turn] = {}
    latest: dict[str, Turn] = {}
    for row in await SQL.turns.rows(
        tx, session=session, peer=peer, texts=texts.listed(), recent=RECENT_MESSAGES
    ):
        thread = row["thread"]
        if row["turn"] is not None:
            own = threads.setdefault(thread, {}).setdefault(row["turn"], Turn())
            latest[thread] = by_position[row["position"]] = own
            own.said.append(row)
        elif turn := by_position.get(row["reply_to"]):
            turn.replies.append(row)
        elif row["reply_to"] is not None and thread in latest:
            latest[thread].orphans.append(row)
    return threads


async def lock_peer(tx: Connection, workspace: str, peer: str) -> None:
    """Serializes a peer's calls, so that a retry finds what the first try stored."""
    await SQL.lock_peer.run(tx, workspace=workspace, peer=peer)


def keys_of(turns: Iterable[Turn]) -> list[int]:
    return [row["id"] for turn in turns for row in (*turn.said, *turn.replies, *turn.orphans)]


def message_texts(name: str, text: str) -> list[str]:
    """Splits a text that is too long for one message."""
    check_size(name, text, MAX_TEXT_CHARS)
    first, *rest = cut(clean_text(text).strip(), MAX_MESSAGE_CHARS - len(_CONTINUED))
    return [first, *(_CONTINUED + piece for piece in rest)]


def turn_metadata(thread: str, number: int, *, branched: bool) -> str:
    mark = {"peerage_thread": thread, "peerage_turn": number}
    return json.dumps(mark | ({"peerage_branch": True} if branched else {}))


def reply_metadata(turn: Turn) -> str:
    """Refers to the turn by position, because an import keeps positions but may change ids."""
    said = turn.said[0]
    return json.dumps({"peerage_thread": said["thread"], "peerage_reply_to": said["position"]})
