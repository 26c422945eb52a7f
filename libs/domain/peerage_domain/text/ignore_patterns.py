"""Validates and applies a workspace's ignore patterns, within limits on their cost.

One RE2 search takes at worst the pattern's size times the text's length, and the search for each
further match may read to the end of the text again.
"""

import logging
import re
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import re2

from peerage_domain.errors import InvalidArgument, LimitExceeded
from peerage_domain.validation import check_size

log = logging.getLogger(__name__)

MAX_PATTERNS = 50
MAX_PATTERN_CHARS = 1000
# In RE2's instructions. The first bounds a search, and the second the time to compile them all.
MAX_PATTERN_SIZE = 10_000
MAX_TOTAL_SIZE = 200_000
MAX_MATCHES_PER_PATTERN = 200
# For all the patterns on one text.
MAX_CPU_SECONDS = 0.25

# A Unicode class compiles to hundreds of instructions but is cheap to run, so it is not counted.
_UNICODE_CLASS = re.compile(r"\\\\|(\\[pP](?:\{\^?\w+\}|\w))")


def check_patterns(patterns: Sequence[str]) -> None:
    check_size("ignore_patterns", patterns, MAX_PATTERNS)
    total = 0
    for pattern in patterns:
        check_size("an ignore pattern", pattern, MAX_PATTERN_CHARS, least=1)
        named = f"Ignore pattern {pattern[:100]!r}"
        try:
            total += _compiled(pattern).programsize
        except re2.error as problem:
            cause = problem.args[0].decode(errors="replace")
            raise InvalidArgument(f"{named} is not RE2: {cause}.") from None
        if _compiled(pattern).search(""):
            raise InvalidArgument(f"{named} matches empty text; use + in place of *.")
        plain = _UNICODE_CLASS.sub(lambda found: r"\d" if found[1] else found[0], pattern)
        if total > MAX_TOTAL_SIZE or _compiled(plain).programsize > MAX_PATTERN_SIZE:
            raise LimitExceeded(f"{named} repeats too much; use + in place of a large count.")


def ignored_spans(content: str, patterns: Sequence[str]) -> list[tuple[int, int]]:
    """The spans to ignore. If a limit is hit the rest is ignored too, as it may be private."""
    if not patterns:
        return []
    spans, compiled = [], [_compiled(pattern) for pattern in patterns]
    ends_at = time.thread_time() + MAX_CPU_SECONDS
    for rule in compiled:
        matches = rule.finditer(content)
        for number in range(MAX_MATCHES_PER_PATTERN + 1):
            if time.thread_time() > ends_at:
                log.warning("Ignore patterns took too long on a message, so all of it is ignored.")
                return [(0, len(content))]
            if (found := next(matches, None)) is None:
                break
            if found.end() > found.start():
                last = number == MAX_MATCHES_PER_PATTERN
                spans.append((found.start(), len(content) if last else found.end()))
    return spans


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(f"(?m){pattern}", options)
