"""Parses the times that programs, people and spreadsheets write, and refuses ambiguous ones."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from peerage_importer.records import DateOrder, ImportOptions, UnreadableSource

MAX_CHARS = 80

_NUMBER = re.compile(r"\d+([.,]\d+)?")
_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})?")
_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d{1,4})[./ -] ?(\d{1,2})[./ -] ?(\d{1,4})(?![\d:])")
_CLOCK = re.compile(r"(?<![\d:+])(?<!\D-)([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
_NAME_AFTER_OFFSET = re.compile(r"(?<=[+-]\d{4}) [A-Z]{2,5}$")
# Each is the name of several zones.
_SHARED_ZONE_NAME = re.compile(r" (AST|BST|CDT|CST|GST|IST|SST)\b")
# The library would give these their winter offset all year.
_AMERICAN_ZONES = {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_SPREADSHEET_DAYS = range(25_569, 73_051)  # 1970 to 2099.
_EPOCH_SECONDS = range(10**8, 10**10)  # 1973 to 2286.


def moment(value: object, options: ImportOptions) -> datetime | None:
    text = " ".join(str(value).split()) if value else ""
    if not text:
        return None
    try:
        if len(text) > MAX_CHARS:
            raise ValueError
        found = _from_number(text) if _NUMBER.fullmatch(text) else _from_text(text, options)
        if not 1 < found.year < 9999:
            raise ValueError
        found = found if found.tzinfo else found.replace(tzinfo=options.zone)
        return found if found.tzinfo else found.astimezone()
    except (ValueError, OverflowError):
        raise UnreadableSource(
            f"{text[:MAX_CHARS]!r} is no time; write it as 2024-03-31 14:05"
        ) from None


def _from_number(text: str) -> datetime:
    if compact := _COMPACT.fullmatch(text):
        return datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}")
    number = float(text.replace(",", "."))
    if int(number) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 10**3, 10**6, 10**9):
        if int(number / per_second) in _EPOCH_SECONDS:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError


def _from_text(text: str, options: ImportOptions) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = _NAME_AFTER_OFFSET.sub("", text)
    if city := _AMERICAN_ZONES.get(text.rpartition(" ")[2]):
        return _from_words(text[:-3], options.date_order).replace(
            tzinfo=ZoneInfo(f"America/{city}")
        )
    if not (name := _SHARED_ZONE_NAME.search(text)):
        return _from_words(text, options.date_order)
    local = _from_words(text.replace(name[0], ""), options.date_order).replace(tzinfo=options.zone)
    if local.tzname() != name[1]:
        raise UnreadableSource(f"several zones are called {name[1]}; say which with --time-zone")
    return local


def _from_words(text: str, order: DateOrder | None) -> datetime:
    """dateparser is slow, so the time of day is taken out and the rest is cached."""
    past = timedelta(0)
    if clock := _CLOCK.search(text):
        hour, seconds = int(clock[1]), float((clock[3] or "0").replace(",", "."))
        anchor = min(hour, 1 if hour < 12 else 13)
        past = timedelta(hours=hour - anchor, minutes=int(clock[2]), seconds=seconds)
        text = f"{text[: clock.start()]}{anchor:02}:00{text[clock.end() :]}"
    return _parsed(text, order) + past


@lru_cache(maxsize=10_000)
def _parsed(text: str, order: DateOrder | None) -> datetime:
    import dateparser

    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    if numeric := _NUMERIC_DATE.search(text):
        day = _numeric_day(numeric[0], numeric.groups(), order)
        text, settings["DATE_ORDER"] = text.replace(numeric[0], day.isoformat()), "YMD"
    elif order is DateOrder.YEAR_FIRST and not re.search(r"(?<![+-])\d{4}", text):
        settings["DATE_ORDER"] = "YMD"
    found: datetime | None = dateparser.parse(text, settings=settings)
    if found is None:
        raise ValueError
    return found


def _numeric_day(text: str, parts: tuple[str, ...], order: DateOrder | None) -> date:
    readings = {each: day for each in DateOrder if (day := _read_as(each, parts))}
    if not readings:
        raise ValueError
    if order and len(parts[0]) < 4:
        if order not in readings:
            raise UnreadableSource(f"{text!r} is no date under --date-order {order}")
        return readings[order]
    if len(days := set(readings.values())) > 1:
        meanings = " or ".join(f"{day} ({each})" for each, day in readings.items())
        raise UnreadableSource(f"{text!r} may be {meanings}; say which with --date-order")
    return days.pop()


def _read_as(order: DateOrder, parts: tuple[str, ...]) -> date | None:
    named = dict(zip(order, parts, strict=True))
    form = "%Y %m %d" if len(named["y"]) == 4 else "%y %m %d"
    try:
        return datetime.strptime("{y} {m} {d}".format(**named), form).date()  # noqa: DTZ007
    except ValueError:
        return None
