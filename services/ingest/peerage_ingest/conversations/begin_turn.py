"""Stores the newest turn of a resent history once, and retires the turns that it replaces."""

import hmac
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial

from peerage.v1 import conversations_pb2 as pb
from peerage_domain.errors import InvalidArgument
from peerage_domain.histories import Earlier, Fit, History, best_fit
from peerage_domain.roles import ASSISTANT_PEER
from peerage_domain.validation import check_id, check_size, new_id
from peerage_ingest.conversations.turns import (
    FOUND_PREFIX,
    KNOWN_PREFIX,
    SQL,
    Texts,
    Turn,
    keys_of,
    load_turns,
    message_texts,
    take_turn,
    turn_mark,
)
from peerage_ingest.drafts import Checked, draft_batch
from peerage_ingest.revisions import Reviser, Revision
from peerage_ingest.workspaces import ensure_workspace
from peerage_runtime.offload import offload, offload_each
from peerage_store.catalog import Place, locate
from peerage_store.statements import Connection, Row

MAX_EARLIER_TURNS = 8
MAX_SKIPPED_TURNS = 1_000_000
# How far back an unnamed conversation is looked for, in the peer's messages and in sessions.
SEARCHED_MESSAGES = 2000
SEARCHED_SESSIONS = 10
# With no history to go by, the same words are a request for another reply only for this long.
REPEAT_WITHIN = timedelta(minutes=15)
GREETING_WORDS, GREETING_CHARS = 2, 16


@dataclass(frozen=True, slots=True)
class _Spot:
    """Where the newest turn belongs. A session with no key is yet to be made."""

    session: str
    key: int | None = None
    turns: dict[int, Turn] = field(default_factory=dict)
    number: int = 1
    branched: bool = False


class TurnBeginner:
    def __init__(self, reviser: Reviser) -> None:
        self._reviser = reviser

    async def BeginTurn(self, request: pb.BeginTurnRequest) -> pb.BeginTurnResponse:
        _check(request)
        return await self._reviser.run(partial(_begin, request))


def _check(request: pb.BeginTurnRequest) -> None:
    check_id("workspace_id", request.workspace_id)
    if check_id("peer_id", request.peer_id) == ASSISTANT_PEER:
        raise InvalidArgument(f"The replies are filed under {ASSISTANT_PEER!r}; name another peer.")
    if request.conversation_id and request.named_session_id:
        raise InvalidArgument("Give conversation_id or named_session_id, not both.")
    if not 0 <= request.skipped_count <= MAX_SKIPPED_TURNS:
        raise InvalidArgument(f"skipped_count must be from 0 to {MAX_SKIPPED_TURNS:,}.")
    check_size("earlier", request.earlier, MAX_EARLIER_TURNS)
    if not request.text.strip():
        raise InvalidArgument("text is required.")


async def _begin(request: pb.BeginTurnRequest, revision: Revision) -> pb.BeginTurnResponse:
    tx, now = revision.tx, datetime.now(UTC)
    await take_turn(tx, request.workspace_id, request.peer_id)
    named = _session_named(request, (await ensure_workspace(tx, request.workspace_id))["hash_key"])
    place = await locate(tx, request.workspace_id, sessions=[named], peers=[request.peer_id])
    texts = Texts(masking=place.configuration(named).mask_secrets)
    history = await offload(request.ByteSize(), _history_of, request, texts)
    search = _Search(tx, request, place, history, texts, now)
    spot = await (search.within(named) if named else search.everywhere())
    occupant = spot.turns.get(spot.number)
    if occupant and occupant.stored().said == history.said:
        began_at = occupant.attempted_at if request.resumed else now
        return _begun(occupant.said[0]["public_id"], spot, began_at)
    is_aside = request.may_be_aside and history.number == 1 and spot.turns
    if request.resumed or is_aside or await search.was_forgotten(revision, spot):
        return pb.BeginTurnResponse()
    return await _store(revision, request, spot, now)


async def _store(
    revision: Revision, request: pb.BeginTurnRequest, spot: _Spot, now: datetime
) -> pb.BeginTurnResponse:
    # The assistant joins now, so that it is a witness of what it is about to answer.
    view = await revision.lock(
        request.workspace_id, spot.session, [request.peer_id, ASSISTANT_PEER]
    )
    mark = turn_mark(spot.number, branched=spot.branched)
    pieces = message_texts("text", request.text)
    said = [Checked(request.peer_id, piece, mark, created_at=now) for piece in pieces]
    drafts = await offload_each(len(request.text), draft_batch(said, view))
    replaced = keys_of(turn for number, turn in spot.turns.items() if number >= spot.number)
    return _begun(drafts[0].public_id, spot, now, await revision.apply(view, drafts, replaced))


def _begun(message: str, spot: _Spot, at: datetime, erasure: str = "") -> pb.BeginTurnResponse:
    begun = pb.BeginTurnResponse(message_id=message, session_id=spot.session, erasure_id=erasure)
    begun.began_at.FromDatetime(at)
    return begun


def _session_named(request: pb.BeginTurnRequest, key: bytes) -> str:
    """A session's id outlives its peer, so it shows neither the peer nor the client's id."""
    if not request.conversation_id:
        return request.named_session_id
    name = f"{request.peer_id}/{check_id('conversation_id', request.conversation_id)}"
    return KNOWN_PREFIX + hmac.digest(key, name.encode(), "sha256")[:16].hex()


def _history_of(request: pb.BeginTurnRequest, texts: Texts) -> History:
    said = [texts.number(piece) for piece in message_texts("text", request.text)]
    earlier = [
        Earlier(*(texts.number(message_texts("earlier", text)[0]) for text in (t.text, t.reply)))
        for t in request.earlier
    ]
    return History(said, earlier, request.skipped_count + len(earlier) + 1)


@dataclass(frozen=True, slots=True)
class _Search:
    tx: Connection
    request: pb.BeginTurnRequest
    place: Place
    history: History
    texts: Texts
    now: datetime

    async def within(self, session: str) -> _Spot:
        """A history that fits nowhere in its session goes on from the last turn there."""
        key = self.place.sessions.get(session)
        turns = await self._turns(key) if key else {}
        known = bool(self.request.conversation_id) and not self.request.shortened
        if fit := self._fit(turns, known=known):
            return _Spot(session, key, turns, fit.number, fit.branched)
        last = max(turns, default=0)
        if turns and turns[last].stored().said == self.history.said and self._is_fresh(turns[last]):
            return _Spot(session, key, turns, last)
        return _Spot(session, key, turns, max(last + 1, self.history.number))

    async def everywhere(self) -> _Spot:
        """Of sessions that fit equally well, the one that was written to last."""
        fits = []
        for row in [] if self._is_greeting() else await self._likely_sessions():
            turns = await self._turns(row["id"])
            if fit := self._fit(turns, known=False):
                spot = _Spot(row["name"], row["id"], turns, fit.number, fit.branched)
                fits.append(((fit.same_turns, fit.same_replies, fit.spared, row["newest"]), spot))
        new = _Spot(FOUND_PREFIX + new_id(), number=self.history.number)
        return max(fits, key=lambda found: found[0])[1] if fits else new

    async def was_forgotten(self, revision: Revision, spot: _Spot) -> bool:
        """A forgotten turn may have been all that an unnamed conversation was known by."""
        sessions = [spot.key] if spot.key else []
        if not spot.key and spot.session.startswith(FOUND_PREFIX):
            sessions = await SQL.last_sessions.column(
                self.tx, peer=self._peer, prefix=FOUND_PREFIX, limit=SEARCHED_SESSIONS
            )
        return bool(
            sessions and await revision.forgotten(sessions, self._stored(self.history.said))
        )

    @property
    def _peer(self) -> int:
        """No row has the key 0, which stands for a peer that is yet to be made."""
        return self.place.peers.get(self.request.peer_id, 0)

    async def _turns(self, session: int) -> dict[int, Turn]:
        return await load_turns(self.tx, session, self._peer, self.texts)

    async def _likely_sessions(self) -> list[Row]:
        said = [self.history.said[0], *(turn.said for turn in self.history.earlier)]
        return await SQL.likely_sessions.rows(
            self.tx,
            peer=self._peer,
            texts=self._stored(said),
            prefix=FOUND_PREFIX,
            recent=SEARCHED_MESSAGES,
            limit=SEARCHED_SESSIONS,
        )

    def _fit(self, turns: dict[int, Turn], *, known: bool) -> Fit | None:
        fit = best_fit(self.history, {n: turn.stored() for n, turn in turns.items()}, known=known)
        if fit and not (known or fit.same_turns or self._is_fresh(turns[fit.number])):
            return None
        return fit

    def _is_fresh(self, turn: Turn) -> bool:
        return self.request.resumed or self.now - turn.attempted_at < REPEAT_WITHIN

    def _is_greeting(self) -> bool:
        """Many conversations open with one, and there is little in it to be learned twice."""
        text, opens = self.request.text, self.history.number == 1 and not self.request.resumed
        return opens and len(text) <= GREETING_CHARS and len(text.split()) <= GREETING_WORDS

    def _stored(self, numbers: list[int]) -> list[str]:
        listed = self.texts.listed()
        return [listed[number - 1] for number in numbers]
