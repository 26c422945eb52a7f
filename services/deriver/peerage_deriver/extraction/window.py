"""Cuts a session into the windows that a model reads."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate

from peerage_deriver.sessions import tool_lines
from peerage_deriver.sessions.own_words import own_sentences, pasted_passages
from peerage_deriver.sessions.turns import MessageKind, Span, Turn
from peerage_domain.memory import Role
from peerage_domain.text.markers import is_memory_file
from peerage_domain.text.words import one_line

# Extraction waits for this many tokens, or for a quiet session, since each call has a fixed cost.
DUE_TOKENS = 2500
MAX_WINDOW_TOKENS = 4000
MAX_WINDOW_TURNS = 200
LEAD_TURNS = 4
LEAD_LINES = 6
FOREIGN_CHARS = 240
PASTES_PER_TURN = 3
# About what is left of a tool's message once it is cut short.
TOOL_TOKENS = 100
# Of an assistant's long answer, a model reads how it opens and how it ends.
ANSWER_OPENING_CHARS = 1200
ANSWER_ENDING_CHARS = 600

_ASKS_OR_LISTS = re.compile(r"[?？؟]|^[ \t]{0,8}(?:[-*•]|\d\d?[.)]) ", re.MULTILINE)


class LineSource(Enum):
    SPEAKER = auto()
    PASTE = auto()
    TOOL = auto()
    DOCUMENT = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """A speaker's or a document's sentence, or the opening of a paste or of a tool's message."""

    span: Span
    text: str
    source: LineSource = LineSource.SPEAKER
    # Whether a note may rest on it. The other lines are context.
    citable: bool = False

    @property
    def turn(self) -> Turn:
        return self.span.turn


@dataclass(frozen=True)
class Window:
    lines: tuple[Line, ...]

    @cached_property
    def citable(self) -> list[Line]:
        """The prompt numbers these, from 1."""
        return [line for line in self.lines if line.citable]

    @cached_property
    def speakers(self) -> list[Turn]:
        """A turn by each author, in the order in which they first speak."""
        return list({line.turn.author: line.turn for line in self.lines}.values())

    @cached_property
    def readers(self) -> set[int]:
        return _readers([line.turn for line in self.citable])

    @cached_property
    def witnesses(self) -> set[int]:
        """Those who were there for all of it."""
        return set.intersection(*(set(line.turn.witnesses) for line in self.lines))

    def before(self, line: Line) -> tuple[Line, ...]:
        return self.lines[: self.lines.index(line)]

    def question_for(self, answer: Line) -> list[Line]:
        """The turn that it answers: another speaker's, just before, that asks or lists choices."""
        earlier = [line for line in self.before(answer) if line.turn.author != answer.turn.author]
        if not earlier or answer.turn.position - (asked := earlier[-1].turn).position > LEAD_TURNS:
            return []
        spoken = [
            line for line in earlier if line.turn is asked and line.source is LineSource.SPEAKER
        ]
        offers = asked.role is Role.ASSISTANT and " or " in asked.content
        return spoken if offers or _ASKS_OR_LISTS.search(asked.content) else []

    def halves(self) -> tuple["Window", "Window"] | None:
        """Splits a window that is too long for the model. None if only one sentence is left."""
        if len(self.citable) < 2:
            return None
        middle = self.lines.index(self.citable[len(self.citable) // 2])
        lead = replace(self.lines[middle - 1], citable=False)
        return Window(self.lines[:middle]), Window((lead, *self.lines[middle:]))


def tokens_in_window(turn: Turn) -> int:
    is_text = turn.kind is MessageKind.TEXT
    return turn.token_count if is_text else min(turn.token_count, TOOL_TOKENS)


def leading_turns(backlog: list[Turn], max_tokens: int) -> list[Turn]:
    """The first turns that fit in `max_tokens`, and always at least one."""
    totals = accumulate(map(tokens_in_window, backlog))
    return backlog[: max(1, sum(total <= max_tokens for total in totals))]


def next_turns(backlog: list[Turn]) -> list[Turn]:
    """The leading turns that fit, and that one call may read together."""
    turns = leading_turns(backlog, MAX_WINDOW_TOKENS)
    witnesses, readers, settings = set(turns[0].witnesses), set[int](), set[str]()
    for count, turn in enumerate(turns):
        witnesses &= set(turn.witnesses)
        readers.update(turn.audience if turn.role is Role.PERSON else ())
        # A turn that nobody learns from is only context, so its settings end no window.
        settings.update([turn.configuration] if turn.audience else ())
        if count and (len(settings) > 1 or not readers <= witnesses):
            return turns[:count]
    return turns


def window_of(
    turns: list[Turn], earlier: list[Turn], ignore_patterns: tuple[str, ...] = ()
) -> Window:
    """The last earlier lines come first as context, so that a bare "yes" can be understood."""
    readers = _readers(turns)
    heard = [turn for turn in earlier if readers <= set(turn.witnesses)]
    lead = [line for turn in heard for line in _lines(turn, ignore_patterns)][-LEAD_LINES:]
    body = [line for turn in turns for line in _lines(turn, ignore_patterns)]
    return Window((*(replace(line, citable=False) for line in lead), *body))


def _readers(turns: list[Turn]) -> set[int]:
    """The observers whom notes are written for. Assistants count only if no person speaks."""
    people = [turn for turn in turns if turn.role is Role.PERSON and turn.audience]
    return {observer for turn in people or turns for observer in turn.audience}


def _lines(turn: Turn, ignore_patterns: tuple[str, ...]) -> list[Line]:
    if turn.kind is not MessageKind.TEXT:
        whole = Span(turn, 0, len(turn.content))
        shown = tool_lines.pieces(turn, ignore_patterns, FOREIGN_CHARS)
        return [Line(whole, text, LineSource.TOOL) for text in shown]
    source = LineSource.DOCUMENT if turn.from_document else LineSource.SPEAKER
    lines = [
        Line(Span(turn, s.start, s.end), one_line(s.text), source, citable=bool(turn.audience))
        for s in own_sentences(turn.content, ignore_patterns)
    ]
    for start, text in pasted_passages(turn.content, ignore_patterns)[:PASTES_PER_TURN]:
        lines.append(_pasted(turn, start, text))
    if turn.role is Role.ASSISTANT and not is_memory_file(turn.content):
        ending = len(turn.content) - ANSWER_ENDING_CHARS
        lines = [line for line in lines if not ANSWER_OPENING_CHARS < line.span.start < ending]
    return sorted(lines, key=lambda line: line.span.start)


def _pasted(turn: Turn, start: int, text: str) -> Line:
    shown = text[:FOREIGN_CHARS]
    cut = "…" if len(text) > len(shown) else ""
    return Line(Span(turn, start, start + len(shown)), one_line(shown) + cut, LineSource.PASTE)
