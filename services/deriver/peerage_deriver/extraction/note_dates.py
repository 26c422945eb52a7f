"""Checks the date that a model gives a note against the date of its message."""

from datetime import date, datetime, timedelta

from peerage_deriver.extraction.notes import Note
from peerage_deriver.extraction.window import Line
from peerage_deriver.memory.expiry import day_spoken_of, end_of_day, expiry_of

# A date that is further than this from the message is accepted only if its year was said.
NEAR = timedelta(days=400)
USUAL_STATE = timedelta(days=14)


def day_in(own: list[Line]) -> date | None:
    """The day that these sentences name according to the date rules, if there is exactly one."""
    days = {day_spoken_of(line.text, line.turn.said_at) for line in own} - {None}
    return days.pop() if len(days) == 1 else None


def event_day(note: Note, own: list[Line]) -> date | None:
    """The model picks which Friday or which 12 May is meant. Otherwise the rules' date wins."""
    by_rule, given = day_in(own), plausible(note.day, own)
    if given and by_rule:
        same_weekday = abs((given - by_rule).days) == 7
        return given if same_weekday or f"{given:%m%d}" == f"{by_rule:%m%d}" else by_rule
    return given or by_rule


def state_expiry(note: Note, own: list[Line]) -> datetime:
    said_at = own[-1].turn.said_at
    last = plausible(note.day, own)
    if last is None or last < said_at.date():
        if by_rule := expiry_of(own[-1].text, said_at):
            return by_rule
        last = min(said_at.date(), date.max - 2 * USUAL_STATE) + USUAL_STATE
    return end_of_day(last, said_at.tzinfo)


def plausible(day: date | None, own: list[Line]) -> date | None:
    if day is None or day == date.max:
        return None
    near = abs(day - own[-1].turn.said_at.date()) <= NEAR
    return day if near or any(str(day.year) in line.text for line in own) else None
