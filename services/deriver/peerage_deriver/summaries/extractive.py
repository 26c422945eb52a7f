"""Writes a summary without a model, from sentences chosen out of the messages."""

from peerage_deriver.excerpts.selection import excerpts_in
from peerage_deriver.sessions import tool_lines
from peerage_deriver.sessions.own_words import own_sentences
from peerage_deriver.sessions.turns import MessageKind, Turn
from peerage_domain.text.sentences import sentences
from peerage_domain.text.words import one_line
from peerage_models.tokens import count_tokens

SHORT_TOKENS = 1000
STRUCTURED_TOKENS = 2000
LONG_TOKENS = 4000

_EXTRACTS_PER_TURN = 3
_LONG_LINE_CHARS = 800


def lines_of(turns: list[Turn], ignore_patterns: tuple[str, ...] = ()) -> list[str]:
    """One line for each turn, with its excerpts or else its opening sentence."""
    lines = []
    for turn in turns:
        if turn.kind is not MessageKind.TEXT:
            lines += tool_lines.for_extractive_summary(turn, ignore_patterns)
            continue
        excerpts = [excerpt.text for excerpt in excerpts_in(turn.content, ignore_patterns)]
        chosen = excerpts[:_EXTRACTS_PER_TURN] or _opening(turn, ignore_patterns)
        if chosen:
            lines.append(f"{turn.author_name}: {one_line(' '.join(chosen))}")
    return lines


def fold(previous: str, lines: list[str], max_tokens: int) -> str:
    """Keeps how the session opened, and as much as fits of how it went on."""
    return "\n".join(ends([*_pieces(previous), *lines], max_tokens))


def ends(lines: list[str], max_tokens: int) -> list[str]:
    """The distinct lines that fit: a quarter of the room for the first, the rest for the last."""
    distinct = list(dict.fromkeys(lines))
    opening = leading(distinct, max_tokens // 4)
    room = max_tokens - sum(count_tokens(line) + 1 for line in opening)
    latest = leading(distinct[len(opening) :][::-1], room)
    return [*opening, *reversed(latest)]


def leading(lines: list[str], room: int) -> list[str]:
    for at, line in enumerate(lines):
        room -= count_tokens(line) + 1
        if room < 0:
            return lines[:at]
    return lines


def _opening(turn: Turn, ignore_patterns: tuple[str, ...]) -> list[str]:
    spoken = own_sentences(turn.content, ignore_patterns)
    return [sentence.text for sentence in spoken if len(sentence.text.encode()) > 20][:1]


def _pieces(summary: str) -> list[str]:
    """A model's paragraph is cut into sentences, so that it need not be dropped whole."""
    return [
        piece
        for line in summary.splitlines()
        for piece in ([s.text for s in sentences(line)] if len(line) > _LONG_LINE_CHARS else [line])
        if piece
    ]
