"""Reads one workspace of a running Honcho through its v3 API. It changes nothing there."""

from collections.abc import Iterator
from itertools import count
from typing import Any
from urllib.parse import quote

import httpx

from peerage_importer.fields import object_of
from peerage_importer.records import (
    Card,
    Departure,
    Fact,
    ImportOptions,
    Json,
    Profile,
    Record,
    Scope,
    Thread,
    Turn,
    UnreadableSource,
)
from peerage_importer.times import moment

PAGE_SIZE = 100


class _Absent(UnreadableSource):
    """The server has no such route or thing."""


def read(url: str, workspace: str, key: str, options: ImportOptions) -> Iterator[Record]:
    if not (key.isascii() and key.isprintable()):
        raise UnreadableSource("HONCHO_API_KEY holds a character that no key has; copy it again")
    base = f"{url.rstrip('/').removesuffix('/v3')}/v3/workspaces/{_part(workspace)}/"
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        with httpx.Client(base_url=base, headers=headers, timeout=60) as http:
            yield from _Honcho(http, options).records()
    except (httpx.HTTPError, httpx.InvalidURL) as problem:
        raise UnreadableSource(f"Honcho does not answer ({problem}); check the address") from None
    except (KeyError, TypeError, ValueError):
        raise UnreadableSource(
            "the server's reply is not Honcho's v3 API; check the address"
        ) from None


class _Honcho:
    def __init__(self, http: httpx.Client, options: ImportOptions) -> None:
        self._http = http
        self._options = options
        self._pairs: dict[tuple[str, str], None] = {}

    def records(self) -> Iterator[Record]:
        for peer in self._each("POST", "peers/list"):
            self._pairs[peer["id"], peer["id"]] = None
            yield Profile(peer["id"], *_settings(peer))
        for session in self._each("POST", "sessions/list"):
            yield from self._session(session)
        yield from self._conclusions()
        for observer, observed in self._pairs:
            card = self._get("GET", f"peers/{_part(observer)}/card", target=observed)
            if card["peer_card"]:
                yield Card(observer, observed, card["peer_card"])
        yield from self._scopes()

    def _session(self, session: Json) -> Iterator[Record]:
        name, path = session["id"], f"sessions/{_part(session['id'])}"
        members = {
            peer["id"]: self._get("GET", f"{path}/peers/{_part(peer['id'])}/config")
            for peer in self._each("GET", f"{path}/peers")
        }
        metadata, configuration = _settings(session)
        yield Thread(name, metadata, members, configuration)
        authors = set()
        for message in self._each("POST", f"{path}/messages/list"):
            authors.add(author := message["peer_id"])
            at = moment(message["created_at"], self._options)
            yield Turn(name, author, message["content"], at, object_of(message.get("metadata")))
        if gone := sorted(authors - members.keys()):
            yield Departure(name, gone)

    def _conclusions(self) -> Iterator[Record]:
        for held in self._each("POST", "conclusions/list", reverse="true"):
            pair = held["observer_id"], held["observed_id"]
            if not pair[0].startswith("scope."):  # A scope's hidden observer holds only copies.
                self._pairs[pair] = None
                at = moment(held["created_at"], self._options)
                yield Fact(*pair, held["content"], at, session=held.get("session_id"))

    def _scopes(self) -> Iterator[Record]:
        try:
            scopes = list(self._each("POST", "scopes/list"))
        except _Absent:  # Servers from before scopes.
            return
        for scope in scopes:
            sessions = self._each("POST", f"scopes/{_part(scope['id'])}/sessions/list")
            yield Scope(scope["id"], _settings(scope)[0], [session["id"] for session in sessions])

    def _each(self, method: str, path: str, **query: Any) -> Iterator[Json]:
        for number in count(1):
            page = self._get(method, path, page=number, size=PAGE_SIZE, **query)
            yield from page["items"]
            if number >= page["pages"] or not page["items"]:
                return

    def _get(self, method: str, path: str, **query: Any) -> Any:
        reply = self._http.request(
            method, path, params=query, json={} if method == "POST" else None
        )
        if reply.is_success:
            return reply.json()
        answer = f"Honcho answers {reply.status_code} to {reply.url.path}"
        if reply.status_code in (401, 403):
            raise UnreadableSource(f"{answer}; set HONCHO_API_KEY to a key for the whole workspace")
        if reply.status_code in (404, 405):
            raise _Absent(f"{answer}; check the address and --from-workspace")
        raise UnreadableSource(f"{answer}; run the import again")


def _settings(thing: Json) -> tuple[Json, Json]:
    return object_of(thing.get("metadata")), object_of(thing.get("configuration"))


def _part(name: str) -> str:
    return quote(name, safe="").replace(".", "%2E")
