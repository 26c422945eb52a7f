"""Finds the citations in an answer, so that the console can link them to their evidence."""

import re

from peerage_domain.text.citations import ends_in_code, name_ending

_MARK = re.compile(r"\[([0-9]{1,4})\]")


def split_at_citations(answer: str) -> list[str]:
    """Returns text and citation numbers alternately, starting and ending with text."""
    pieces, start = [], 0
    for mark in _MARK.finditer(answer):
        before = answer[: mark.start()]
        if not (name_ending(before) or ends_in_code(before)):
            pieces += [before[start:], mark[1]]
            start = mark.end()
    return [*pieces, answer[start:]]
