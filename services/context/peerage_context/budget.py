"""Fits the parts of a context into its token budget."""

from collections.abc import Sequence

from peerage.v1.cards_pb2 import Card
from peerage.v1.conclusions_pb2 import Conclusion
from peerage.v1.summaries_pb2 import Summary
from peerage_domain.representation import HEADINGS, line_of
from peerage_models.tokens import count_tokens

# What a chat format spends on a message's role, and a part on its label.
MESSAGE_FRAMING = 4
PART_FRAMING = 10
SUMMARY_SHARE = 0.4
GUIDANCE_SHARE = 0.7


def fit_conclusions(
    best_first: Sequence[Conclusion], guidance: set[str], room: int
) -> tuple[list[Conclusion], int]:
    """Those that fit, in order, and their tokens as a representation.

    The ids in `guidance` have first claim on most of the room, so that hits cannot crowd them out.
    """
    kept: set[str] = set()
    levels, used = set(), PART_FRAMING
    standing = [conclusion for conclusion in best_first if conclusion.id in guidance]
    claims = (standing[:1], room), (standing, int(room * GUIDANCE_SHARE)), (best_first, room)
    for conclusions, most in claims:
        for conclusion in conclusions:
            if conclusion.id in kept:
                continue
            cost = count_tokens(line_of(conclusion)) + 1
            if conclusion.level not in levels:
                cost += count_tokens(HEADINGS[conclusion.level]) + 2
            if used + cost <= most:
                kept.add(conclusion.id)
                levels.add(conclusion.level)
                used += cost
    return [c for c in best_first if c.id in kept], used if kept else 0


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
