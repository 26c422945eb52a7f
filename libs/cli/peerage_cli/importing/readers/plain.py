"""Messages as rows of a table, or as JSON objects with the same names."""

import csv
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from peerage_cli.importing.records import (
    Json,
    Options,
    Record,
    Skip,
    Turn,
    Unreadable,
    legal_id,
    list_of,
    object_of,
    spoken,
)
from peerage_cli.importing.streams import MAX_RECORD_CHARS
from peerage_cli.importing.times import moment

# The first name that is present wins.
NAMES = {
    "content": ("content", "text", "message", "body"),
    "peer": ("peer", "peerid", "speaker", "author", "sender", "from", "name", "user", "role"),
    "session": ("session", "sessionid", "conversation", "conversationid", "thread", "threadid"),
    "time": ("createdat", "timestamp", "datetime", "sentat", "date", "time"),
}
TITLE_ROWS = 20
_NO_HEADER = "found no header row; name one column `content` and one `peer`"


def read(record: Json, session: str, options: Options) -> Iterator[Record]:
    fields = {_plain(key): value for key, value in record.items()}
    session = legal_id(_first(fields, "session") or options.session or session)
    content, peer = _first(fields, "content"), _first(fields, "peer")
    text = str(content) if isinstance(content, int | float) else spoken(content)
    if not fields.keys() & NAMES["content"]:
        yield Skip("record with no `content`")
    elif str(fields.get("role")).casefold() in ("system", "developer", "tool", "function"):
        yield Skip("system or tool message")
    elif not text:
        yield Skip("no spoken text")
    elif not isinstance(peer, str | int):
        yield Skip("message with no `peer`")
    else:
        known = {"user": options.user, "assistant": options.assistant or "assistant"}
        name, at = legal_id(peer), moment(_time(fields), options)
        author, metadata = known.get(name.casefold(), name), _metadata(fields.get("metadata"))
        yield Turn(session, author, text, at, metadata, name.casefold() == "assistant")


def has_content(record: Json) -> bool:
    return any(_plain(key) in NAMES["content"] for key in record)


def read_nested(conversation: Json, session: str, options: Options) -> Iterator[Record]:
    """An object with `messages`, as chat APIs take them."""
    fields = {_plain(key): value for key, value in conversation.items()}
    name = _first(fields, "session") or fields.get("id") or options.session or session
    for message in list_of(conversation["messages"]):
        yield from read({"session": name} | object_of(message), session, options)


def table_rows(lines: Iterator[str]) -> Iterator[tuple[str, Json | Skip]]:
    csv.field_size_limit(MAX_RECORD_CHARS)
    above, delimiter, header = _header(lines)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for row in rows:
            where, line = f"line {line}", above + rows.line_num + 1
            cells = [cell.strip().replace("\r\n", "\n").replace("\r", "\n") for cell in row]
            if any(cells[len(header) :]):
                raise Unreadable(
                    f"{where} has more cells than the header; quote text that holds {delimiter!r}"
                )
            if any(cells) and [_plain(cell) for cell in cells[: len(header)]] != header:
                yield where, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
    except csv.Error as problem:
        raise Unreadable(f"line {line}: {problem}; check its quotation marks") from None


def _header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """The delimiter is the one that makes a line near the top into the needed column names."""
    for number, line in enumerate(islice(lines, TITLE_ROWS), start=1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter), [])
            names = [_plain(cell) for cell in cells]
            if all(set(names) & set(NAMES[needed]) for needed in ("content", "peer")):
                for name in (name for known in NAMES.values() for name in known):
                    if names.count(name) > 1:
                        raise Unreadable(f"two columns are named {name!r}; rename one")
                return number, delimiter, names
    raise Unreadable(_NO_HEADER)


def _plain(name: str) -> str:
    return _folded(name) if len(name) < 100 else ""


@lru_cache(maxsize=256)
def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _first(fields: Json, meaning: str) -> object:
    return next((fields[n] for n in NAMES[meaning] if fields.get(n) not in (None, "")), None)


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
        raise Unreadable("`metadata` is not a JSON object")
    return value
