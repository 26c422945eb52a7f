"""Removes from a streamed answer the citations of evidence that the model was not shown."""

import re
from collections.abc import Mapping
from typing import Any

from peerage_domain.text.citations import ends_in_code, name_ending

_MARK = re.compile(r"( ?)\[(\d{1,9}(?: ?[,;–-] ?\d{1,9}){0,19})\]")
_UNFINISHED = re.compile(r"(?: ?\[[\d ,;–-]{0,240}| )\Z")
_SPAN = re.compile(r"(\d+)(?: ?[–-] ?(\d+))?")
_LONGEST_RANGE = 20


class CitationCheck:
    def __init__(self, shown: Mapping[int, str]) -> None:
        """`shown` maps each number that may be cited to the text of its evidence."""
        self.cited: set[int] = set()
        self.dropped = 0
        self._shown = shown
        self._held_back = ""
        self._passed = ""

    def feed(self, piece: str) -> str:
        """Returns the text that is safe to send. A citation is held back until it is complete."""
        text = self._held_back + piece
        unfinished = _UNFINISHED.search(text)
        cut = unfinished.start() if unfinished else len(text)
        self._held_back = text[cut:]
        return self._checked(text[:cut])

    def finish(self) -> str:
        rest, self._held_back = self._held_back, ""
        return rest

    def whole(self, text: str) -> str:
        self._passed = ""
        return self.feed(text) + self.finish()

    def in_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self.in_json(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.in_json(inner) for inner in value]
        return self.whole(value) if isinstance(value, str) else value

    def _checked(self, text: str) -> str:
        known, start = len(self._passed), 0
        for mark in _MARK.finditer(text):
            self._passed += text[start : mark.start()]
            self._passed += self._rewritten(mark)
            start = mark.end()
        self._passed += text[start:]
        return self._passed[known:]

    def _rewritten(self, mark: re.Match[str]) -> str:
        name = "" if mark[1] else name_ending(self._passed)
        if ends_in_code(self._passed) or (name and self._is_indexed(name, mark[2])):
            return mark[0]
        named = _numbers(mark[2])
        real = [number for number in named if number in self._shown]
        self.cited.update(real)
        self.dropped += len(named) - len(real)
        # Set apart from a word, so that a reader of the answer can tell it from an index.
        gap = " " if name else mark[1]
        return gap + "".join(f"[{number}]" for number in real) if real else ""

    def _is_indexed(self, name: str, index: str) -> bool:
        """Models also write "Oslo[1]", so it takes some sign that the word is a name in code."""
        return index == "0" or "_" in name or any(f"{name}[" in t for t in self._shown.values())


def _numbers(listed: str) -> list[int]:
    numbers: list[int] = []
    for first, last in _SPAN.findall(listed):
        low, high = int(first), int(last or first)
        numbers += range(low, high + 1) if 0 <= high - low <= _LONGEST_RANGE else (low, high)
    return list(dict.fromkeys(numbers))
