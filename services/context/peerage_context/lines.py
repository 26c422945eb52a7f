"""A belief's line in a representation, straight from its row.

Building an API message for each belief first would be most of the cost of a context.
"""

from typing import NamedTuple

from peerage.v1 import conclusions_pb2 as pb
from peerage_domain.memory import Level, Origin
from peerage_domain.representation import line, statement
from peerage_store.statements import Row

_LEVELS = {level: pb.Level.Value(f"LEVEL_{level.name}") for level in Level}


class Line(NamedTuple):
    row: Row
    level: pb.Level.ValueType
    text: str


def line_from(row: Row) -> Line:
    level = _LEVELS[row["level"]]
    quoted = row["observed_name"] if row["origin"] == Origin.VERBATIM else ""
    said = statement(row["content"], quoted, str(row["event_date"] or ""))
    return Line(row, level, line(said, level, row["confidence"], row["last_said_at"]))
