"""Counts tokens with the o200k_base tokenizer."""

from functools import cache
from typing import Any


@cache
def _tokenizer() -> Any:
    # Imported on first use: the vocabulary is large, and not every command needs it.
    from rs_bpe.bpe import openai

    return openai.o200k_base()


def count_tokens(text: str) -> int:
    return int(_tokenizer().count(text))


def clip_to_tokens(text: str, limit: int) -> str:
    while (tokens := count_tokens(text)) > limit:
        text = text[: len(text) * max(limit, 0) // tokens]
    return text
