"""Reads what a provider sent for one request, whole or in chunks."""

from dataclasses import astuple, dataclass, field
from typing import Any

from peerage_models.chat.model import Json
from peerage_models.chat.think_tags import has_thinking
from peerage_models.provider_errors import ProviderError

_CUT_BY_LIMIT = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_REFUSED = (
    *("content_filter", "refusal", "sensitive"),
    *("safety", "prohibited_content", "recitation", "blocklist", "spii"),
)
_BROKEN = ("error", "abort", "insufficient_system_resource", "malformed_function_call")
_THINKING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details")
_MOST_TOKENS = 2**31 - 1


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    thinking_tokens: int = 0

    @classmethod
    def reported(cls, usage: Json) -> "Usage":
        read, written = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
        # Gemini and xAI count thinking in the total, but not in the completion.
        unlisted = max(0, _count(usage, "total_tokens") - read - written) if read else 0
        cached = _count(usage.get("prompt_tokens_details"), "cached_tokens")
        thinking = _count(usage.get("completion_tokens_details"), "reasoning_tokens") or unlisted
        written += unlisted
        return cls(read, written, min(cached, read), min(thinking, written))

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(slots=True)
class Completion:
    usage: Usage = field(default_factory=Usage)
    # The provider's message with every field that it had, thought signatures among them.
    turn: Json = field(default_factory=dict)
    finish_reason: str = ""
    characters: int = 0
    has_choice: bool = False
    _pieces: list[str] = field(default_factory=list)
    _thought_apart: bool = False
    _declined: bool = False

    def read(self, sent: Json) -> str:
        """Takes a whole reply or one chunk, and returns its text. Raises ProviderError."""
        if isinstance(usage := sent.get("usage"), dict):
            self.usage = Usage.reported(usage)
        choice = (sent.get("choices") or [{}])[0]
        if error := sent.get("error") or choice.get("error"):
            raise ProviderError.inside_reply(error)
        self.has_choice |= bool(choice)
        self.turn = choice.get("message") or self.turn
        self.finish_reason = (choice.get("finish_reason") or self.finish_reason).lower()
        said = choice.get("delta") or choice.get("message") or {}
        self._declined |= bool(said.get("refusal"))
        self._thought_apart |= any(map(said.get, _THINKING_FIELDS))
        text = self._text_of(said.get("content") or "")
        self._pieces.append(text)
        self.characters += len(text)
        return text

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    @property
    def truncated(self) -> bool:
        return self.finish_reason in _CUT_BY_LIMIT

    @property
    def refused(self) -> bool:
        """Gemini adds its own reason after `content_filter`."""
        return self._declined or self.finish_reason.startswith(_REFUSED)

    @property
    def broken(self) -> bool:
        return not self.finish_reason or self.finish_reason.endswith(_BROKEN)

    @property
    def thought(self) -> bool:
        """A model that ran out of tokens with nothing to show spent them on hidden thinking."""
        hidden = self.usage.thinking_tokens or (self.truncated and not self.characters)
        return bool(self._thought_apart or hidden or has_thinking(self.text))

    def _text_of(self, content: str | list[Json]) -> str:
        """Mistral and some gateways send a list of parts."""
        if isinstance(content, str):
            return content
        self._thought_apart |= any(part.get("type") == "thinking" for part in content)
        return "".join(part["text"] for part in content if part.get("type", "text") == "text")


def _count(counts: Any, name: str) -> int:
    value = counts.get(name) if isinstance(counts, dict) else None
    return int(value) if isinstance(value, int | float) and 0 < value <= _MOST_TOKENS else 0
