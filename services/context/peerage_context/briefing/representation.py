"""Words a briefing as a representation: dated lines under headings, with a card beside them.

Lines are written straight from rows. Building an API message for each belief first would be most
of the cost of a context.
"""

from peerage.v1 import conclusions_pb2 as pb
from peerage.v1.cards_pb2 import Card, CardLine
from peerage_context.briefing.lines import Line, line_tokens
from peerage_context.briefing.markdown import HEADINGS, markdown_line, under_headings
from peerage_context.budget import PART_FRAMING
from peerage_domain.conclusion_text import conclusion_text
from peerage_domain.memory import Importance, Level, Origin
from peerage_store.statements import Row

# Some clients keep only the first five lines: these hits, and the stable lines that follow them.
LEADING_HITS = 2
OPENING_LINES = 5
TYPICAL_LINE = 22
SPARE_LINES = 5
# With less room than this, counting the tokens of further lines is not worth it.
SHORTEST_CARD_LINE = 8
CARD_LINE_FRAMING = 2

_LEVELS = {level: pb.Level.Value(f"LEVEL_{level.name}") for level in Level}


class RepresentationBuilder:
    """Holds `most` conclusions. Given `room`, it also keeps them and the card to so many tokens.

    Nothing is in both. A line of the card moves to the representation if it is a leading hit, is
    due in every context, or comes among the first `opening` lines.
    """

    leading_hits = LEADING_HITS

    def __init__(
        self, most: int, card: Card, room: int | None = None, opening: int = OPENING_LINES
    ) -> None:
        self.capacity = most if room is None else min(most, room // TYPICAL_LINE + SPARE_LINES)
        self.tokens = 0
        self.share_used = 0.0
        self.full = False
        self._count = 0
        self._most = most
        self._room = room
        self._opening = opening
        self._whole_card = card
        self._on_card = {line.conclusion_id: line for line in card.lines if line.conclusion_id}
        self._card = Card()
        self._leading: list[tuple[Row, str]] = []
        self._others: list[tuple[Row, str]] = []
        self._levels: set[str] = set()

    def add(self, line: Line, up_to: float = 1) -> bool:
        if line.row is None:
            return self._add_to_card(CardLine(text=line.text), line, up_to)
        on_card = self._on_card.get(line.row["public_id"])
        due = line.leading or line.row["standing"] >= Importance.VITAL
        if (due or not on_card or self._count < self._opening) and self._add_row(
            line.row, line.leading, up_to
        ):
            return True
        return on_card is not None and self._add_to_card(on_card, line, up_to)

    def rows(self) -> list[Row]:
        return [row for row, _ in (*self._leading, *self._others)]

    def text(self) -> str:
        lines = *self._leading, *self._others
        return under_headings((_LEVELS[row["level"]], text) for row, text in lines)

    def card(self, excluded: set[str]) -> Card:
        """`excluded` holds the public ids of beliefs that must not be on the card."""
        if self._room is not None:
            return self._card
        gone = excluded | {row["public_id"] for row in self.rows()}
        lines = [line for line in self._whole_card.lines if line.conclusion_id not in gone]
        return Card(lines=lines, fields=self._whole_card.fields)

    def _add_row(self, row: Row, leading: bool, up_to: float) -> bool:
        # Rounded up, so that the smallest share is still a line.
        if self._count >= self._most * up_to:
            return False
        text = _text_of(row)
        if self._room is not None and not self._spend(self._cost(row, text), self._room, up_to):
            return False
        self._count += 1
        self.share_used = max(self.share_used, self._count / self._most)
        # With a token budget, the card may still have room for lines.
        self.full |= self._count == self._most and not (self._room and self._whole_card.lines)
        self._levels.add(row["level"])
        (self._leading if leading else self._others).append((row, text))
        return True

    def _add_to_card(self, card_line: CardLine, line: Line, up_to: float) -> bool:
        if self._room is None:
            return not line.slot
        framing = 0 if self._card.lines or self._card.fields else PART_FRAMING
        if not self._spend(
            line_tokens(card_line.text) + CARD_LINE_FRAMING + framing, self._room, up_to
        ):
            return False
        if line.slot:
            self._card.fields.append(line.slot)
        else:
            self._card.lines.append(card_line)
        return True

    def _cost(self, row: Row, text: str) -> int:
        cost = line_tokens(text) + 1 + (0 if self._levels else PART_FRAMING)
        if row["level"] not in self._levels:
            cost += line_tokens(HEADINGS[_LEVELS[row["level"]]]) + 2
        return cost

    def _spend(self, cost: int, room: int, up_to: float) -> bool:
        if self.tokens + cost > room * up_to:
            return False
        self.tokens += cost
        self.share_used = max(self.share_used, self.tokens / room)
        self.full = room - self.tokens < SHORTEST_CARD_LINE
        return True


def _text_of(row: Row) -> str:
    quoted = row["observed_name"] if row["origin"] == Origin.VERBATIM else ""
    said = conclusion_text(row["content"], quoted, str(row["event_date"] or ""))
    level = _LEVELS[row["level"]]
    return markdown_line(said, level, row["confidence"], row["last_said_at"])
