"""Summaries without a model, and the check on those that a model writes."""

from collections import Counter
from collections.abc import Callable

from peerage_domain.memory import Turn
from peerage_domain.sentences import own_sentences
from peerage_domain.verbatim import verbatim_findings
from peerage_domain.words import one_line

SHORT_TOKENS = 1000
LONG_TOKENS = 4000


def extracts(turns: list[Turn]) -> list[str]:
    """From each turn, what its author tells of themselves or, failing that, how it opens."""
    lines = []
    for turn in turns:
        told = [finding.statement.content for finding in verbatim_findings(turn)][:3]
        chosen = told or [s.text for s in own_sentences(turn.content) if len(s.text) > 20][:1]
        if chosen:
            lines.append(f"{turn.author_name}: {one_line(' '.join(chosen))}")
    return lines


def fold(previous: str, lines: list[str], max_tokens: int, count: Callable[[str], int]) -> str:
    """Keeps how the session opened, and as much as fits of how it went on."""
    merged = list(dict.fromkeys([*previous.splitlines(), *lines]))
    opening = _leading(merged, max_tokens // 4, count)
    room = max_tokens - sum(count(line) + 1 for line in opening)
    latest = _leading(merged[len(opening) :][::-1], room, count)
    return "\n".join([*opening, *reversed(latest)])


def loops(text: str) -> bool:
    """Whether a model got stuck repeating itself."""
    words = text.casefold().split()
    runs = Counter(zip(*(words[shift:] for shift in range(8)), strict=False))
    return runs.total() > 20 and len(runs) < runs.total() / 2


def _leading(lines: list[str], room: int, count: Callable[[str], int]) -> list[str]:
    for at, line in enumerate(lines):
        room -= count(line) + 1
        if room < 0:
            return lines[:at]
    return lines
