"""Words a briefing compactly: headings name the peer, and only some lines carry a date."""

import re
from datetime import date, datetime
from zoneinfo import ZoneInfo

from peerage.v1 import context_pb2 as pb
from peerage_context.briefing.lines import Line, line_tokens
from peerage_domain.memory import Kind, Level
from peerage_domain.text.words import one_line, without_subject
from peerage_store.statements import Row

TYPICAL_LINE_TOKENS = 10
SHORTEST_LINE_TOKENS = 5
MOST_LINES = 2000
# A full date takes about a quarter of an excerpt's line, so an older one gets only its month.
DAYS_WITH_DAY = 60
# After this long, a month with no year could be taken for a recent one.
DAYS_WITHOUT_YEAR = 300

# By whether a section is stable, and whether it quotes. Under a heading, a quotation's "I" cannot
# be read as the prompt's own.
_HEADINGS = {
    (True, False): "About {peer}:",
    (True, True): "Key things that {peer} has said:",
    (False, False): "More about {peer}, most relevant first:",
    (False, True): "What else {peer} has said, newest first:",
}
_HEDGES = {Level.INDUCTIVE: "Probably: ", Level.CONTRADICTION: "Unclear: "}
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
# "Ada and Ben are engaged" cannot lose its first word.
_SHARED_SUBJECT = re.compile(r"(?:and|or|y|e|et|und|en|og|och|i|и|&) ")


class CompactBuilder:
    leading_hits = 0

    def __init__(self, peer: str, room: int, today: date, zone: ZoneInfo) -> None:
        self.capacity = min(room // TYPICAL_LINE_TOKENS + 5, MOST_LINES)
        self.share_used = 0.0
        self.full = False
        self._headings = {key: text.format(peer=peer) for key, text in _HEADINGS.items()}
        self._room = room
        self._today = today
        self._zone = zone
        self._used = 0
        self._sections: dict[tuple[bool, bool], list[tuple[Line, str]]] = {k: [] for k in _HEADINGS}

    def add(self, line: Line, up_to: float = 1) -> bool:
        key = line.stable, bool(line.row and line.row["verbatim"])
        text = self.wording(line)
        cost = line_tokens(f"- {text}\n")
        if not self._sections[key]:
            cost += line_tokens(f"{self._headings[key]}\n") + 1
        if self._used + cost > self._room * up_to:
            return False
        self._used += cost
        self.share_used = self._used / self._room
        self.full = self._room - self._used < SHORTEST_LINE_TOKENS
        self._sections[key].append((line, text))
        return True

    def text(self, *, stable: bool) -> str:
        return "\n\n".join(
            "\n".join([self._headings[key], *(f"- {text}" for _, text in self._in_order(key))])
            for key, lines in self._sections.items()
            if lines and key[0] == stable
        )

    def lines(self) -> list[Line]:
        return [line for key in self._sections for line, _ in self._in_order(key)]

    def wording(self, line: Line) -> str:
        return self._worded(line.row) if line.row else one_line(line.text)

    def _in_order(self, key: tuple[bool, bool]) -> list[tuple[Line, str]]:
        """Nothing replaces an excerpt, so the reader must see which of two is the newer."""
        lines, (stable, quoted) = self._sections[key], key
        if quoted:
            return sorted(lines, key=lambda pair: _said_at(pair[0]), reverse=True)
        return sorted(lines, key=lambda pair: _stable_position(pair[0])) if stable else lines

    def _worded(self, row: Row) -> str:
        text = one_line(row["content"])
        if row["verbatim"]:
            return f"{self._when_said(row)}: {text}"
        text = _HEDGES.get(row["level"], "") + _without_name(text, row["observed_name"])
        if row["project"].casefold() not in text.casefold():
            text = f"In {one_line(row['project'])}: {text}"
        if _YEAR.search(text) or not (row["event_date"] or row["kind"] == Kind.EVENT):
            return text
        when = self._day(row["event_date"] or self._day_said(row))
        return f"{text.removesuffix('.')} ({'' if row['event_date'] else 'said '}{when})"

    def _when_said(self, row: Row) -> str:
        """An excerpt that speaks of a day keeps its own, since it may say "tomorrow"."""
        day = self._day_said(row)
        age = (self._today - day).days
        if age < 0 or row["event_date"]:
            return self._day(day)
        month = _MONTHS[day.month - 1]
        if age <= DAYS_WITH_DAY:
            return f"{month} {day.day}"
        return month if age <= DAYS_WITHOUT_YEAR else f"{month} {day.year}"

    def _day_said(self, row: Row) -> date:
        said_at: datetime = row["last_said_at"]
        try:
            return said_at.astimezone(self._zone).date()
        except OverflowError:  # The first or last day that a date can hold.
            return said_at.date()

    def _day(self, day: date) -> str:
        year = "" if day.year == self._today.year else f" {day.year}"
        return f"{_MONTHS[day.month - 1]} {day.day}{year}"


def _without_name(text: str, name: str) -> str:
    rest = without_subject(text, name)
    # In "Ada Byron is ada's manager", the opening word is half of another name.
    if rest == text or rest[0].isupper() or _SHARED_SUBJECT.match(rest):
        return text
    # The case of an identifier is part of it.
    first = rest.partition(" ")[0]
    return rest[0].upper() + rest[1:] if first.isalpha() and first.islower() else rest


def _said_at(line: Line) -> tuple[object, ...]:
    return (line.row["last_said_at"], line.row["id"]) if line.row else ()


def _stable_position(line: Line) -> int:
    order = pb.BRIEF_REASON_IDENTITY, pb.BRIEF_REASON_CARD, pb.BRIEF_REASON_VITAL
    return order.index(line.reason) if line.reason in order else len(order)
