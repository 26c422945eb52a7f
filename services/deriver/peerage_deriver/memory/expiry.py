"""Finds the day that a sentence speaks of, and when a temporary state expires.

Both are counted from `said_at`, which must be in the speaker's own time zone. The words for dates
are in `peerage_domain/text/dates.py`, and the rules here read tense and states.
"""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo

from peerage_domain.text.dates import DateMention, Direction, mentions_in
from peerage_domain.text.words import one_line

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
# A location or a condition is not worth recalling once it is over, unlike an event.
_STATE = re.compile(
    r"\b(?:i'?m|i am|we're|we are|i'll be|i will be|is|are)(?: not| still)? "
    r"(?:in|at|on call|on leave|off|away|out|busy|free|offline|unavailable|available|down|closed"
    r"|sick|ill|on vacation|on holiday|staying|travell?ing|working (?:from|remotely|late))\b"
)
_SPEAKER = re.compile(r"\b(?:i'?m|i am|we're|we are|i'll be|i will be)\b")
_UNTIL = ("until ", "till ", "through ", "until the ", "till the ")
_NOW = re.compile(r"to(?:day|night)|this (?:morning|afternoon|evening|week)")
_AILMENT_DAYS = 14


def day_spoken_of(text: str, said_at: datetime) -> date | None:
    """None unless the words name one day: "last year" and "every Monday" do not."""
    text = _plain(text)
    if _NOT_A_DAY.search(text):
        return None
    days = (_day_of(m, said_at.date(), _direction_at(m, text)) for m in mentions_in(text))
    return next(filter(None, days), None)


def expiry_of(text: str, said_at: datetime) -> datetime | None:
    """When a temporary state ends. Past and planned events never expire."""
    text = _plain(text)
    if _PAST.search(text) or _RECURRING.search(text):
        return None
    with suppress(OverflowError):
        if last := _last_day_of_state(text, said_at.date()):
            return end_of_day(last, said_at.tzinfo)
    return None


def end_of_day(day: date, zone: tzinfo | None) -> datetime:
    return datetime.combine(day + timedelta(days=1), time(), zone)


def _plain(text: str) -> str:
    return one_line(text.lower().replace("’", "'"))


def _direction_at(mention: DateMention, text: str) -> Direction:
    """By the clause that names the day: "we got engaged, the wedding is on May 3" looks ahead."""
    before = _CLAUSE_BREAK.split(text[: mention.start])[-1]
    if _AHEAD_OF_DEED.search(before) and not re.search(r"\b(?:was|were|from)\b", before):
        return Direction.AHEAD
    after = _CLAUSE_BREAK.split(text[mention.end :])[0]
    return _last_tense(before) or _direction(after) or _direction(text)


def _last_tense(text: str) -> Direction:
    """The verb nearest the end decides: "I told you the wedding is on" looks ahead."""
    verbs = [(found.end(), Direction.BACK) for found in _PAST.finditer(text)]
    verbs += [(found.end(), Direction.AHEAD) for found in _FUTURE.finditer(text)]
    verbs += [(deed.end(), Direction.BACK) for deed in _DEED.finditer(text) if not deed[1]]
    return max(verbs, default=(0, Direction.UNKNOWN))[1]


def _direction(text: str) -> Direction:
    return Direction.BACK if _PAST.search(text) else _last_tense(text)


def _day_of(mention: DateMention, today: date, direction: Direction) -> date | None:
    """With no year given: the nearest such day, on the side that the tense points to."""
    # The tense is only a hint, so it weighs against a day without ruling it out.
    return min(
        (period.day for period in mention.periods(today, direction) if period.day),
        key=lambda day: abs(gap := (day - today).days) * (6 if gap * direction < 0 else 1),
        default=None,
    )


def _last_day_of_state(text: str, today: date) -> date | None:
    mood, ailment = _MOOD.search(text), _AILMENT.search(text)
    if not (mood or ailment or _STATE.search(text)):
        return None
    # "The recital is at six today" is an event; "I'm at home today" is a state.
    personal = bool(_SPEAKER.search(text) or mood or ailment)
    for mention in sorted(mentions_in(text), key=lambda mention: -mention.start):
        if text.endswith(_UNTIL, 0, mention.start):
            if last := _day_of(mention, today, Direction.AHEAD):
                return last if last >= today else None
        elif (personal and _NOW.match(text, mention.start)) or text.startswith(
            "for ", mention.start
        ):
            return max((p.last for p in mention.periods(today, Direction.AHEAD)), default=None)
    if ailment:
        return today + timedelta(days=_AILMENT_DAYS)
    return today + timedelta(days=1) if mood else None
