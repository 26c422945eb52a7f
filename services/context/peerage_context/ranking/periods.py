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
_COUNTS = {
    **{name: number for number, name in enumerate(_NUMBERS, 1)},
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "a": 1,
    "an": 1,
    "a couple of": 2,
    "couple of": 2,
    "a few": 3,
    "few": 3,
}
_UNIT_DAYS = {"day": 1, "week": 7, "fortnight": 14, "month": 30, "year": 365}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_OF_YEAR = r"(?: ?,? ?| of )(?P<year>(?:19|20)\d\d|last year|this year)"
_LAST_DAY = _DAY.replace("<day>", "<last_day>")
_NO_HOUR = r"(?!\d| ?[ap]m\b|:\d)"
_LAST_MONTH = _MONTH.replace("<month>", "<last_month>")
_TO = r"(?: ?[-–] ?| to | until | through )"
_NUMBER = rf"\d{{1,3}}(?:\.\d)?|{'|'.join(_COUNTS)}"
# Not the end of a longer number, as in "twenty-one".
_COUNT = rf"(?<!ty[- ])(?P<count>{_NUMBER})"
_UNIT = rf"(?P<unit>{'|'.join(_UNIT_DAYS)})s?"
_CALENDAR_UNIT = r"(?P<unit>weekend|week|month|quarter|year)"
# "The last day of the trip" and "her last night there" are not counted back from today.
_NOT_OWNED = r"(?<!\bmy )(?<!\bour )(?<!\bhis )(?<!\bher )(?<!\btheir )"
_NOT_OF = r"(?! of\b)"
_MAY_AS_VERB = re.compile(r"(?<=[Tt]his )may(?= [a-z])")
_SEASON = rf"(?P<season>{'|'.join(_SEASON_STARTS)})"


class Period(NamedTuple):
    first: date
    last: date


Found = dict[str, str]


def periods_in(text: str, today: date) -> list[Period]:
    periods: list[Period] = []
    text = _MAY_AS_VERB.sub("#", " ".join(text.split())).lower()
    for pattern, read in _FORMS:
        for mention in list(pattern.finditer(text))[:MAX_MENTIONS]:
            with suppress(ValueError, OverflowError):  # "31 February" names no time.
                named = read(mention.groupdict(""), today)
                periods += _since(named, today) if mention["since"] else named
            # Blanked, so that "7 May 2023" is not read again as all of May.
            text = text[: mention.start()] + "#" * len(mention[0]) + text[mention.end() :]
    return periods


def _since(newest_first: list[Period], today: date) -> list[Period]:
    return [Period(first, today) for first, _ in newest_first if first <= today][:1]


def _named_day(found: Found, today: date) -> list[Period]:
    month, day = _month_number(found["month"]), int(found["day"])
    last = max(day, int(found.get("last_day") or day))
    years = [y for y in _years(found, today) if last <= calendar.monthrange(y, month)[1]]
    return [Period(date(year, month, day), date(year, month, last)) for year in years]


def _day_in_figures(found: Found, today: date) -> list[Period]:
    """25/12/2023 can be read only one way. 01/02/2024 is left unread."""
    month, day = sorted((int(found["one"]), int(found["other"])))
    if month < day <= 12:
        return []
    return _named_day(found | {"month": str(month), "day": str(day)}, today)


def _named_month(found: Found, today: date) -> list[Period]:
    return _months_from(_month_number(found["month"]), 1, found, today)


def _run_of_months(found: Found, today: date) -> list[Period]:
    """The year is that of the last month: "November to February 2024" starts in 2023."""
    first, last = _month_number(found["month"]), _month_number(found["last_month"])
    before = (last - first) % 12
    return _months_from(last - before, before + 1, found, today)


def _named_quarter(found: Found, today: date) -> list[Period]:
    return _months_from(3 * int(found["quarter"]) - 2, 3, found, today)


def _named_season(found: Found, today: date) -> list[Period]:
    return _months_from(_SEASON_STARTS[found["season"]], 3, found, today)


def _named_year(found: Found, today: date) -> list[Period]:
    return _months_from(1, 12, found, today)


def _months_from(month: int, length: int, found: Found, today: date) -> list[Period]:
    newest_first = [_months(year, month, length) for year in _years(found, today)]
    if found.get("which") == "last":
        return [period for period in newest_first if period.last < today][:1]
    if found.get("which") == "this":
        current = [period for period in newest_first if period.first <= today <= period.last]
        return current or newest_first[:1]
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
    if found["unit"] == "quarter":
        return [_months(today.year, today.month - (today.month - 1) % 3 - 3 * back, 3)]
    if found["unit"] == "month":
        return [_months(today.year, today.month - back, 1)]
    monday = today - timedelta(today.weekday() + 7 * back)
    return [Period(monday + timedelta(5 * (found["unit"] == "weekend")), monday + timedelta(6))]


def _weekday(found: Found, today: date) -> list[Period]:
    day = today - timedelta((today.weekday() - _WEEKDAYS.index(found["weekday"])) % 7 or 7)
    return [Period(day, day)]


def _near_day(found: Found, today: date) -> list[Period]:
    day = today - timedelta(2 if found["two_back"] else bool(found["one_back"]))
    return [Period(day, day)]


def _months(year: int, month: int, length: int) -> Period:
    first, after = (divmod(12 * year + month - 1 + ahead, 12) for ahead in (0, length))
    return Period(date(first[0], first[1] + 1, 1), date(after[0], after[1] + 1, 1) - timedelta(1))


def _years(found: Found, today: date) -> list[int]:
    if found.get("year", "").endswith("year"):
        return [today.year - (found["year"] == "last year")]
    if found.get("year"):
        return [int(found["year"])]
    return list(range(today.year, today.year - YEARS_BACK, -1))


def _month_number(name: str) -> int:
    number = int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1
    if not 1 <= number <= 12:
        raise ValueError("no such month")
    return number


def _count(found: Found) -> float:
    count = found["count"] or "1"
    return _COUNTS.get(count) or float(count)


# Longer forms come before the shorter ones that they contain.
_READERS: list[tuple[str, Callable[[Found, date], list[Period]]]] = [
    (rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:t\d\d)?", _named_day),
    (rf"(?P<one>\d\d?)[-/.](?P<other>\d\d?)[-/.]{_YEAR}", _day_in_figures),
    (rf"(?:{_YEAR}[年년] ?)?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)(?=[日号일])", _named_day),
    (rf"{_YEAR}[年년] ?(?P<month>\d\d?)(?=[月월])", _named_month),
    (rf"{_YEAR}-(?P<month>0\d|1[0-2])", _named_month),
    (rf"{_DAY}(?:{_TO}{_LAST_DAY})? (?:of )?{_MONTH}(?:{_OF_YEAR})?", _named_day),
    (rf"{_MONTH} {_DAY}(?:{_TO}{_LAST_DAY}{_NO_HOUR})?(?:{_OF_YEAR})?", _named_day),
    (rf"between {_MONTH} and {_LAST_MONTH}(?:{_OF_YEAR})?", _run_of_months),
    (rf"{_MONTH}{_TO}{_LAST_MONTH}(?:{_OF_YEAR})?", _run_of_months),
    (rf"{_MONTH}{_OF_YEAR}", _named_month),
    (rf"(?P<which>last|this|in|during|of|early|mid|late)[ -]{_MONTH}", _named_month),
    (rf"(?<=since ){_MONTH}", _named_month),
    (rf"q(?P<quarter>[1-4]){_OF_YEAR}", _named_quarter),
    (rf"{_SEASON}{_OF_YEAR}", _named_season),
    (rf"(?P<which>last|this|(?:in|during|over) the) {_SEASON}", _named_season),
    (rf"(?:(?:in|during|of) |(?<=since )){_YEAR}", _named_year),
    (rf"{_COUNT} {_UNIT} ago", _ago),
    (rf"(?:past|the last|last(?= (?:{_NUMBER}) )) (?:{_COUNT} )?{_UNIT}\b{_NOT_OF}", _past),
    (rf"{_NOT_OWNED}(?P<which>last|this|past) {_CALENDAR_UNIT}{_NOT_OF}", _calendar_unit),
    (rf"(?:(?:last|on) |(?<=since ))(?P<weekday>{'|'.join(_WEEKDAYS)})", _weekday),
    (
        rf"(?P<two_back>day before yesterday)|(?P<one_back>yesterday|{_NOT_OWNED}last night)"
        r"|today|this morning|this afternoon|(?:hour|minute)s? ago",
        _near_day,
    ),
]
# ASCII, so that a date is found in a script that puts no space around it.
_FORMS = [
    (re.compile(rf"\b(?P<since>since )?(?:{pattern})\b", re.ASCII), read)
    for pattern, read in _READERS
]
