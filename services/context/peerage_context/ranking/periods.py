"""Finds the stretches of time that an English question names."""

import calendar
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

# "In March" may be any March. This many are considered.
YEARS_BACK = 8
MAX_MENTIONS = 4

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_VAGUE_NUMBERS = {"a": 1, "an": 1, "a couple of": 2, "couple of": 2, "a few": 3, "few": 3}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join([*_NUMBERS, *_VAGUE_NUMBERS])})"
_UNIT = r"(?P<unit>day|week|month|year)s?"
_SEASON = rf"(?P<season>{'|'.join(_SEASON_STARTS)})"


class Period(NamedTuple):
    first: date
    last: date


Found = dict[str, str]


def periods_in(text: str, today: date) -> list[Period]:
    periods: list[Period] = []
    text = text.lower()
    for pattern, read in _FORMS:
        for mention in list(pattern.finditer(text))[:MAX_MENTIONS]:
            with suppress(ValueError, OverflowError):  # "31 February" names no time.
                periods += read(mention.groupdict(""), today)
            # Blanked, so that "7 May 2023" is not read again as all of May.
            text = text.replace(mention[0], "#", 1)
    return periods


def _named_day(found: Found, today: date) -> list[Period]:
    month, day = _month_number(found["month"]), int(found["day"])
    years = [y for y in _years(found, today) if day <= calendar.monthrange(y, month)[1]]
    return [Period(date(year, month, day), date(year, month, day)) for year in years]


def _named_month(found: Found, today: date) -> list[Period]:
    return _months_from(_month_number(found["month"]), 1, found, today)


def _named_season(found: Found, today: date) -> list[Period]:
    return _months_from(_SEASON_STARTS[found["season"]], 3, found, today)


def _named_year(found: Found, today: date) -> list[Period]:
    return _months_from(1, 12, found, today)


def _months_from(month: int, length: int, found: Found, today: date) -> list[Period]:
    newest_first = [_months(year, month, length) for year in _years(found, today)]
    if found.get("which") == "last":
        return [period for period in newest_first if period.last < today][:1]
    if found.get("which") == "this":
        return [period for period in newest_first if period.first <= today][:1]
    return newest_first


def _ago(found: Found, today: date) -> list[Period]:
    """People round: "two months ago" is anything nearer to two than to one or three."""
    unit = _UNIT_DAYS[found["unit"]]
    middle, leeway = today - timedelta(_count(found) * unit), timedelta(unit // 2)
    return [Period(middle - leeway, middle + leeway)]


def _past(found: Found, today: date) -> list[Period]:
    return [Period(today - timedelta(_count(found) * _UNIT_DAYS[found["unit"]]), today)]


def _calendar_unit(found: Found, today: date) -> list[Period]:
    back = found["which"] != "this"
    if found["unit"] == "year":
        return [_months(today.year - back, 1, 12)]
    if found["unit"] == "month":
        return [_months(today.year, today.month - back, 1)]
    monday = today - timedelta(today.weekday() + 7 * back)
    return [Period(monday + timedelta(5 * (found["unit"] == "weekend")), monday + timedelta(6))]


def _weekday(found: Found, today: date) -> list[Period]:
    day = today - timedelta((today.weekday() - _WEEKDAYS.index(found["weekday"])) % 7 or 7)
    return [Period(day, day)]


def _near_day(found: Found, today: date) -> list[Period]:
    day = today - timedelta(bool(found["before"]))
    return [Period(day, day)]


def _months(year: int, month: int, length: int) -> Period:
    first, after = (divmod(12 * year + month - 1 + ahead, 12) for ahead in (0, length))
    return Period(date(first[0], first[1] + 1, 1), date(after[0], after[1] + 1, 1) - timedelta(1))


def _years(found: Found, today: date) -> list[int]:
    if found.get("year"):
        return [int(found["year"])]
    return list(range(today.year, today.year - YEARS_BACK, -1))


def _month_number(name: str) -> int:
    return int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1


def _count(found: Found) -> int:
    count = found["count"] or "1"
    if count.isdigit():
        return int(count)
    return _VAGUE_NUMBERS.get(count) or _NUMBERS.index(count) + 1


_READERS: list[tuple[str, Callable[[Found, date], list[Period]]]] = [
    (rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)", _named_day),
    (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _named_day),
    (rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _named_day),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _named_month),
    (rf"(?P<which>last|this|in|during|of|early|mid|late)[ -]{_MONTH}", _named_month),
    (rf"{_SEASON} (?:of )?{_YEAR}", _named_season),
    (rf"(?P<which>last|this|(?:in|during|over) the) {_SEASON}", _named_season),
    (rf"(?:in|during|of) {_YEAR}", _named_year),
    (rf"{_COUNT} {_UNIT} ago", _ago),
    (
        rf"(?:past|the last|last(?= {_COUNT.replace('?P<count>', '?:')} )) (?:{_COUNT} )?{_UNIT}",
        _past,
    ),
    (r"(?P<which>last|this|past) (?P<unit>weekend|week|month|year)", _calendar_unit),
    (rf"(?:last|on) (?P<weekday>{'|'.join(_WEEKDAYS)})", _weekday),
    (r"(?P<before>yesterday|last night)|today|this morning", _near_day),
]
_FORMS = [(re.compile(rf"\b(?:{pattern})\b"), read) for pattern, read in _READERS]
