"""The one interface to chat models."""

from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias, TypeVar

from peerage_domain.errors import ModelUnavailable
from peerage_domain.validation import clean_strings
from peerage_models.chat.json_repairs import loads_leniently

Json: TypeAlias = dict[str, Any]
_T = TypeVar("_T")


class ModelFailed(ModelUnavailable):
    """A call failed. Unless a subclass says otherwise, the provider is down or misconfigured."""

    # Set if the model worked on the failed call. It holds any counts that the provider reported.
    spent: "Reply | None" = None
    # It answered 429. A small call may get through where a large one does not.
    rate_limited = False
    # It answered with a status that providers also use for a text that they refuse.
    may_be_the_text = False


class InputRefused(ModelFailed):
    """The provider works, but not for this text. Sending the same text again will not help."""


class PromptTooLong(ModelFailed):
    """The prompt does not fit the model's window. Split it: never send it again."""


class ReplyTooLong(PromptTooLong):
    """The prompt fits, but the model ran out of tokens for its reply."""

    @classmethod
    def of(cls, model: str) -> "ReplyTooLong":
        return cls(
            f"Model {model} ran out of output tokens before it finished. If it thinks first, "
            "lower PEERAGE_LLM_REASONING_EFFORT or raise PEERAGE_LLM_THINKING_TOKENS."
        )


class UnreadableReply(ModelFailed):
    """The model answered, but not in the form that was asked for."""


@dataclass(frozen=True, slots=True)
class Prompt:
    messages: Sequence[Json]
    # For the answer. A model that thinks is given room for that besides.
    max_tokens: int
    schema: Json | None = None
    tools: Sequence[Json] = ()

    @classmethod
    def of(cls, system: str, user: str, max_tokens: int, schema: Json | None = None) -> "Prompt":
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        return cls(messages, max_tokens, schema)


@dataclass(frozen=True, slots=True)
class Reply:
    """`text` holds no thinking. `turn` is the provider's message, whole, to be sent back."""

    text: str
    model: str
    truncated: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    turn: Json = field(default_factory=dict)
    # The part of `input_tokens` that was read from the provider's cache.
    cached_tokens: int = 0
    # The part of `output_tokens` that was spent on thinking.
    thinking_tokens: int = 0


class ChatModel(Protocol):
    async def complete(self, prompt: Prompt) -> Reply: ...

    def stream(self, prompt: Prompt) -> AsyncGenerator[str | Reply, None]:
        """Yields pieces of the text, then the whole reply."""


def read_json(reply: Reply, parse: Callable[[Any], _T]) -> _T:
    """Finds the JSON in a reply, fenced or among prose. `parse` raises ValueError to refuse it."""
    if reply.truncated:
        raise ReplyTooLong.of(reply.model)
    try:
        return parse(clean_strings(loads_leniently(reply.text)))
    except (ValueError, RecursionError):
        raise UnreadableReply(
            f"Model {reply.model} did not reply with the JSON that was asked for."
        ) from None
