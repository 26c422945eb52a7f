"""Times as programs, people and spreadsheets write them. An ambiguous one is refused."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from itertools import product

from peerage_cli.importing.records import DateOrder, Options, Unreadable

_NUMBER = re.compile(r"\d+([.,]\d+)?")
_CLOCK = re.compile(
    r"(?:,? at |,? |T)(\d{1,2}):(\d\d(?::\d\d(?:[.,]\d+)?)?) ?([AP]M)? ?"
    r"(?:(Z|UTC|GMT)|(?:UTC|GMT)?([+-]\d\d(?::?\d\d)?))?$",
    re.IGNORECASE,
)
_NUMERIC_DATE = re.compile(r"(\d{1,4})([./-]) ?(\d{1,2})\2 ?(\d{1,4})")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
_WORDED_DATES = [
    f"{weekday}{order.format(month)} {year}"
    for weekday, order, month, year in product(
        ("", "%a ", "%A "), ("%d {}", "{} %d"), ("%b", "%B"), ("%Y", "%y")
    )
]
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_SPREADSHEET_DAYS = range(25_569, 73_051)  # 1970 to 2099.
_EPOCH_SECONDS = range(10**8, 10**10)  # 1973 to 2286.


def moment(value: object, options: Options) -> datetime | None:
    text = " ".join(str(value).split()) if value else ""
    if not text:
        return None
    try:
        if len(text) > 80:
            raise ValueError
        found = _counted(text) if _NUMBER.fullmatch(text) else _written(text, options.date_order)
        if not 1 < found.year < 9999:
            raise ValueError
        found = found if found.tzinfo else found.replace(tzinfo=options.zone)
        return found if found.tzinfo else found.astimezone()
    except (ValueError, OverflowError):
        raise Unreadable(f"{text[:80]!r} is no time; write it as 2024-03-31 14:05") from None


def _counted(text: str) -> datetime:
    if len(text) == 8 and text.isdigit():
        return datetime.fromisoformat(text)
    number = float(text.replace(",", "."))
    if int(number) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 10**3, 10**6, 10**9):
        if int(number / per_second) in _EPOCH_SECONDS:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError


def _written(text: str, order: DateOrder | None) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if not (clock := _CLOCK.search(text)):
        return datetime.combine(_day(text, order), time())
    hours, rest, half, utc, offset = clock.groups("")
    hour = int(hours) % 12 + 12 * (half.upper() == "PM") if half else int(hours)
    of_day = time.fromisoformat(f"{hour:02}:{rest}{'Z' if utc else offset}")
    return datetime.combine(_day(text[: clock.start()], order), of_day)


def _day(text: str, order: DateOrder | None) -> date:
    if numeric := _NUMERIC_DATE.fullmatch(text):
        return _numeric_day(text, numeric.group(1, 3, 4), order)
    words = " ".join(re.sub(r"[,./-]", " ", _ORDINAL.sub("", text)).split())
    for form in ("%y %b %d", *_WORDED_DATES) if order is DateOrder.YEAR_FIRST else _WORDED_DATES:
        with suppress(ValueError):
            return datetime.strptime(words, form).date()  # noqa: DTZ007
    raise ValueError


def _numeric_day(text: str, parts: tuple[str, ...], order: DateOrder | None) -> date:
    readings = {each: day for each in DateOrder if (day := _read_as(each, parts))}
    if not readings:
        raise ValueError
    if order and len(parts[0]) < 4:
        if order not in readings:
            raise Unreadable(f"{text!r} is no date under --date-order {order}")
        return readings[order]
    if len(days := set(readings.values())) > 1:
        meanings = " or ".join(f"{day} ({each})" for each, day in readings.items())
        raise Unreadable(f"{text!r} may be {meanings}; say which with --date-order")
    return days.pop()


def _read_as(order: DateOrder, parts: tuple[str, ...]) -> date | None:
    named = dict(zip(order, parts, strict=True))
    form = "%Y %m %d" if len(named["y"]) == 4 else "%y %m %d"
    try:
        return datetime.strptime("{y} {m} {d}".format(**named), form).date()  # noqa: DTZ007
    except ValueError:
        return None
