"""Counts the tokens of a briefing's lines, most of which were counted for an earlier turn."""

from peerage_models.text_cache import cached_by_hash
from peerage_models.tokens import count_tokens

MOST_KEPT = 50_000

line_tokens = cached_by_hash(count_tokens, MOST_KEPT)
