"""Stores the newest turn of a resent history once, and retires the turns that it replaces."""

import hmac
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import partial

from peerage.v1 import conversations_pb2 as pb
from peerage_domain.errors import InvalidArgument
from peerage_domain.roles import ASSISTANT_PEER
from peerage_domain.validation import check_id, check_size, new_id
from peerage_ingest.conversations.history_match import EarlierTurn, History, Thread, best_match
from peerage_ingest.conversations.turns import (
    FOUND_PREFIX,
    KNOWN_PREFIX,
    SQL,
    TextNumbers,
    Turn,
    keys_of,
    load_threads,
    lock_peer,
    message_texts,
    turn_metadata,
)
from peerage_ingest.messages.batch import ValidMessage, prepare_batch
from peerage_ingest.messages.revisions import Revision, RevisionRunner
from peerage_ingest.workspaces import ensure_workspace
from peerage_runtime.offload import offload, offload_each
from peerage_store.reads.catalog import ResolvedNames, locate
from peerage_store.statements import Connection

MAX_EARLIER_TURNS = 8
MAX_SKIPPED_TURNS = 1_000_000
# How far back an unnamed conversation is looked for, in the peer's messages and in sessions.
SEARCHED_MESSAGES = 2000
SEARCHED_SESSIONS = 10
# How many of the peer's unnamed conversations are checked for erased text.
GUARDED_SESSIONS = 200
# Without a history, the same text counts as a retry only within this time.
REPEAT_WITHIN = timedelta(minutes=15)


@dataclass(frozen=True, slots=True)
class _Slot:
    """Where the newest turn belongs. Its session and thread may not exist yet."""

    session: str
    thread: str = field(default_factory=new_id)
    turns: dict[int, Turn] = field(default_factory=dict)
    number: int = 1
    branched: bool = False
    sure: bool = False

    @property
    def last(self) -> Turn:
        return self.turns[max(self.turns)]


class BeginTurnServicer:
    def __init__(self, revisions: RevisionRunner) -> None:
        self._revisions = revisions

    async def BeginTurn(self, request: pb.BeginTurnRequest) -> pb.BeginTurnResponse:
        _check(request)
        return await self._revisions.run(partial(_begin, request))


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
    await lock_peer(tx, request.workspace_id, request.peer_id)
    named = _session_named(request, (await ensure_workspace(tx, request.workspace_id))["hash_key"])
    resolved = await locate(tx, request.workspace_id, sessions=[named], peers=[request.peer_id])
    texts = TextNumbers(masking=resolved.configuration(named).mask_secrets)
    history = await offload(request.ByteSize(), _history_of, request, texts)
    finder = _SlotFinder(tx, request, resolved, history, texts, now)
    sessions = await finder.sessions(named)
    threads = await finder.threads(sessions)
    slot = finder.slot(threads, named)
    existing = slot.turns.get(slot.number)
    if existing and existing.stored().said == history.said:
        if not (slot.sure or request.resumed or existing.shared):
            await SQL.mark_shared.run(tx, message=existing.said[0]["id"])
        began_at = existing.attempted_at if request.resumed else now
        return _response(existing.said[0]["public_id"], slot, began_at)
    is_aside = request.may_be_aside and history.number == 1 and threads
    if request.resumed or is_aside or await finder.was_erased(revision, sessions, named):
        return pb.BeginTurnResponse()
    return await _store(revision, request, slot, now)


async def _store(
    revision: Revision, request: pb.BeginTurnRequest, slot: _Slot, now: datetime
) -> pb.BeginTurnResponse:
    # The assistant joins now, so that it is a witness of what it is about to answer.
    state = await revision.lock(
        request.workspace_id, slot.session, [request.peer_id, ASSISTANT_PEER]
    )
    mark = turn_metadata(slot.thread, slot.number, branched=slot.branched)
    pieces = message_texts("text", request.text)
    said = [ValidMessage(request.peer_id, piece, mark, created_at=now) for piece in pieces]
    prepared = await offload_each(len(request.text), prepare_batch(said, state))
    replaced = keys_of(turn for number, turn in slot.turns.items() if number >= slot.number)
    return _response(
        prepared[0].public_id, slot, now, await revision.apply(state, prepared, replaced)
    )


def _response(message: str, slot: _Slot, at: datetime, erasure: str = "") -> pb.BeginTurnResponse:
    begun = pb.BeginTurnResponse(message_id=message, session_id=slot.session, erasure_id=erasure)
    begun.began_at.FromDatetime(at)
    return begun


def _session_named(request: pb.BeginTurnRequest, key: bytes) -> str:
    """Derives the session's id. It is a hash, because the id outlives an erased peer."""
    if not request.conversation_id:
        return request.named_session_id
    name = f"{request.peer_id}/{check_id('conversation_id', request.conversation_id)}"
    return KNOWN_PREFIX + hmac.digest(key, name.encode(), "sha256")[:16].hex()


def _history_of(request: pb.BeginTurnRequest, texts: TextNumbers) -> History:
    said = [texts.number(piece) for piece in message_texts("text", request.text)]
    earlier = [
        EarlierTurn(
            *(texts.number(message_texts("earlier", text)[0]) for text in (t.text, t.reply))
        )
        for t in request.earlier
    ]
    return History(said, earlier, request.skipped_count + len(earlier) + 1)


@dataclass(frozen=True, slots=True)
class _SlotFinder:
    tx: Connection
    request: pb.BeginTurnRequest
    resolved: ResolvedNames
    history: History
    texts: TextNumbers
    now: datetime

    async def sessions(self, named: str) -> dict[str, int]:
        """The sessions that may hold the conversation, as name to key."""
        if named:
            return {named: key} if (key := self.resolved.sessions.get(named)) else {}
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

    async def threads(self, sessions: dict[str, int]) -> list[_Slot]:
        """The stored threads, least recently written first."""
        found = [
            _Slot(name, thread, turns)
            for name, key in sessions.items()
            for thread, turns in (await load_threads(self.tx, key, self._peer, self.texts)).items()
        ]
        return sorted(found, key=lambda thread: thread.last.said[0]["id"])

    def slot(self, threads: list[_Slot], named: str) -> _Slot:
        """Chooses where the turn goes. A history that matches nothing starts a new thread."""
        known = self._known(threads)
        compared = [
            Thread(
                {number: turn.stored() for number, turn in thread.turns.items()},
                known=thread is known,
                repeatable=self._is_repeatable(thread, latest=not named or thread is threads[-1]),
            )
            for thread in threads
        ]
        if fit := best_match(self.history, compared, resumed=self.request.resumed):
            found = threads[fit.thread]
            return replace(found, number=fit.number, branched=fit.branched, sure=fit.sure)
        if named and threads and self._repeats(threads[-1].last):  # With less history than before.
            return replace(threads[-1], number=max(threads[-1].turns))
        return _Slot(named or FOUND_PREFIX + new_id(), number=self.history.number)

    async def was_erased(self, revision: Revision, sessions: dict[str, int], named: str) -> bool:
        """Whether this text was erased from a session that the conversation may belong to.

        An erased turn may have been all that identified an unnamed conversation, so the peer's
        other unnamed ones are checked too.
        """
        keys = set(sessions.values())
        if not named:
            keys.update(
                await SQL.last_sessions.column(
                    self.tx, peer=self._peer, prefix=FOUND_PREFIX, limit=GUARDED_SESSIONS
                )
            )
        return bool(
            keys and await revision.erased_texts(list(keys), self._stored(self.history.said))
        )

    @property
    def _peer(self) -> int:
        """The peer's key, or 0, which no row has, if the peer does not exist yet."""
        return self.resolved.peers.get(self.request.peer_id, 0)

    def _known(self, threads: list[_Slot]) -> _Slot | None:
        """The thread that the client vouches for. Any but the oldest began with a cut history."""
        if not (self.request.conversation_id and self.request.whole_history):
            return None
        return min(threads, key=lambda t: t.turns[min(t.turns)].said[0]["id"], default=None)

    def _is_repeatable(self, thread: _Slot, *, latest: bool) -> bool:
        """Whether matching text alone marks a retry.

        Without history, a user may say "yes" twice.
        """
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
