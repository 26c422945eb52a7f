"""Writes records to a workspace in batches. Writing the same records again changes nothing."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol, TypeVar

from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import Message

from peerage import NotFound
from peerage.v1.configuration_pb2 import Configuration, MemberConfiguration, PeerConfiguration
from peerage.values import json_text, message
from peerage_domain.text.secrets import mask_secrets
from peerage_domain.text.variants import variant_key
from peerage_domain.validation import MAX_BATCH
from peerage_hooks import MARK
from peerage_importer.records import (
    Card,
    Departure,
    Fact,
    Json,
    Profile,
    Record,
    Scope,
    Thread,
    Turn,
    UnreadableSource,
)

# Hooks and the Hermes provider store these sessions as they happen. Their times differ from those
# in the files, so the server cannot tell a replay.
_CLAUDE_CODE, _HERMES = _LIVE = "claude-code:", "hermes:"
_TICK = timedelta(microseconds=1)
_M = TypeVar("_M", bound=Message)


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Runs of one session's turns, runs of facts, and each other record alone."""
    batch: list[Record] = []
    for record in records:
        if batch and (len(batch) == MAX_BATCH or not _go_together(batch[0], record)):
            yield batch
            batch = []
        batch.append(record)
    if batch:
        yield batch


def _go_together(first: Record, other: Record) -> bool:
    if isinstance(first, Turn) and isinstance(other, Turn):
        return first.session == other.session
    return isinstance(first, Fact) and isinstance(other, Fact)


@dataclass(slots=True)
class _Clock:
    """Gives turns stable and distinct times, which the server needs to recognize a replay."""

    last: datetime
    said_then: Counter[int] = field(default_factory=Counter)

    def time_of(self, turn: Turn) -> datetime:
        at = turn.at or self.last + _TICK
        if at != self.last:
            self.last, self.said_then = at, Counter()
        said = hash((turn.peer, turn.content))
        self.said_then[said] += 1
        return at + _TICK * (self.said_then[said] - 1)


class RpcClient(Protocol):
    """The part of the SDK's client that a `ImportWriter` uses."""

    def call(self, rpc: str, /, **fields: Any) -> Any: ...
    def each(self, rpc: str, /, **fields: Any) -> Iterator[Any]: ...


class ImportWriter:
    def __init__(self, client: RpcClient, *, learn: bool, reuse_ids: bool) -> None:
        self._client = client
        self._learn = learn
        self._reuse_ids = reuse_ids
        self._forgotten: dict[tuple[str, str], bool] = {}
        self._clocks: dict[str, _Clock] = {}
        self._opened: Thread | None = None
        self._held: dict[tuple[str, str], set[bytes]] = {}
        self._assistants: set[str] = set()
        self._by_hooks: dict[str, bool] = {}
        self._stored: Counter[int] = Counter()
        self.counts: Counter[str] = Counter()

    def timed(self, records: Iterable[Record]) -> Iterator[Record]:
        """Gives each turn its time. Pass all records through it, even those already sent."""
        for record in records:
            if isinstance(record, Thread):
                self._clocks.clear()
            if isinstance(record, Turn) and self._can_be_timed(record):
                if record.session not in self._clocks:
                    self._clocks[record.session] = _Clock(record.at or self._began(record.session))
                record = replace(record, at=self._clocks[record.session].time_of(record))
            yield record

    def write(self, batch: list[Any]) -> None:
        match first := batch[0]:
            case Turn():
                self._add_turns(self._not_stored_live(batch))
            case Fact():
                self._add_facts(batch)
            case Thread():
                self._open(first)
            case Profile() if self._was_forgotten("peer", first.peer):
                self.counts["under_forgotten_id"] += 1
            case Card() if self._was_forgotten("peer", first.observer, first.observed):
                self.counts["under_forgotten_id"] += 1
            case Profile():
                self._add_profile(first)
            case Card():
                self._add_card(first)
            case Scope():
                self._add_scope(first)
            case Departure():
                self._client.call("ChangeMembers", session_id=first.session, leave=first.peers)

    def _can_be_timed(self, turn: Turn) -> bool:
        """False for an undated turn of an erased session, whose replay would get a new time."""
        known = turn.at is not None or turn.session in self._clocks
        return known or not self._was_forgotten("session", turn.session)

    def _was_forgotten(self, kind: str, *names: str) -> bool:
        """Checks by id. Only a dated message has a fingerprint that the server can check."""
        if self._reuse_ids:
            return False
        for name in names:
            if (kind, name) not in self._forgotten:
                reply = self._client.call("CheckForgotten", **{f"{kind}_id": name})
                self._forgotten[kind, name] = reply.forgotten
        return any(self._forgotten[kind, name] for name in names)

    def _not_stored_live(self, turns: list[Turn]) -> list[Turn]:
        if not (session := turns[0].session).startswith(_LIVE):
            return turns
        if self._stored_by_hooks(session):
            self.counts["already_there"] += len(turns)
        elif self._was_forgotten("session", session):
            self.counts["under_forgotten_id"] += len(turns)
        else:
            return self._not_stored_yet(turns) if session.startswith(_HERMES) else turns
        return []

    def _stored_by_hooks(self, session: str) -> bool:
        if session not in self._by_hooks and session.startswith(_CLAUDE_CODE):
            stored = self._client.call("EnsureSession", session_id=session).session
            self._by_hooks[session] = MARK in json.loads(stored.configuration.extra_json or "{}")
        return self._by_hooks.get(session, False)

    def _not_stored_yet(self, turns: list[Turn]) -> list[Turn]:
        """Drops one turn for each stored message that has the same words."""
        fresh, stored = [], self._stored
        for turn in turns:
            stored[words := _words_of(turn.content)] -= 1
            if stored[words] < 0:
                fresh.append(turn)
        self.counts["already_there"] += len(turns) - len(fresh)
        return fresh

    def _began(self, session: str) -> datetime:
        stored = self._client.call("EnsureSession", session_id=session).session
        began: datetime = stored.created_at.ToDatetime(UTC)
        return began

    def _open(self, thread: Thread) -> None:
        members = {
            peer: _parsed(given, MemberConfiguration()) for peer, given in thread.members.items()
        }
        reply = self._client.call("EnsureSession", session_id=thread.session, members=members)
        if reply.created and thread.configuration:
            configuration = _parsed(thread.configuration, Configuration())
            self._client.call(
                "EnsureSession", session_id=thread.session, configuration=configuration
            )
        self._opened = thread if reply.session.metadata_json == "{}" else None
        if thread.assistant:
            self._mark_assistant(thread.assistant)
        self._stored = Counter()
        for session in (
            (thread.session, *thread.parts) if thread.session.startswith(_HERMES) else ()
        ):
            with suppress(NotFound):
                messages = self._client.each("ListMessages", session_id=session)
                self._stored.update(_words_of(each.content) for each in messages)

    def _mark_assistant(self, peer: str) -> None:
        if peer not in self._assistants:
            self._client.call(
                "EnsurePeer", peer_id=peer, role="PEER_ROLE_ASSISTANT", keep_existing_profile=True
            )
            self._assistants.add(peer)

    def _add_turns(self, turns: list[Turn]) -> None:
        timed = [turn for turn in turns if turn.at]
        self.counts["under_forgotten_id"] += len(turns) - len(timed)
        if not timed:
            return
        session = timed[0].session
        for assistant in {turn.peer for turn in timed if turn.by_assistant}:
            self._mark_assistant(assistant)
        messages = [
            message(t.peer, t.content, at=t.at, metadata=t.metadata, learn=self._learn)
            for t in timed
        ]
        reply = self._client.call("AddMessages", session_id=session, messages=messages)
        self.counts["added"] += len(reply.messages) - reply.replayed_count
        self.counts["already_there"] += reply.replayed_count
        self.counts["forgotten"] += reply.forgotten_count
        # Only now, because a forgotten conversation's title must not come back either.
        if reply.messages and self._opened and self._opened.session == session:
            metadata, self._opened = json_text(self._opened.metadata), None
            self._client.call("EnsureSession", session_id=session, metadata_json=metadata)

    def _add_facts(self, facts: list[Fact]) -> None:
        fresh = []
        for fact in facts:
            if self._rests_on_forgotten(fact):
                self.counts["under_forgotten_id"] += 1
                continue
            held = self._held_by(fact.observer, fact.observed)
            keys = {variant_key(fact.content), variant_key(mask_secrets(fact.content))}
            if held & keys:
                self.counts["already_there"] += 1
            elif fact.session and not self._has_messages(fact.session):
                self.counts["without_session"] += 1
            else:
                held |= keys
                fresh.append(_conclusion(fact))
        if fresh:
            self._client.call("CreateConclusions", conclusions=fresh)
            self.counts["added"] += len(fresh)

    def _rests_on_forgotten(self, fact: Fact) -> bool:
        if fact.session and self._was_forgotten("session", fact.session):
            return True
        return self._was_forgotten("peer", fact.observer, fact.observed)

    def _held_by(self, observer: str, observed: str) -> set[bytes]:
        """Includes history, so that a retracted or replaced fact is not imported again."""
        if (observer, observed) not in self._held:
            for peer in {observer, observed}:
                self._client.call("EnsurePeer", peer_id=peer)
            held = self._client.each(
                "ListConclusions", observer_id=observer, observed_id=observed, include_history=True
            )
            self._held[observer, observed] = {variant_key(c.content) for c in held}
        return self._held[observer, observed]

    def _has_messages(self, session: str) -> bool:
        try:
            page = self._client.call("ListMessages", session_id=session, page={"size": 1})
        except NotFound:
            return False
        return bool(page.messages)

    def _add_profile(self, profile: Profile) -> None:
        stored = self._client.call("EnsurePeer", peer_id=profile.peer).peer
        if stored.metadata_json == "{}" and not stored.configuration.ListFields():
            self._client.call(
                "EnsurePeer",
                peer_id=profile.peer,
                metadata_json=json_text(profile.metadata),
                configuration=_parsed(profile.configuration, PeerConfiguration()),
            )

    def _add_card(self, card: Card) -> None:
        pair = {"observer_id": card.observer, "observed_id": card.observed}
        if all(line.conclusion_id for line in self._client.call("GetCard", **pair).card.lines):
            self._client.call("SetCard", lines=card.lines, **pair)

    def _add_scope(self, scope: Scope) -> None:
        self._client.call(
            "EnsureScope", scope_id=scope.scope, metadata_json=json_text(scope.metadata)
        )
        for start in range(0, len(scope.sessions), MAX_BATCH):
            some = scope.sessions[start : start + MAX_BATCH]
            self._client.call("ChangeScopeSessions", scope_id=scope.scope, add=some)


def _words_of(content: str) -> int:
    return hash(" ".join(mask_secrets(content).split()))


def _conclusion(fact: Fact) -> Json:
    return {
        "observer_id": fact.observer,
        "observed_id": fact.observed,
        "content": fact.content,
        "session_id": fact.session,
        "valid_from": fact.at,
        "expires_at": fact.expires_at,
    }


def _parsed(given: Json, settings: _M) -> _M:
    try:
        return ParseDict(given, settings, ignore_unknown_fields=True)
    except ParseError as problem:
        raise UnreadableSource(f"a configuration cannot be carried over ({problem})") from None
