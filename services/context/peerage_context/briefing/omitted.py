"""Lists the lines that were considered for a briefing and left out, each with the cause."""

from typing import NamedTuple

from peerage.v1 import context_pb2 as pb
from peerage.v1.cards_pb2 import Card
from peerage_context.briefing.candidates import BriefingCandidates, BriefingTurn
from peerage_context.briefing.lines import Line
from peerage_context.briefing.projects import is_of_another
from peerage_context.briefing.repeats import Repeats
from peerage_context.briefing.selection import ranked_lines


class OmittedLine(NamedTuple):
    line: Line
    cause: pb.MissCause.ValueType


def omitted_lines(
    chosen: list[Line], candidates: BriefingCandidates, card: Card, turn: BriefingTurn
) -> list[OmittedLine]:
    """Returns them best first."""
    taken, said = {line.key for line in chosen}, Repeats()
    for line in chosen:
        said.add(line)

    def cause(line: Line) -> pb.MissCause.ValueType:
        if line.row and is_of_another(line.row, candidates.project):
            return pb.MISS_CAUSE_PROJECT
        return pb.MISS_CAUSE_REPEAT if line in said else pb.MISS_CAUSE_BUDGET

    weighed = ranked_lines(candidates, card, turn, every_project=True)
    return [OmittedLine(line, cause(line)) for line in weighed if line.key not in taken]
