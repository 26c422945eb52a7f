"""Finds the assistant's message in what the provider sends, without changing any of it."""

import json
from contextlib import suppress
from typing import Any

Json = dict[str, Any]

# Past this, a reply is still passed on, but is not kept to be stored.
MAX_KEPT_CHARS = 4_000_000

_MALFORMED = ValueError, LookupError, TypeError, AttributeError, RecursionError


def message_in(body: bytes) -> Json | None:
    with suppress(*_MALFORMED):
        return {**json.loads(body)["choices"][0]["message"], "role": "assistant"}
    return None


class StreamedMessage:
    """Puts the first choice together from server-sent events."""

    def __init__(self) -> None:
        self.ended = False
        self._finished = self._failed = False
        self._line = bytearray()
        self._size = 0
        self._texts: list[str] = []
        self._calls: dict[object, dict[str, list[str]]] = {}

    def feed(self, chunk: bytes) -> None:
        if self._failed:
            return
        whole, newline, rest = chunk.replace(b"\r", b"\n").rpartition(b"\n")
        if newline:
            for line in (bytes(self._line) + whole).split(b"\n"):
                if line.startswith(b"data:"):
                    self._take(line[5:].strip())
            self._line.clear()
        self._line += rest
        self._failed |= self._size + len(self._line) > MAX_KEPT_CHARS

    def message(self) -> Json | None:
        """None unless the provider got to its end."""
        if self._failed or not (self._finished or self.ended):
            return None
        calls = [
            {
                "id": call["id"][0],
                "function": {"name": call["name"][0], "arguments": "".join(call["arguments"])},
            }
            for call in self._calls.values()
            if call["id"] and call["name"]
        ]
        return {"role": "assistant", "content": "".join(self._texts), "tool_calls": calls}

    def _take(self, data: bytes) -> None:
        self.ended |= data == b"[DONE]"
        with suppress(*_MALFORMED):
            event = json.loads(data)
            self._failed |= bool(event.get("error"))
            for choice in event["choices"]:
                if not choice.get("index"):
                    self._finished |= bool(choice.get("finish_reason"))
                    self._take_delta(choice["delta"])

    def _take_delta(self, delta: Json) -> None:
        self._keep(self._texts, delta.get("content") or delta.get("refusal"))
        for given in delta.get("tool_calls") or ():
            # Some providers send each call whole, with no index.
            key = given.get("index", given.get("id"))
            call = self._calls.setdefault(key, {"id": [], "name": [], "arguments": []})
            function = given.get("function") or given.get("custom") or {}
            self._keep(call["id"], given.get("id"))
            self._keep(call["name"], function.get("name"))
            self._keep(call["arguments"], function.get("arguments") or function.get("input"))

    def _keep(self, pieces: list[str], piece: object) -> None:
        if piece and isinstance(piece, str):
            pieces.append(piece)
            self._size += len(piece)
