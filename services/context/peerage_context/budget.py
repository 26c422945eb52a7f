"""Checks a request's token budget, and counts what the parts of a context cost."""

from peerage.v1.context_pb2 import BriefRequest, GetContextRequest
from peerage.v1.summaries_pb2 import Summary
from peerage_domain.errors import InvalidArgument
from peerage_models.tokens import count_tokens

MAX_TOKENS = 100_000
# What a chat format spends on a message's role, and a part on its label.
MESSAGE_FRAMING = 4
PART_FRAMING = 10
SUMMARY_SHARE = 0.4


def max_tokens_in(request: BriefRequest | GetContextRequest, default: int) -> int:
    total = request.max_tokens if request.HasField("max_tokens") else default
    if not 0 <= total <= MAX_TOKENS:
        raise InvalidArgument(f"max_tokens is {total}; it must be from 0 to {MAX_TOKENS:,}.")
    return total


def fit_summary(
    short: Summary | None, long: Summary | None, room: int
) -> tuple[Summary | None, int]:
    """Returns a summary and its cost: the long one if it is longer and fits, else the short one."""
    fuller = long if long and long.token_count > (short.token_count if short else 0) else None
    for summary in (fuller, short):
        if (
            summary
            and summary.content
            and summary.token_count + PART_FRAMING <= room * SUMMARY_SHARE
        ):
            return summary, summary.token_count + PART_FRAMING
    return None, 0


def message_overhead(author: str) -> int:
    return count_tokens(author) + MESSAGE_FRAMING
