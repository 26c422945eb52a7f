"""Counts the tokens of a briefing's lines, most of which were counted for an earlier turn."""

from peerage_models.tokens import count_tokens

MOST_KEPT = 50_000

# By the line's hash, so that no text is held after it has been erased.
_counts: dict[int, int] = {}


def line_tokens(line: str) -> int:
    if (count := _counts.get(key := hash(line))) is None:
        if len(_counts) >= MOST_KEPT:
            _counts.clear()
        count = _counts[key] = count_tokens(line)
    return count
