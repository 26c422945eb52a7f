"""Fits the parts of a context into its token budget."""

from collections.abc import Iterable

from peerage.v1.cards_pb2 import Card
from peerage.v1.conclusions_pb2 import Conclusion
from peerage.v1.summaries_pb2 import Summary
from peerage_domain.representation import HEADINGS, line_of
from peerage_models.tokens import count_tokens

# What a chat format spends on a message's role, and a part on its label.
MESSAGE_FRAMING = 4
PART_FRAMING = 10
SUMMARY_SHARE = 0.4


def fit_conclusions(best_first: Iterable[Conclusion], room: int) -> tuple[list[Conclusion], int]:
    """Those that fit, and their tokens as a representation."""
    kept, levels, used = [], set(), PART_FRAMING
    for conclusion in best_first:
        cost = count_tokens(line_of(conclusion)) + 1
        if conclusion.level not in levels:
            cost += count_tokens(HEADINGS[conclusion.level]) + 2
        if used + cost <= room:
            kept.append(conclusion)
            levels.add(conclusion.level)
            used += cost
    return kept, used if kept else 0


def fit_card(card: Card, room: int) -> tuple[Card, int]:
    kept, used = Card(), PART_FRAMING
    for line in card.lines:
        cost = count_tokens(line.text) + 2
        if used + cost <= room:
            kept.lines.append(line)
            used += cost
    return kept, used if kept.lines else 0


def fit_summary(
    short: Summary | None, long: Summary | None, room: int
) -> tuple[Summary | None, int]:
    """The long one if it says more and fits its share of the room, else the short one."""
    fuller = long if long and long.token_count > (short.token_count if short else 0) else None
    for summary in (fuller, short):
        if (
            summary
            and summary.content
            and summary.token_count + PART_FRAMING <= room * SUMMARY_SHARE
        ):
            return summary, summary.token_count + PART_FRAMING
    return None, 0


def message_cost(author: str, token_count: int) -> int:
    return token_count + count_tokens(author) + MESSAGE_FRAMING
