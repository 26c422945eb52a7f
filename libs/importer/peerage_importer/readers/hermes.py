"""Reads a Hermes Agent's sessions and memory files."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from peerage_hermes.config import FILE_NAME, Config
from peerage_importer.fields import list_of, object_of, spoken, text_of, without_spans
from peerage_importer.readers.branches import ancestry
from peerage_importer.records import (
    DEFAULT_USER,
    Fact,
    ImportOptions,
    Json,
    Record,
    Skip,
    Thread,
    Turn,
    UnreadableSource,
    legal_id,
)
from peerage_importer.times import moment

MEMORY_FILES = ("USER.md", "MEMORY.md")

_ENTRY_BREAK = re.compile(r"^[ \t]*§[ \t]*$", re.MULTILINE)
_ENCODED_PARTS = "\0json:"
_REVIEW_PROMPT = "Review the conversation above and"


def home_of(file: Path) -> Path | None:
    """The folder of the provider's settings, if the file is Hermes's and there are any."""
    if file.suffix.lower() != ".db" and file.name not in MEMORY_FILES:
        return None
    folder = file.absolute().parent
    home = folder.parent if file.name in MEMORY_FILES else folder
    return home if (home / FILE_NAME).is_file() else None


def provider_config(home: Path) -> Config:
    try:
        return Config.load(home)
    except ValueError as problem:
        raise UnreadableSource(str(problem)) from None


def with_provider_ids(home: Path, options: ImportOptions) -> ImportOptions:
    """Uses the provider's peer ids, so that history and new turns share a peer. Flags win."""
    config = provider_config(home)
    return replace(
        options,
        user=legal_id(config.user) if options.user == DEFAULT_USER else options.user,
        assistant=options.assistant or legal_id(config.assistant),
        aliases=config.aliases,
    )


def read_notes(name: str, text: str, options: ImportOptions) -> Iterator[Record]:
    peer = options.user if name == "USER.md" else options.assistant or "hermes"
    for entry in map(str.strip, _ENTRY_BREAK.split("\n".join(map(str.rstrip, text.splitlines())))):
        if entry:
            yield Fact(peer, peer, entry)


def read_database(path: Path, options: ImportOptions) -> Iterator[Record]:
    """Columns are added over time, so rows are taken whole."""
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
        db.row_factory = sqlite3.Row
        db.text_factory = lambda data: data.decode(errors="replace")
        for chain in _conversations(db).values():
            rows: list[Json] = []
            for part in chain:
                own = _messages(db, part["id"])
                copied = _copied_count(own, _messages(db, part.get("parent_session_id")))
                yield Skip("copied from an earlier session", copied)
                rows += own[copied:]
            yield from _read(chain[0], rows, options, chain[1:])


def read_exported(session: Json, options: ImportOptions) -> Iterator[Record]:
    """A line of `hermes sessions export`."""
    return _read(session, map(object_of, list_of(session["messages"])), options)


def _messages(db: sqlite3.Connection, session: object) -> list[Json]:
    query = "SELECT * FROM messages WHERE session_id = ? ORDER BY id"
    return [dict(row) for row in db.execute(query, [session])]


def _copied_count(own: list[Json], parents: list[Json]) -> int:
    """A branch or a compressed session opens with whole exchanges of its parent, dated anew."""
    said = {(message.get("role"), message.get("content")) for message in parents}
    count = 0
    for number, message in enumerate(own if said else (), start=1):
        if _skip_reason(message, _text(message.get("content"))):
            continue
        if (message["role"], message["content"]) not in said:
            break
        if message["role"] == "assistant":
            count = number
    return count


def _conversations(db: sqlite3.Connection) -> dict[str, list[Json]]:
    """A session that ended by compression goes on in its child."""
    rows = db.execute("SELECT * FROM sessions ORDER BY started_at, id")
    sessions = {row["id"]: dict(row) | {"system_prompt": None} for row in rows}
    parents: dict[str, str] = dict.fromkeys(sessions, "")
    for name, session in sessions.items():
        parent = sessions.get(session.get("parent_session_id"), {})
        if parent.get("end_reason") == "compression" and not _is_subagent(session):
            parents[name] = str(parent["id"])
    chains: dict[str, list[Json]] = {}
    for name, session in sessions.items():
        chains.setdefault(ancestry(parents, name)[0], []).append(session)
    return chains


def _is_subagent(session: Json) -> bool:
    return session.get("source") == "tool" or "_delegate_from" in str(session.get("model_config"))


def _read(
    session: Json, messages: Iterable[Json], options: ImportOptions, sequels: Iterable[Json] = ()
) -> Iterator[Record]:
    if _is_subagent(session):
        yield Skip("subagent's message", sum(1 for _ in messages))
        return
    if session.get("source") == "cron":
        yield Skip("written by the program", sum(1 for _ in messages))
        return
    name, assistant = _name(session), options.assistant or "hermes"
    person = f"{session.get('source')}:{session.get('user_id')}"
    user = legal_id(options.aliases.get(person, person)) if session.get("user_id") else options.user
    seen: set[int] = set()
    reviewing = False
    for message in messages:
        role, text = message.get("role"), _text(message.get("content"))
        if role == "user":
            reviewing = text.startswith(_REVIEW_PROMPT)
        identity = hash(
            str(message.get("display_identity") or (role, message.get("timestamp"), text))
        )
        reason = "written by the program" if reviewing else _skip_reason(message, text)
        if reason or identity in seen:
            yield Skip(reason or "repeated by compaction")
            continue
        if not seen:
            about = {"source": "hermes", "title": session.get("title")}
            thread = Thread.of_chat(name, user, assistant, **about)
            yield replace(thread, parts=tuple(map(_name, sequels)))
        seen.add(identity)
        at = moment(message.get("timestamp") or session.get("started_at"), options)
        yield Turn(name, user if role == "user" else assistant, text, at)


def _name(session: Json) -> str:
    return f"hermes:{legal_id(session.get('id'))}"


def _skip_reason(message: Json, text: str) -> str | None:
    if message.get("role") not in ("user", "assistant"):
        return "system or tool message"
    if message.get("active") == 0 and not message.get("compacted"):
        return "rewound"
    if message.get("_compressed_summary") or text.startswith("[CONTEXT COMPACTION"):
        return "written by the program"
    return None if text else "no spoken text"


def _text(content: object) -> str:
    if (encoded := text_of(content)).startswith(_ENCODED_PARTS):
        try:
            content = json.loads(encoded.removeprefix(_ENCODED_PARTS))
        except (ValueError, RecursionError):
            return ""
    return without_spans(spoken(content), "memory-context")
