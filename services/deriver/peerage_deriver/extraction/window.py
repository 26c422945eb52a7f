"""Cuts a session into the windows that a model reads."""

from dataclasses import dataclass
from itertools import accumulate, takewhile

from peerage_domain.memory import Span, Turn
from peerage_domain.sentences import own_sentences

DUE_TOKENS = 1000


@dataclass(frozen=True, slots=True)
class Window:
    """Numbered sentences, from 1. Those before `first_citable` only set the scene."""

    spans: tuple[Span, ...]
    first_citable: int = 1

    def citable(self) -> list[int]:
        numbers = range(self.first_citable, len(self.spans) + 1)
        return [number for number in numbers if self.spans[number - 1].turn.audience]

    def halves(self) -> tuple["Window", "Window"] | None:
        """For a model that cannot take it whole. None if it is down to one sentence."""
        lead = self.first_citable - 1
        body = self.spans[lead:]
        if len(body) < 2:
            return None
        middle = len(body) // 2
        first = Window(self.spans[: lead + middle], self.first_citable)
        return first, Window(body[middle - 1 :], first_citable=2)


def leading_turns(backlog: list[Turn], max_tokens: int) -> list[Turn]:
    """As many as fit, and at least one."""
    totals = accumulate(turn.token_count for turn in backlog)
    return backlog[: max(1, sum(total <= max_tokens for total in totals))]


def next_turns(backlog: list[Turn], max_tokens: int) -> list[Turn]:
    """The leading turns that share their witnesses and configuration, and fit."""
    alike = takewhile(lambda turn: _alike(turn, backlog[0]), backlog)
    return leading_turns(list(alike), max_tokens)


def window_of(
    turns: list[Turn], before: Turn | None, ignore_patterns: tuple[str, ...] = ()
) -> Window:
    """The end of the turn before leads in, so that a bare "yes" can be understood."""
    shared = before is not None and set(turns[0].witnesses) <= set(before.witnesses)
    lead = _spans(before, ignore_patterns)[-2:] if before and shared else []
    body = [span for turn in turns for span in _spans(turn, ignore_patterns)]
    return Window((*lead, *body), first_citable=len(lead) + 1)


def _spans(turn: Turn, ignore_patterns: tuple[str, ...]) -> list[Span]:
    return [Span(turn, s.start, s.end) for s in own_sentences(turn.content, ignore_patterns)]


def _alike(one: Turn, other: Turn) -> bool:
    return one.witnesses == other.witnesses and one.configuration == other.configuration
