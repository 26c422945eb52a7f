"""Reads messages from the rows of a table, or from JSON objects with the same field names."""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat

from peerage_importer import tables
from peerage_importer.fields import list_of, object_of, spoken, text_of
from peerage_importer.records import (
    IgnoredColumn,
    ImportOptions,
    Json,
    Record,
    Skip,
    Turn,
    UnreadableSource,
    is_assistant,
    legal_id,
)
from peerage_importer.tables import column_name
from peerage_importer.times import moment

# The first name that is present wins.
NAMES = {
    "content": ("content", "text", "message", "body"),
    "peer": ("peer", "peerid", "speaker", "author", "sender", "from", "name", "user", "role"),
    "session": ("session", "sessionid", "conversation", "conversationid", "thread", "threadid"),
    "time": (
        *("createdat", "timestamp", "datetime", "sentat", "dateunixtime", "date", "time"),
        *("ts", "created", "createtime", "createdtime"),
    ),
}
# An assistant may greet a person so many records before the person first speaks.
LOOKAHEAD = 200

_KNOWN = {"metadata", *chain(*NAMES.values())}
_OF_TELEGRAM = {"fromid", "textentities", "dateunixtime"}
_NOT_SPEECH = ("system", "developer", "tool", "function")


def read(record: Json, session: str, options: ImportOptions) -> Iterator[Record]:
    fields = {column_name(key): value for key, value in record.items()}
    session = legal_id(_first(fields, "session") or options.session or session)
    role, text = text_of(fields.get("role")).strip().casefold(), _text(fields)
    if not fields.keys() & NAMES["content"]:
        yield Skip("record with no `content`")
    elif role in _NOT_SPEECH:
        yield Skip("system or tool message")
    elif not text:
        yield Skip("no spoken text")
    elif not isinstance(peer := _peer(fields), str | int):
        yield Skip("message with no `peer`")
    else:
        known = {"user": options.user, "assistant": options.assistant or "assistant"}
        name, at = legal_id(peer), moment(_time(fields), options)
        author, metadata = known.get(name.casefold(), name), _metadata(fields.get("metadata"))
        by_assistant = is_assistant(role) or role == "agent" or name.casefold() == "assistant"
        yield Turn(session, author, text, at, metadata, by_assistant)
        yield from (
            IgnoredColumn(k) for k, v in record.items() if v and column_name(k) not in _KNOWN
        )


def has_content(record: Json) -> bool:
    return any(column_name(key) in NAMES["content"] for key in record)


def read_nested(conversation: Json, session: str, options: ImportOptions) -> Iterator[Record]:
    """An object with `messages`, as chat APIs take them and Telegram exports them."""
    fields = {column_name(key): value for key, value in conversation.items()}
    name = _first(fields, "session") or fields.get("id") or options.session or session
    for message in list_of(conversation["messages"]):
        yield from read({"session": name} | object_of(message), session, options)


def header_in(opening: Sequence[str]) -> tables.Header | None:
    header = tables.find_header(opening, (NAMES["content"], NAMES["peer"]))
    names = list(map(column_name, header.names if header else ()))
    if twice := next((name for name in names if name in _KNOWN and names.count(name) > 1), None):
        raise UnreadableSource(f"two columns are named {twice!r}; rename one")
    return header


def separate_assistant(records: Iterable[Record], options: ImportOptions) -> Iterator[Record]:
    """Reassigns the assistant's rows, in logs that put the person's name on every row."""
    people: set[str] = set()
    waiting: deque[Record | None] = deque(repeat(None, LOOKAHEAD))
    for record in chain(records, repeat(None, LOOKAHEAD)):
        if isinstance(record, Turn) and not record.by_assistant:
            people.add(record.peer)
        waiting.append(record)
        if isinstance(due := waiting.popleft(), Turn) and due.by_assistant and due.peer in people:
            yield replace(due, peer=options.assistant or "assistant")
        elif due:
            yield due


def _first(fields: Json, meaning: str) -> object:
    return next((fields[n] for n in NAMES[meaning] if fields.get(n) not in (None, "")), None)


def _peer(fields: Json) -> object:
    peer = _first(fields, "peer")
    return peer.get("name") or peer.get("username") if isinstance(peer, dict) else peer


def _text(fields: Json) -> str:
    content = _first(fields, "content")
    if fields.keys() & _OF_TELEGRAM and isinstance(content, list):
        return "".join(map(_inline, content)).strip()
    return str(content) if isinstance(content, int | float) else spoken(content)


def _inline(piece: object) -> str:
    """Telegram cuts a text at each link and each change of style."""
    styled = object_of(piece)
    address = text_of(styled.get("href"))
    return text_of(piece) + text_of(styled.get("text")) + (address and f" ({address})")


def _time(fields: Json) -> object:
    found = _first(fields, "time")
    split = found and found == fields.get("date") and fields.get("time")
    return f"{found} {fields['time']}" if split else found


def _metadata(given: object) -> Json:
    try:
        value = json.loads(given) if given and isinstance(given, str) else given or {}
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise UnreadableSource("`metadata` is not a JSON object")
    return value
