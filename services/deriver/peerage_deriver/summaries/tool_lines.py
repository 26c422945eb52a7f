"""How a tool call or result appears in a summary: marked, and cut short."""

from peerage_domain.markers import TOOL_CALL, TOOL_ERROR, without_hidden
from peerage_domain.memory import MessageKind, Turn
from peerage_domain.words import one_line

_MODEL_CHARS = 400
_EXTRACT_CHARS = 160
_LINES_PER_TURN = 6


def for_model(turn: Turn, ignore_patterns: tuple[str, ...]) -> list[str]:
    return _lines(turn, ignore_patterns, _MODEL_CHARS)


def for_extract(turn: Turn, ignore_patterns: tuple[str, ...]) -> list[str]:
    """What was tried and what failed. Only a model can tell what matters in other output."""
    worked = turn.kind is MessageKind.TOOL_RESULT and not turn.content.startswith(TOOL_ERROR)
    return [] if worked else _lines(turn, ignore_patterns, _EXTRACT_CHARS)


def _lines(turn: Turn, ignore_patterns: tuple[str, ...], most: int) -> list[str]:
    pieces = [without_hidden(turn.content, ignore_patterns)]
    if turn.kind is MessageKind.TOOL_CALL:
        first, *calls = pieces[0].split(f"\n{TOOL_CALL}")
        pieces = [first, *(TOOL_CALL + call for call in calls)]
    texts = filter(None, map(one_line, pieces[:_LINES_PER_TURN]))
    return [f"(tool activity of {turn.author_name}) {_cut(text, most)}" for text in texts]


def _cut(text: str, most: int) -> str:
    """Keeps both ends, because a log gives its verdict last."""
    return text if len(text) <= most else f"{text[: most // 2]} … {text[-most // 2 :]}"
