"""Checks the options of an import, as a person typed them."""

from zoneinfo import ZoneInfo

import webencodings

from peerage_importer.records import (
    DEFAULT_USER,
    DateOrder,
    ImportOptions,
    UnreadableSource,
    legal_id,
)


def options_from(
    *,
    user: str,
    assistant: str | None,
    session: str | None,
    encoding: str,
    time_zone: str | None,
    date_order: str | None,
) -> ImportOptions:
    if not webencodings.lookup(encoding):
        raise UnreadableSource(
            f"Unknown encoding {encoding!r}; use one like windows-1252 or shift_jis"
        )
    if date_order and date_order not in list(DateOrder):
        raise UnreadableSource(f"Unknown date order {date_order!r}; use dmy, mdy or ymd")
    return ImportOptions(
        legal_id(user or DEFAULT_USER),
        legal_id(assistant) if assistant else None,
        legal_id(session) if session else None,
        encoding,
        _zone(time_zone) if time_zone else None,
        DateOrder(date_order) if date_order else None,
    )


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UnreadableSource(f"Unknown time zone {name!r}; use one like Europe/Oslo") from None
