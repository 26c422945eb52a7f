"""The day that a sentence speaks of, and when a passing state is over.

Both are reckoned from `said_at`, which must be in the speaker's own time zone.
"""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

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
_LETTER = "a-zà-ÿа-яії"
_NAMED_DAY = re.compile(
    # "La mañana" and "am Morgen" are mornings. "Hier" is French only beside French words.
    rf"(?<![{_LETTER}])(?<!\bla )(?<!\bam )(?<!cada )(?<!jeden )(?<!guten )"
    rf"(?:{'|'.join(sorted(_OFFSETS, key=len, reverse=True))})(?![{_LETTER}])"
)
_FRENCH_YESTERDAY = re.compile(r"\bhier\b")
_FRENCH = re.compile(r"\b(?:j'ai|suis|nous|avons|était|étais|soir|matin)\b")

_COUNTS = {"a": 1, "a couple of": 2} | {
    word: number
    for number, word in enumerate(
        ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), start=1
    )
}
_COUNT = rf"(\d{{1,3}}|{'|'.join(sorted(_COUNTS, key=len, reverse=True))})"
_UNIT_DAYS = {"day": 1, "week": 7, "fortnight": 14, "month": 31}
_AGO = re.compile(rf"\b{_COUNT} (day|week|fortnight)s? ago\b")
_AHEAD = re.compile(rf"\bin {_COUNT} (day|week)s?\b|\b{_COUNT} (day|week)s? from (?:now|today)\b")
_DAYS_AGO = re.compile(
    r"\b(?:hace|há|il y a|vor) (\d{1,3}) (?:días|dias|jours|tagen)\b"
    r"|(?<!\d)(\d{1,3}) ?(?:giorni fa|(?:дня|дней) назад|天前|日前|일 전)"
)

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY = re.compile(rf"\b(?:(last|past|next|coming|every|each) )?({'|'.join(_WEEKDAYS)})\b")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>january|february|march|april|may|june|july|august|september|october|november"
    r"|december|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? (?P<year>\d{4})\b)?"
_CALENDAR_DATES = (
    re.compile(r"\b(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?!\d)"),
    re.compile(r"(?:(?P<year>\d{4})[年년] ?)?(?P<month>\d{1,2})[月월] ?(?P<day>\d{1,2})[日号일]"),
    re.compile(rf"\b{_MONTH} (?:the )?{_DAY}{_YEAR}"),
    re.compile(rf"\b{_DAY} (?:of )?{_MONTH}{_YEAR}"),
)

_PAST = re.compile(
    r"\b(?:was|were|had|did|went|got|took|saw|met|made|came|bought|ran|left|won|lost|began|gave"
    r"|ate|found|felt|told|wrote|sold|flew|drove|broke|spent|ago|since|yesterday|last)\b"
    r"|\b(?:i|we|he|she|they)(?:'ve| have)?(?: just| \w+ly)? \w+[^\We]ed\b"
)
# "Miso died", but not "is booked" or "getting married", whose tense is in the word before.
_DEED = re.compile(r"\b(?:(is|are|am|be|being|get|gets|getting|i'?m|\w+'(?:s|re)) )?\w+[^\We]ed\b")
_CLAUSE_BREAK = re.compile(r"[,;:!] | - | (?:and|but|so|because) ")
# Whatever the tense, "booked it for May 3" and "moved it to Friday" look ahead.
_AHEAD_OF_DEED = re.compile(r"\b(?:for|to|until|till) (?:the )?$")
_FUTURE = re.compile(
    r"\b(?:will|going to|gonna|is|am|are|have|has|due|until|till|by|im|getting)\b"
    r"|'(?:ll|m|re|s on)\b"
)
_RECURRING = re.compile(
    r"\b(?:every|each|always|usually|often|never|whenever|when|if|birthday|anniversary"
    r"|from now on|as of|starting)\b"
)
_NOT_A_DAY = re.compile(r"\b(?:every|each|usually|birthday is|anniversary is)\b")

_I_AM = r"\b(?:i'?m|i am|i feel|we're|we are)(?: (?:feeling|so|really|very|still|a bit|kinda))* "
_MOOD = re.compile(
    rf"{_I_AM}(?:tired|sleepy|exhausted|hungry|thirsty|bored|hungover|jet-?lagged|running late"
    r"|in a (?:hurry|rush|meeting)|on my way|stuck in traffic)\b(?! (?:of|with|for)\b)"
    r"|\bi(?: have|'ve got| have got) a (?:headache|migraine|hangover)\b"
)
_AILMENT = re.compile(
    rf"{_I_AM}(?:sick|ill|unwell|under the weather|on (?:vacation|holiday))\b(?! (?:of|and tired))"
    r"|\bi(?: have|'ve got| have got) (?:a (?:bad )?(?:cold|fever|cough|sore throat)|(?:the )?flu"
    r"|covid)\b(?! (?:brew|start|email|call))"
)
# A whereabouts or a condition, unlike a deed, is not worth recalling once it is over.
_STATE = re.compile(
    r"\b(?:i'?m|i am|we're|we are|i'll be|i will be|is|are)(?: not| still)? "
    r"(?:in|at|on call|on leave|off|away|out|busy|free|offline|unavailable|available|down|closed"
    r"|sick|ill|on vacation|on holiday|staying|travell?ing|working (?:from|remotely|late))\b"
)
_SPEAKER = re.compile(r"\b(?:i'?m|i am|we're|we are|i'll be|i will be)\b")
_UNTIL = re.compile(r"\b(?:until|till|through) (.{3,40})")
_FOR_THE_NEXT = re.compile(rf"\bfor the next (?:{_COUNT} )?(day|week|fortnight|month)s?\b")
_TODAY = re.compile(r"\b(?:today|tonight|this (?:morning|afternoon|evening))\b")
_THIS_WEEK = re.compile(r"\bthis week(?:end)?\b")
_AILMENT_DAYS = 14


def day_spoken_of(text: str, said_at: datetime) -> date | None:
    """None unless the words name one day: "last year" and "every Monday" do not."""
    text = _plain(text)
    if _NOT_A_DAY.search(text):
        return None
    with suppress(OverflowError):
        return _day_in(text, said_at.date(), _direction_at_day(text))
    return None


def expiry_of(text: str, said_at: datetime) -> datetime | None:
    """When a passing state is over. What happened, or is planned, is history and never expires."""
    text = _plain(text)
    if _PAST.search(text) or _RECURRING.search(text):
        return None
    with suppress(OverflowError):
        if last := _last_day_of_state(text, said_at.date()):
            return datetime.combine(last + timedelta(days=1), time(), said_at.tzinfo)
    return None


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())


def _direction_at_day(text: str) -> int:
    """By the clause that names the day: "we got engaged, the wedding is on May 3" looks ahead."""
    for pattern in (*_CALENDAR_DATES, _AHEAD, _WEEKDAY):
        if day := pattern.search(text):
            before = _CLAUSE_BREAK.split(text[: day.start()])[-1]
            if _AHEAD_OF_DEED.search(before) and not re.search(r"\b(?:was|were|from)\b", before):
                return 1
            after = _CLAUSE_BREAK.split(text[day.end() :])[0]
            return _last_tense(before) or _direction(after) or _direction(text)
    return _direction(text)


def _last_tense(text: str) -> int:
    """The verb nearest the end decides: "I told you the wedding is on" looks ahead."""
    verbs = [(found.end(), -1) for found in _PAST.finditer(text)]
    verbs += [(found.end(), 1) for found in _FUTURE.finditer(text)]
    verbs += [(deed.end(), -1) for deed in _DEED.finditer(text) if not deed[1]]
    return max(verbs, default=(0, 0))[1]


def _direction(text: str) -> int:
    """Back in time (-1), ahead (1), or not told (0)."""
    return -1 if _PAST.search(text) else _last_tense(text)


def _day_in(text: str, today: date, direction: int) -> date | None:
    for pattern in _CALENDAR_DATES:
        if found := pattern.search(text):
            return _calendar_date(found, today, direction)
    days = _days_away(text, direction)
    if days is None:
        days = _days_to_weekday(text, today, direction)
    return None if days is None else today + timedelta(days=days)


def _calendar_date(found: re.Match[str], today: date, direction: int) -> date | None:
    """With no year given: the nearest such day, on the side that the tense points to."""
    name = found["month"]
    month = int(name) if name.isdecimal() else _MONTHS.index(name[:3]) + 1
    years = [int(found["year"])] if found["year"] else range(today.year - 1, today.year + 2)
    days = []
    for year in years:
        with suppress(ValueError):
            days.append(date(year, month, int(found["day"])))
    # The tense is only a hint, so it weighs against a day without ruling it out.
    return min(
        days,
        key=lambda day: abs(gap := (day - today).days) * (6 if gap * direction < 0 else 1),
        default=None,
    )


def _days_away(text: str, direction: int) -> int | None:
    if found := _AGO.search(text):
        return -_length(found[1], found[2])
    if direction > 0 and (found := _AHEAD.search(text)):
        return _length(found[1] or found[3], found[2] or found[4])
    if found := _DAYS_AGO.search(text):
        return -int(found[1] or found[2])
    if found := _NAMED_DAY.search(text):
        return _OFFSETS[found[0]]
    return -1 if _FRENCH_YESTERDAY.search(text) and _FRENCH.search(text) else None


def _days_to_weekday(text: str, today: date, direction: int) -> int | None:
    found = _WEEKDAY.search(text)
    if not found:
        return None
    ahead = _WEEKDAYS.index(found[2]) - today.weekday()
    if "next week" in text:
        return ahead + 7
    if "last week" in text:
        return ahead - 7
    if found[1] in ("next", "coming"):
        return ahead % 7 or 7
    if found[1] in ("last", "past") or direction < 0:
        return -(-ahead % 7 or 7)
    return ahead % 7 if direction > 0 else None


def _length(count: str | None, unit: str) -> int:
    return (_COUNTS.get(count or "a") or int(count or 1)) * _UNIT_DAYS[unit]


def _last_day_of_state(text: str, today: date) -> date | None:
    mood, ailment = _MOOD.search(text), _AILMENT.search(text)
    if not (mood or ailment or _STATE.search(text)):
        return None
    if (until := _UNTIL.search(text)) and (last := _day_in(until[1], today, 1)):
        return last if last >= today else None
    if found := _FOR_THE_NEXT.search(text):
        return today + timedelta(days=_length(found[1], found[2]))
    # "The recital is at six today" is an event; "I'm at home today" is a state.
    if _SPEAKER.search(text) or mood or ailment:
        if _TODAY.search(text):
            return today
        if _THIS_WEEK.search(text):
            return today + timedelta(days=6 - today.weekday())
    if ailment:
        return today + timedelta(days=_AILMENT_DAYS)
    return today + timedelta(days=1) if mood else None
