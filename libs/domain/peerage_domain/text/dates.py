"""Finds the days and periods that a text names, for search and for dating conclusions."""

import calendar
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from enum import IntEnum
from itertools import islice
from typing import NamedTuple, TypeAlias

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
_NAMED_DAYS = {
    -2: "day before yesterday|anteayer|antier|anteontem|avant-hier|vorgestern|l'altro ieri"
    "|eergisteren|позавчера|前天|一昨日|おととい|그저께",
    -1: "yesterday|last night|ayer|anoche|ontem|gestern|ieri|gisteren|wczoraj|dün|kemarin|hôm qua"
    "|вчера|вчора|أمس|昨天|昨晚|昨日|きのう|昨夜|어제|เมื่อวาน",
    0: "today|tonight|this morning|this afternoon|this evening|hoy|esta mañana|esta noche|hoje"
    "|aujourd'hui|ce matin|ce soir|heute|heute morgen|oggi|stasera|vandaag|dzisiaj|bugün|hari ini"
    "|hôm nay|сегодня|сьогодні|اليوم|आज|今天|今晚|今日|今朝|今夜|오늘|วันนี้",
    1: "tomorrow|mañana|amanhã|demain|morgen|domani|jutro|yarın|besok|ngày mai|завтра|غدا"
    "|明天|明晚|明日|あした|내일|พรุ่งนี้",
    2: "day after tomorrow|pasado mañana|depois de amanhã|après-demain|übermorgen|dopodomani"
    "|overmorgen|послезавтра|后天|後天|明後日|あさって|모레",
}
_OFFSETS = {name: days for days, names in _NAMED_DAYS.items() for name in names.split("|")}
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
_WEEKDAY = rf"(?P<weekday>{'|'.join(_WEEKDAYS)})"
_WEEK = r"(?:last|next) week"
_LETTER = "a-zà-ÿа-яії"
_FRENCH = r"(?:j'ai|suis|nous|avons|était|étais|soir|matin)"


class Direction(IntEnum):
    """Whether the text speaks of the past or the future, which decides which Friday is meant."""

    BACK = -1
    UNKNOWN = 0
    AHEAD = 1


class Period(NamedTuple):
    first: date
    last: date
    # The single day that represents the period, if it is exact enough to have one.
    day: date | None = None


Groups: TypeAlias = dict[str, str]
Parser: TypeAlias = Callable[[Groups, date], list[Period]]


@dataclass(frozen=True, slots=True)
class DateMention:
    """Words that name a time, and their place in the text."""

    start: int
    end: int
    _found: Groups
    _read: Parser

    def periods(self, today: date, direction: Direction) -> list[Period]:
        """Every period that the words may mean, newest first: "in March" is any March."""
        with suppress(ValueError, OverflowError):  # "31 February" names no time.
            named = self._read(self._found | {"direction": direction.name}, today)
            return _since(named, today) if self._found.get("since") else named
        return []


def mentions_in(text: str) -> list[DateMention]:
    """The most exact forms first. `text` is in lower case, with single spaces."""
    mentions = []
    for pattern, read in _FORMS:
        for found in list(islice(pattern.finditer(text), MAX_MENTIONS)):
            mentions.append(DateMention(*found.span(), found.groupdict(""), read))
            # Blanked, so that "7 May 2023" is not read again as all of May.
            text = text[: found.start()] + "#" * len(found[0]) + text[found.end() :]
    return mentions


def periods_in(question: str, today: date) -> list[Period]:
    """The periods that a question names. It is assumed to ask about the past."""
    text = _MAY_AS_VERB.sub("#", " ".join(question.split())).lower().replace("’", "'")
    return [p for mention in mentions_in(text) for p in mention.periods(today, Direction.BACK)]


def _since(newest_first: list[Period], today: date) -> list[Period]:
    return [period._replace(last=today) for period in newest_first if period.first <= today][:1]


def _one_day(day: date) -> list[Period]:
    return [Period(day, day, day)]


def _named_day(found: Groups, today: date) -> list[Period]:
    month, day = _month_number(found["month"]), int(found["day"])
    last = max(day, int(found.get("last_day") or day))
    years = _years(found, today) if found.get("year") else [today.year + 1, *_years(found, today)]
    firsts = [date(y, month, day) for y in years if last <= calendar.monthrange(y, month)[1]]
    return [Period(first, first.replace(day=last), first) for first in firsts]


def _day_in_figures(found: Groups, today: date) -> list[Period]:
    """25/12/2023 can be read only one way. 01/02/2024 is left unread."""
    month, day = sorted((int(found["one"]), int(found["other"])))
    if month < day <= 12:
        return []
    return _named_day(found | {"month": str(month), "day": str(day)}, today)


def _named_month(found: Groups, today: date) -> list[Period]:
    return _months_from(_month_number(found["month"]), 1, found, today)


def _run_of_months(found: Groups, today: date) -> list[Period]:
    """The year is that of the last month: "November to February 2024" starts in 2023."""
    first, last = _month_number(found["month"]), _month_number(found["last_month"])
    before = (last - first) % 12
    return _months_from(last - before, before + 1, found, today)


def _named_quarter(found: Groups, today: date) -> list[Period]:
    return _months_from(3 * int(found["quarter"]) - 2, 3, found, today)


def _named_season(found: Groups, today: date) -> list[Period]:
    return _months_from(_SEASON_STARTS[found["season"]], 3, found, today)


def _named_year(found: Groups, today: date) -> list[Period]:
    return _months_from(1, 12, found, today)


def _months_from(month: int, length: int, found: Groups, today: date) -> list[Period]:
    newest_first = [_months(year, month, length) for year in _years(found, today)]
    if found.get("which") == "last":
        return [period for period in newest_first if period.last < today][:1]
    if found.get("which") == "this":
        current = [period for period in newest_first if period.first <= today <= period.last]
        return current or newest_first[:1]
    return newest_first


def _ago(found: Groups, today: date) -> list[Period]:
    """People round: "two months ago" is anything nearer to two than to one or three."""
    return _around(today, -_count(found), found.get("unit", "day"))


def _from_now(found: Groups, today: date) -> list[Period]:
    return _around(today, _count(found), found["unit"])


def _within(found: Groups, today: date) -> list[Period]:
    """In a text about the past, "in two weeks" is a duration and names no date."""
    return _from_now(found, today) if found["direction"] == Direction.AHEAD.name else []


def _around(today: date, count: float, unit: str) -> list[Period]:
    days = _UNIT_DAYS[unit]
    middle, leeway = today + timedelta(int(count * days)), timedelta(days // 2)
    exact = days < _UNIT_DAYS["month"]
    return [Period(middle - leeway, middle + leeway, middle if exact else None)]


def _coming(found: Groups, today: date) -> list[Period]:
    return [Period(today, today + timedelta(_count(found) * _UNIT_DAYS[found["unit"]]))]


def _past(found: Groups, today: date) -> list[Period]:
    return [Period(today - timedelta(_count(found) * _UNIT_DAYS[found["unit"]]), today)]


def _calendar_unit(found: Groups, today: date) -> list[Period]:
    back = found["which"] != "this"
    if found["unit"] == "year":
        return [_months(today.year - back, 1, 12)]
    if found["unit"] == "quarter":
        return [_months(today.year, today.month - (today.month - 1) % 3 - 3 * back, 3)]
    if found["unit"] == "month":
        return [_months(today.year, today.month - back, 1)]
    monday = today - timedelta(today.weekday() + 7 * back)
    return [Period(monday + timedelta(5 * (found["unit"] == "weekend")), monday + timedelta(6))]


def _weekday(found: Groups, today: date) -> list[Period]:
    ahead, direction = _WEEKDAYS.index(found["weekday"]) - today.weekday(), found["direction"]
    if week := found["week"] or found["week_after"]:
        days = ahead + (7 if week == "next week" else -7)
    elif found["which"] in ("next", "coming"):
        days = ahead % 7 or 7
    elif found["which"] in ("last", "past") or direction == Direction.BACK.name:
        days = -(-ahead % 7 or 7)
    elif direction == Direction.AHEAD.name:
        days = ahead % 7
    else:
        return []
    return [] if found["which"] in ("every", "each") else _one_day(today + timedelta(days))


def _near_day(found: Groups, today: date) -> list[Period]:
    return _one_day(today + timedelta(_OFFSETS.get(found.get("name", ""), 0)))


def _yesterday(_: Groups, today: date) -> list[Period]:
    return _one_day(today - timedelta(1))


def _months(year: int, month: int, length: int) -> Period:
    first, after = (divmod(12 * year + month - 1 + ahead, 12) for ahead in (0, length))
    return Period(date(first[0], first[1] + 1, 1), date(after[0], after[1] + 1, 1) - timedelta(1))


def _years(found: Groups, today: date) -> list[int]:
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


def _count(found: Groups) -> float:
    count = found["count"] or "1"
    return _COUNTS.get(count) or float(count)


# Longer forms come before the shorter ones that they contain.
_PARSERS: list[tuple[str, Parser]] = [
    (rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:t\d\d)?", _named_day),
    (rf"(?P<one>\d\d?)[-/.](?P<other>\d\d?)[-/.]{_YEAR}", _day_in_figures),
    (rf"(?:{_YEAR}[年년] ?)?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)(?=[日号일])", _named_day),
    (rf"{_YEAR}[年년] ?(?P<month>\d\d?)(?=[月월])", _named_month),
    (rf"{_YEAR}-(?P<month>0\d|1[0-2])", _named_month),
    (rf"{_DAY}(?:{_TO}{_LAST_DAY})? (?:of )?{_MONTH}(?:{_OF_YEAR})?", _named_day),
    (rf"{_MONTH} (?:the )?{_DAY}(?:{_TO}{_LAST_DAY}{_NO_HOUR})?(?:{_OF_YEAR})?", _named_day),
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
    (rf"{_COUNT} {_UNIT} from (?:now|today)", _from_now),
    (rf"in {_COUNT} {_UNIT}", _within),
    (
        rf"(?:(?P<week>{_WEEK}),? )?(?:(?P<which>last|past|next|coming|every|each|on) )?{_WEEKDAY}"
        rf"(?: (?:of )?(?P<week_after>{_WEEK}))?",
        _weekday,
    ),
    (rf"(?:past|the last|last(?= (?:{_NUMBER}) )) (?:{_COUNT} )?{_UNIT}\b{_NOT_OF}", _past),
    (rf"{_NOT_OWNED}(?P<which>last|this|past) {_CALENDAR_UNIT}{_NOT_OF}", _calendar_unit),
    (rf"for the next (?:{_COUNT} )?{_UNIT}", _coming),
    (r"(?:hour|minute)s? ago", _near_day),
]
# These patterns define their own word boundaries, because `\b` fails beside non-ASCII letters.
_OTHER_PARSERS: list[tuple[str, Parser]] = [
    (r"\b(?:hace|há|il y a|vor) (?P<count>\d{1,3}) (?:días|dias|jours|tagen)\b", _ago),
    (r"(?<!\d)(?P<count>\d{1,3}) ?(?:giorni fa|(?:дня|дней) назад|天前|日前|일 전)", _ago),
    (
        # "La mañana" and "am Morgen" are mornings.
        rf"(?P<since>\bsince )?(?<![{_LETTER}])(?<!\bla )(?<!\bam )(?<!cada )(?<!jeden )(?<!guten )"
        rf"{_NOT_OWNED}(?P<name>{'|'.join(sorted(_OFFSETS, key=len, reverse=True))})"
        rf"(?![{_LETTER}])",
        _near_day,
    ),
    # "Hier" is French only beside French words.
    (rf"\b{_FRENCH}\b.{{0,80}}?\bhier\b|\bhier\b(?=.{{0,80}}?\b{_FRENCH}\b)", _yesterday),
]
# ASCII, so that a date is found in a script that puts no space around it.
_FORMS = [
    *((re.compile(rf"\b(?P<since>since )?(?:{p})\b", re.ASCII), read) for p, read in _PARSERS),
    *((re.compile(pattern), read) for pattern, read in _OTHER_PARSERS),
]
