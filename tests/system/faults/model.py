"""The storm's model. It misbehaves on request, refuses poison, and repeats what it is shown."""

import asyncio
import itertools
import json
import re
from collections import deque
from contextlib import suppress

from tests.harness.scripted_model import NUMBERED, lettered, refusal

# Each message holds one such word, which no other message does.
WORD = re.compile(r"s\d+x\d+x\d+z")
POISON = "hemlock"
SPELL_SECONDS = 3
PATIENCE_SECONDS = 4


async def _hang(_):
    await asyncio.Event().wait()


MISBEHAVIOURS = {
    "hangs": _hang,
    "limits": lambda _: refusal(429, "slow", **{"Retry-After": "1"}),
    "fails": lambda _: refusal(503, "down"),
    "babbles": lambda _: "la " * 200,
}


class StormModel:
    def __init__(self, scripted, leaks):
        self._scripted = scripted
        self._leaks = leaks
        self._replies = itertools.count()
        self._spell = None
        self._armed = {"chat": deque(), "embedding": deque()}
        # What to do with the first prompt of the chat whose query holds each marker.
        self.holds = {}
        scripted.on("deriver", "extract", self._restate)
        scripted.otherwise = lambda call: " ".join(["Heard", *words_in(call.body)[-30:]])
        scripted.intercept = self._intercept
        scripted.intercept_embedding = self._intercept_embedding

    async def spell(self, misbehave):
        """Every call of the chat model, for a while."""
        self._spell = misbehave
        await asyncio.sleep(SPELL_SECONDS)
        self._spell = None

    async def spoil_next(self, kind, misbehave):
        """Returns whether a call came in time."""
        self._armed[kind].append(fault := (misbehave, asyncio.Event()))
        with suppress(TimeoutError):
            await asyncio.wait_for(fault[1].wait(), PATIENCE_SECONDS)
        if not fault[1].is_set():
            self._armed[kind].remove(fault)
        return fault[1].is_set()

    def _intercept(self, call):
        self._scripted.calls.clear()
        prompt = json.dumps(call.body)
        self._leaks.see("prompt", prompt)
        if marker := next((marker for marker in self.holds if marker in prompt), None):
            return self.holds.pop(marker)(call)
        if POISON in prompt:
            return refusal(400, "The prompt was flagged by the content policy.")
        return self._spell(call) if self._spell else self._misbehave("chat", call)

    def _intercept_embedding(self, body):
        self._scripted.embedding_calls.clear()
        self._leaks.see("embedding", json.dumps(body))
        return self._misbehave("embedding", body)

    def _misbehave(self, kind, call):
        if not self._armed[kind]:
            return None
        misbehave, struck = self._armed[kind].popleft()
        struck.set()
        return misbehave(call)

    def _restate(self, call):
        """Each reply is worded apart, so that a window that is stored twice shows twice."""
        mark = lettered(next(self._replies))
        notes = [
            {"from": [int(number)], "text": f"owns the {text.split()[-1]} {mark}"}
            for number, _, text in NUMBERED.findall(call.user)
        ]
        return {"notes": notes}


def words_in(value):
    return list(dict.fromkeys(WORD.findall(str(value))))
