"""Removes the citations that name nothing the model was shown, as the text streams by."""

import re
from collections.abc import Mapping
from typing import Any

_MARK = re.compile(r"( ?)\[(\d{1,9}(?: ?[,;–-] ?\d{1,9}){0,19})\]")
_UNFINISHED = re.compile(r"(?: ?\[[\d ,;–-]{0,240}| )\Z")
_SPAN = re.compile(r"(\d+)(?: ?[–-] ?(\d+))?")
_LONGEST_RANGE = 20
_CONTEXT_CHARS = 3


class CitationCheck:
    def __init__(self, shown: Mapping[int, str]) -> None:
        """`shown` maps each number that may be cited to the text of its evidence."""
        self.cited: set[int] = set()
        self.dropped = 0
        self._shown = shown
        self._held_back = ""
        self._before = ""

    def feed(self, piece: str) -> str:
        """What is safe to pass on. A mark is held back until it is whole."""
        text = self._held_back + piece
        unfinished = _UNFINISHED.search(text)
        cut = unfinished.start() if unfinished else len(text)
        self._held_back = text[cut:]
        return self._checked(text[:cut])

    def finish(self) -> str:
        rest, self._held_back = self._held_back, ""
        return rest

    def whole(self, text: str) -> str:
        self._before = ""
        return self.feed(text) + self.finish()

    def in_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self.in_json(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.in_json(inner) for inner in value]
        return self.whole(value) if isinstance(value, str) else value

    def _checked(self, text: str) -> str:
        start, text = len(self._before), self._before + text
        self._before = text[-_CONTEXT_CHARS:]
        parts = []
        for mark in _MARK.finditer(text, start):
            parts += [text[start : mark.start()], self._rewritten(mark)]
            start = mark.end()
        return "".join([*parts, text[start:]])

    def _rewritten(self, mark: re.Match[str]) -> str:
        if self._is_quoted_code(mark):
            return mark[0]
        named = _numbers(mark[2])
        real = [number for number in named if number in self._shown]
        self.cited.update(real)
        self.dropped += len(named) - len(real)
        return mark[1] + "".join(f"[{number}]" for number in real) if real else ""

    def _is_quoted_code(self, mark: re.Match[str]) -> bool:
        """Such as argv[0], when the evidence has it so."""
        before = mark.string[max(mark.start() - _CONTEXT_CHARS, 0) : mark.start()]
        attached = not mark[1] and before[-1:].isalnum()
        return attached and any(before + mark[0] in text for text in self._shown.values())


def _numbers(listed: str) -> list[int]:
    numbers: list[int] = []
    for first, last in _SPAN.findall(listed):
        low, high = int(first), int(last or first)
        numbers += range(low, high + 1) if 0 <= high - low <= _LONGEST_RANGE else (low, high)
    return list(dict.fromkeys(numbers))
