"""Watches every prompt and every reply for words that have been erased."""

import time
from collections import Counter
from contextlib import contextmanager

from tests.system.faults.model import words_in

# What passed its check just before an erasure may still be on its way for so long.
GRACE_SECONDS = 2


class Leaks:
    def __init__(self):
        self.found = []
        self.within_grace = Counter()
        self._excused_until = {}
        self._without_grace = {}

    def erased(self, word, *, waiting_chat=None):
        """`waiting_chat` marks a chat that has nothing on its way, and so gets no grace."""
        self._excused_until[word] = time.monotonic() + GRACE_SECONDS
        self._without_grace[word] = waiting_chat

    def see(self, where, text):
        for word in self._excused_until.keys() & words_in(text):
            marker, until = self._without_grace[word], self._excused_until[word]
            if time.monotonic() > until or (marker and marker in text):
                self.found.append(f"{word} in a {where}: {text[:160]}")
            else:
                self.within_grace[where] += 1

    @contextmanager
    def freeze(self):
        """A process that is stopped between a check and its request sends that when it wakes."""
        began = time.monotonic()
        yield
        for word, until in self._excused_until.items():
            if until > began:
                self._excused_until[word] = time.monotonic() + GRACE_SECONDS
