"""What the provider writes. Each write is plain JSON, and sending it twice changes nothing."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from .api import Api, Failure, Json

MAX_MESSAGE_CHARS = 25_000
MAX_NAME_CHARS = 100
PER_REQUEST = 10
TIMEOUT = 30


class Speaker(NamedTuple):
    peer: str
    name: str | None = None
    is_bot: bool | None = False


def legal_id(name: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f/]", lambda found: f"%{ord(found[0]):02X}", name)[:512]


def turn(session: str, user: tuple[str, str], assistant: tuple[str, str]) -> Iterator[Json]:
    """Each side is (peer, text). Only the user's words teach anything."""
    now = datetime.now().astimezone()
    sides = ((*user, True), (*assistant, False))
    said = [(peer, piece, learn) for peer, text, learn in sides for piece in _pieces(text)]
    messages = [
        {
            "peerId": peer,
            "content": piece,
            # A request id lasts a day. After that, its own time marks a message as a replay.
            "createdAt": (now + timedelta(microseconds=number)).isoformat(),
            "utcOffsetMinutes": (now.utcoffset() or timedelta()) // timedelta(minutes=1),
            **({} if learn else {"configuration": {"reasoning": {"enabled": False}}}),
        }
        for number, (peer, piece, learn) in enumerate(said)
    ]
    for batch in _batches(messages):
        yield _call("MessageService/AddMessages", sessionId=session, messages=batch)


def profile(speaker: Speaker) -> Json:
    """What an operator has set for the peer stays."""
    name = "".join(filter(str.isprintable, " ".join(str(speaker.name or "").split())))
    body = {
        "peerId": speaker.peer,
        "role": "PEER_ROLE_ASSISTANT" if speaker.is_bot else "PEER_ROLE_PERSON",
        "displayName": name[:MAX_NAME_CHARS],
        "keepExistingProfile": True,
    }
    return {"method": "PeerService/EnsurePeer", "body": body}


def notes(peer: str, statements: Sequence[str]) -> Iterator[Json]:
    # In any script, a piece this short stays under the limit on a conclusion's tokens.
    pieces = [piece for statement in statements for piece in _pieces(statement, 2000)]
    if pieces:
        yield {"method": "PeerService/EnsurePeer", "body": {"peerId": peer}}
    for batch in _batches([{"observedId": peer, "content": piece} for piece in pieces]):
        yield _call("ConclusionService/CreateConclusions", conclusions=batch)


def withdrawal(peer: str, words: str) -> Json:
    """Hermes names the note to drop by some of its words."""
    return {"withdraw": words, "body": {"observerId": peer, "observedId": peer}}


def send(api: Api, write: Json) -> None:
    if "withdraw" in write:
        _withdraw(api, write["withdraw"], write["body"])
    else:
        api.call(write["method"], write["body"], TIMEOUT)


def _withdraw(api: Api, words: str, whose: Json) -> None:
    try:
        query = {**whose, "query": words[:2000], "limit": 100}
        hits = api.call("ContextService/SearchConclusions", query, TIMEOUT)["hits"]
    except Failure as failure:
        if failure.status == "NOT_FOUND":
            return
        raise
    held = [hit["conclusion"] for hit in hits]
    matches = [c for c in held if c["origin"] == "ORIGIN_USER" and words in c["content"]]
    # With more than one, some came from elsewhere, and there is no telling which is meant.
    if len(matches) == 1:
        body = {"workspaceId": whose["workspaceId"], "conclusionId": matches[0]["id"]}
        api.call("ConclusionService/RetractConclusion", body, TIMEOUT)


def _call(method: str, **body: object) -> Json:
    return {"method": method, "body": {**body, "requestId": os.urandom(16).hex()}}


def _batches(items: Sequence[Json]) -> Iterator[Sequence[Json]]:
    return (items[at : at + PER_REQUEST] for at in range(0, len(items), PER_REQUEST))


def _pieces(text: str, most: int = MAX_MESSAGE_CHARS) -> Iterator[str]:
    """Long text is cut after a line or a word, where there is one."""
    start = 0
    while start < len(text):
        end = start + most
        if end < len(text):
            breaks = (text.rfind(gap, start + most // 2, end) + 1 for gap in "\n ")
            end = next(filter(None, breaks), end)
        if text[start:end].strip():
            yield text[start:end]
        start = end
