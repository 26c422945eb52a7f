"""Writes conclusions as the Markdown of a representation, with a heading for each level."""

from collections.abc import Iterable
from datetime import datetime

from peerage.v1 import conclusions_pb2 as pb

HEADINGS = {
    pb.LEVEL_EXPLICIT: "## Explicit Observations",
    pb.LEVEL_DEDUCTIVE: "## Deductive Observations",
    pb.LEVEL_INDUCTIVE: "## Inductive Observations",
    pb.LEVEL_CONTRADICTION: "## Contradictions",
}


def under_headings(lines: Iterable[tuple[pb.Level.ValueType, str]]) -> str:
    sections: dict[int, list[str]] = {level: [] for level in HEADINGS}
    for level, text in lines:
        sections[level].append(text)
    return "\n\n".join(
        "\n".join([heading, "", *sections[level]])
        for level, heading in HEADINGS.items()
        if sections[level]
    )


def markdown_line(
    text: str, level: pb.Level.ValueType, confidence: float, said_at: datetime
) -> str:
    """The line never starts with the content, which could be mistaken for a heading."""
    if level == pb.LEVEL_INDUCTIVE:
        return f"**Pattern** [{_confidence_word(confidence)}]: {text}"
    if level == pb.LEVEL_CONTRADICTION:
        return f"**CONTRADICTION**: {text}"
    return f"[{said_at.date().isoformat()} {said_at.time().isoformat('seconds')}] {text}"


def _confidence_word(confidence: float) -> str:
    return "high" if confidence >= 0.75 else "medium" if confidence >= 0.5 else "low"
