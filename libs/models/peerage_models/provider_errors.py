"""A provider's error, whether it came as an HTTP status, inside a 200, or inside a stream."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

_MOST_CHARACTERS = 4000
_TOO_LONG = re.compile(
    r"context.(?:length|window|size)|too (?:long|large|many tokens)|reduce the length"
    r"|exceeds? the (?:maximum|available|limit)|maximum.{0,30}(?:context|input|prompt|output)"
    r"|valid range of max_|tokens.? must be (?:less|at most)",
    re.IGNORECASE,
)
# Gemini gives the wait in the body, and not in a header.
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")
_ADVICE = {
    400: "check the API key, the account's credit, the model's name and any extra body",
    401: "check the API key",
    402: "the account has too little credit",
    403: "check the API key and its rights",
    404: "check the base URL and the model's name",
    429: "it is limiting the rate, or the quota is spent",
    529: "it is overloaded",
}


class ProviderError(Exception):
    """`words` is the provider's message. It may quote the prompt, so never log or store it."""

    def __init__(self, status: int, words: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(status)
        self.status = status
        self.words = words[:_MOST_CHARACTERS]
        self._headers = headers or {}

    @classmethod
    def inside_reply(cls, error: Any) -> "ProviderError":
        """OpenRouter and vLLM put the status that they would have sent in `code`."""
        code = error.get("code") if isinstance(error, dict) else None
        is_status = re.fullmatch(r"[45]\d\d", str(code), re.ASCII)
        return cls(int(str(code)) if is_status else 500, json.dumps(error))

    @property
    def advice(self) -> str:
        return _ADVICE.get(self.status, "see the provider's log")

    @property
    def is_too_long(self) -> bool:
        if self.status == 429:  # One request can be larger than a whole minute's allowance.
            return "request too large" in self.words.lower()
        worded = self.status in (400, 422, 500) and bool(_TOO_LONG.search(self.words))
        return worded or self.status == 413

    @property
    def is_reply_too_long(self) -> bool:
        """OpenAI says so with an error when thinking has left no room for any text."""
        return self.status == 400 and "model output limit was reached" in self.words

    @property
    def may_be_about_the_text(self) -> bool:
        """Providers answer flagged text with these, but also a bad key or an empty account."""
        return self.status in (200, 400, 403, 422, 451)

    @property
    def retry_after(self) -> float | None:
        if (milliseconds := self._headers.get("retry-after-ms", "")).isdecimal():  # Azure's.
            return float(milliseconds) / 1000
        in_body = _RETRY_DELAY.search(self.words)
        given = self._headers.get("retry-after") or (in_body[1] if in_body else "")
        try:
            if given.replace(".", "", 1).isdigit():
                return float(given)
            return (parsedate_to_datetime(given) - datetime.now(UTC)).total_seconds()
        except (TypeError, ValueError):
            return None
