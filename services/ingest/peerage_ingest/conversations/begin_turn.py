"""Stores the newest turn of a resent history once, and retires the turns that it replaces."""

import hmac
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import partial

from peerage.v1 import conversations_pb2 as pb
from peerage_domain.errors import InvalidArgument
from peerage_domain.roles import ASSISTANT_PEER
from peerage_domain.validation import check_id, check_size, new_id
from peerage_ingest.conversations.history_match import Earlier, History, Thread, best_fit
from peerage_ingest.conversations.turns import (
    FOUND_PREFIX,
    KNOWN_PREFIX,
    SQL,
    Texts,
    Turn,
    keys_of,
    load_threads,
    message_texts,
    take_turn,
    turn_mark,
)
from peerage_ingest.messages.batch import Checked, draft_batch
from peerage_ingest.messages.revisions import Reviser, Revision
from peerage_ingest.workspaces import ensure_workspace
from peerage_runtime.offload import offload, offload_each
from peerage_store.reads.catalog import Place, locate
from peerage_store.statements import Connection

MAX_EARLIER_TURNS = 8
MAX_SKIPPED_TURNS = 1_000_000
# How far back an unnamed conversation is looked for, in the peer's messages and in sessions.
SEARCHED_MESSAGES = 2000
SEARCHED_SESSIONS = 10
# How many of the peer's unnamed conversations keep forgotten words out of the others.
GUARDED_SESSIONS = 200
# With no history to go by, the same words are a request for another reply only for this long.
REPEAT_WITHIN = timedelta(minutes=15)


@dataclass(frozen=True, slots=True)
class _Spot:
    """Where the newest turn belongs. Its session and its thread may be yet to be made."""

    session: str
    thread: str = field(default_factory=new_id)
    turns: dict[int, Turn] = field(default_factory=dict)
    number: int = 1
    branched: bool = False
    sure: bool = False

    @property
    def last(self) -> Turn:
        return self.turns[max(self.turns)]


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
    sessions = await search.sessions(named)
    threads = await search.threads(sessions)
    spot = search.spot(threads, named)
    occupant = spot.turns.get(spot.number)
    if occupant and occupant.stored().said == history.said:
        if not (spot.sure or request.resumed or occupant.shared):
            await SQL.share.run(tx, message=occupant.said[0]["id"])
        began_at = occupant.attempted_at if request.resumed else now
        return _begun(occupant.said[0]["public_id"], spot, began_at)
    is_aside = request.may_be_aside and history.number == 1 and threads
    if request.resumed or is_aside or await search.was_forgotten(revision, sessions, named):
        return pb.BeginTurnResponse()
    return await _store(revision, request, spot, now)


async def _store(
    revision: Revision, request: pb.BeginTurnRequest, spot: _Spot, now: datetime
) -> pb.BeginTurnResponse:
    # The assistant joins now, so that it is a witness of what it is about to answer.
    view = await revision.lock(
        request.workspace_id, spot.session, [request.peer_id, ASSISTANT_PEER]
    )
    mark = turn_mark(spot.thread, spot.number, branched=spot.branched)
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

    async def sessions(self, named: str) -> dict[str, int]:
        """The keys of those that may hold the conversation."""
        if named:
            return {named: key} if (key := self.place.sessions.get(named)) else {}
        said = [self.history.said[0], *(turn.said for turn in self.history.earlier)]
        rows = await SQL.likely_sessions.rows(
            self.tx,
            peer=self._peer,
            texts=self._stored(said),
            prefix=FOUND_PREFIX,
            recent=SEARCHED_MESSAGES,
            limit=SEARCHED_SESSIONS,
        )
        return {row["name"]: row["id"] for row in rows}

    async def threads(self, sessions: dict[str, int]) -> list[_Spot]:
        """The one that was written to last comes last."""
        found = [
            _Spot(name, thread, turns)
            for name, key in sessions.items()
            for thread, turns in (await load_threads(self.tx, key, self._peer, self.texts)).items()
        ]
        return sorted(found, key=lambda thread: thread.last.said[0]["id"])

    def spot(self, threads: list[_Spot], named: str) -> _Spot:
        """A history that fits nowhere begins a thread."""
        known = self._known(threads)
        compared = [
            Thread(
                {number: turn.stored() for number, turn in thread.turns.items()},
                known=thread is known,
                repeatable=self._is_repeatable(thread, latest=not named or thread is threads[-1]),
            )
            for thread in threads
        ]
        if fit := best_fit(self.history, compared, resumed=self.request.resumed):
            found = threads[fit.thread]
            return replace(found, number=fit.number, branched=fit.branched, sure=fit.sure)
        if named and threads and self._repeats(threads[-1].last):  # With less history than before.
            return replace(threads[-1], number=max(threads[-1].turns))
        return _Spot(named or FOUND_PREFIX + new_id(), number=self.history.number)

    async def was_forgotten(self, revision: Revision, sessions: dict[str, int], named: str) -> bool:
        """A forgotten turn may have been all that told an unnamed conversation from the others."""
        keys = set(sessions.values())
        if not named:
            keys.update(
                await SQL.last_sessions.column(
                    self.tx, peer=self._peer, prefix=FOUND_PREFIX, limit=GUARDED_SESSIONS
                )
            )
        return bool(keys and await revision.forgotten(list(keys), self._stored(self.history.said)))

    @property
    def _peer(self) -> int:
        """No row has the key 0, which stands for a peer that is yet to be made."""
        return self.place.peers.get(self.request.peer_id, 0)

    def _known(self, threads: list[_Spot]) -> _Spot | None:
        """The oldest, since any other was begun by a history that had been cut short."""
        if not (self.request.conversation_id and self.request.whole_history):
            return None
        return min(threads, key=lambda t: t.turns[min(t.turns)].said[0]["id"], default=None)

    def _is_repeatable(self, thread: _Spot, *, latest: bool) -> bool:
        """A client that sends no history may well say "yes" twice, with other turns between."""
        turn = thread.turns.get(self.history.number)
        if turn is None or not (latest or self.request.resumed or not turn.replies):
            return False
        resends_history = bool(self.request.conversation_id) and len(thread.turns) > 1
        return resends_history or self._repeats(turn)

    def _repeats(self, turn: Turn) -> bool:
        is_fresh = self.request.resumed or self.now - turn.attempted_at < REPEAT_WITHIN
        return is_fresh and turn.stored().said == self.history.said

    def _stored(self, numbers: list[int]) -> list[str]:
        listed = self.texts.listed()
        return [listed[number - 1] for number in numbers]
