"""How a tool call or result is shown to a model, or in a summary: marked, and cut short."""

from peerage_deriver.sessions.own_words import without_hidden
from peerage_deriver.sessions.turns import MessageKind, Turn
from peerage_domain.text.markers import TOOL_CALL, TOOL_ERROR
from peerage_domain.text.words import one_line

_MODEL_CHARS = 400
_EXTRACT_CHARS = 160
_LINES_PER_TURN = 6


def for_model(turn: Turn, ignore_patterns: tuple[str, ...]) -> list[str]:
    return _lines(turn, ignore_patterns, _MODEL_CHARS)


def for_extractive_summary(turn: Turn, ignore_patterns: tuple[str, ...]) -> list[str]:
    """Keeps only calls and errors. Without a model, nothing can be picked from other output."""
    worked = turn.kind is MessageKind.TOOL_RESULT and not turn.content.startswith(TOOL_ERROR)
    return [] if worked else _lines(turn, ignore_patterns, _EXTRACT_CHARS)


def pieces(turn: Turn, ignore_patterns: tuple[str, ...], most: int) -> list[str]:
    """The result, or each call, in at most so many characters."""
    parts = [without_hidden(turn.content, ignore_patterns)]
    if turn.kind is MessageKind.TOOL_CALL:
        first, *calls = parts[0].split(f"\n{TOOL_CALL}")
        parts = [first, *(TOOL_CALL + call for call in calls)]
    return [_cut(text, most) for text in map(one_line, parts[:_LINES_PER_TURN]) if text]


def _lines(turn: Turn, ignore_patterns: tuple[str, ...], most: int) -> list[str]:
    shown = pieces(turn, ignore_patterns, most)
    return [f"(tool activity of {turn.author_name}) {text}" for text in shown]


def _cut(text: str, most: int) -> str:
    """Keeps both ends, because a log's outcome is at its end."""
    return text if len(text) <= most else f"{text[: most // 2]} … {text[-most // 2 :]}"
