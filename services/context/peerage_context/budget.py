"""Fits the parts of a context into its token budget."""

from collections.abc import Sequence

from peerage.v1.cards_pb2 import Card
from peerage.v1.summaries_pb2 import Summary
from peerage_context.lines import Line, line_from
from peerage_domain.memory import Standing
from peerage_domain.representation import HEADINGS
from peerage_models.tokens import count_tokens
from peerage_store.statements import Row

# What a chat format spends on a message's role, and a part on its label.
MESSAGE_FRAMING = 4
PART_FRAMING = 10
SUMMARY_SHARE = 0.4
GUIDANCE_SHARE = 0.7
# With less room than this, counting the tokens of further lines is not worth it.
SHORTEST_LINE = 20


def most_lines(room: int) -> int:
    """With some to spare, since a line that is too long is passed over."""
    return room // SHORTEST_LINE + 10


def fit_conclusions(best_first: Sequence[Row], room: int) -> tuple[list[Line], int]:
    """The lines that fit, in order, and their tokens as a representation.

    Standing guidance has first claim on most of the room, so that hits cannot crowd it out.
    """
    kept: dict[int, Line] = {}
    levels, used = set(), PART_FRAMING
    guidance = [row for row in best_first if row["standing"] >= Standing.GUIDANCE]
    claims = (guidance[:1], room), (guidance, int(room * GUIDANCE_SHARE)), (best_first, room)
    for rows, most in claims:
        for row in rows:
            if row["id"] in kept or most - used < SHORTEST_LINE:
                continue
            line = line_from(row)
            cost = count_tokens(line.text) + 1
            if line.level not in levels:
                cost += count_tokens(HEADINGS[line.level]) + 2
            if used + cost <= most:
                kept[row["id"]] = line
                levels.add(line.level)
                used += cost
    return [kept[row["id"]] for row in best_first if row["id"] in kept], used if kept else 0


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


def message_overhead(author: str) -> int:
    return count_tokens(author) + MESSAGE_FRAMING
