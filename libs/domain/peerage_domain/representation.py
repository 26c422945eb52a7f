"""Writes conclusions as the Markdown that goes into a prompt."""

from collections.abc import Iterable

from peerage.v1 import conclusions_pb2 as pb
from peerage_domain.words import one_line

HEADINGS = {
    pb.LEVEL_EXPLICIT: "## Explicit Observations",
    pb.LEVEL_DEDUCTIVE: "## Deductive Observations",
    pb.LEVEL_INDUCTIVE: "## Inductive Observations",
    pb.LEVEL_CONTRADICTION: "## Contradictions",
}


def render(best_first: Iterable[pb.Conclusion]) -> str:
    sections: dict[int, list[str]] = {level: [] for level in HEADINGS}
    for conclusion in best_first:
        sections[conclusion.level].append(line_of(conclusion))
    return "\n\n".join(
        "\n".join([heading, "", *sections[level]])
        for level, heading in HEADINGS.items()
        if sections[level]
    )


def line_of(conclusion: pb.Conclusion) -> str:
    """One line, which never starts with the content: that could pass for a heading."""
    text = statement_of(conclusion)
    if conclusion.level == pb.LEVEL_INDUCTIVE:
        return f"**Pattern** [{_confidence_word(conclusion.confidence)}]: {text}"
    if conclusion.level == pb.LEVEL_CONTRADICTION:
        return f"**CONTRADICTION**: {text}"
    return f"[{conclusion.last_said_at.ToDatetime().isoformat(' ', 'seconds')}] {text}"


def statement_of(conclusion: pb.Conclusion) -> str:
    """A verbatim sentence is attributed, or its "I" would be read as the prompt's own."""
    text = one_line(conclusion.content)
    if conclusion.origin == pb.ORIGIN_VERBATIM:
        text = f'{conclusion.observed_id} said: "{text}"'
    if conclusion.event_date and conclusion.event_date not in text:
        text += f" (on {conclusion.event_date})"
    return text


def _confidence_word(confidence: float) -> str:
    return "high" if confidence >= 0.75 else "medium" if confidence >= 0.5 else "low"
