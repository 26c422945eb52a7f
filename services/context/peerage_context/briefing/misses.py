"""The lines that were weighed for a briefing and left out."""

from typing import NamedTuple

from peerage.v1 import context_pb2 as pb
from peerage.v1.cards_pb2 import Card
from peerage_context.briefing.candidates import Material, Turn
from peerage_context.briefing.lines import Line
from peerage_context.briefing.projects import is_of_another
from peerage_context.briefing.repeats import Repeats
from peerage_context.briefing.selection import ranked_lines


class Miss(NamedTuple):
    line: Line
    cause: pb.MissCause.ValueType


def misses_of(chosen: list[Line], material: Material, card: Card, turn: Turn) -> list[Miss]:
    """Best first."""
    taken, said = {line.key for line in chosen}, Repeats()
    for line in chosen:
        said.add(line)

    def cause(line: Line) -> pb.MissCause.ValueType:
        if line.row and is_of_another(line.row, material.project):
            return pb.MISS_CAUSE_PROJECT
        return pb.MISS_CAUSE_REPEAT if line in said else pb.MISS_CAUSE_BUDGET

    weighed = ranked_lines(material, card, turn, every_project=True)
    return [Miss(line, cause(line)) for line in weighed if line.key not in taken]
