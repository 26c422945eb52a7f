"""How far a model is trusted, going by its record in a workspace.

A weak model passes over plain facts and writes notes on the wrong things. Left to remove what
the rules kept, it would leave memory worse than no model does.
"""

from dataclasses import asdict, dataclass, fields
from enum import IntEnum

from peerage_store.statements import Connection, Executor, Row, Statements

SQL = Statements(__package__, "trust")

# A capable model has a few notes in a hundred refused, and they come together in the odd window
# that is full of pasted text. A weak model's are spread over most of its replies.
DOUBTFUL_REFUSALS = 0.25
DOUBTFUL_REPLIES = 0.5
# So many good notes are taken as given, so that one slip does not decide.
BENEFIT_OF_DOUBT = 3
# One reply never decides, since a text in its window may have misled a good model.
FAULTY_REPLIES = 4
DOUBTFUL_MISSES = 0.7
LEAST_PLAIN_FACTS = 6
# A model that fails this early has its first notes taken back too.
TRIAL_NOTES = 60
TRIAL_SESSIONS = 100
# Past this many notes or facts, the record is halved, so that it follows a model that changes.
MEMORY = 400


class Trust(IntEnum):
    # Its notes are not stored.
    NONE = 0
    # Its notes are stored, but it removes and replaces nothing.
    ADDS_ONLY = 1
    FULL = 2


@dataclass(frozen=True, slots=True)
class Record:
    notes: int
    refused: int
    # The replies with any note, and those with a refused one.
    replies: int
    faulty_replies: int
    # Excerpts that the rules were sure of, and those of them that no note cited.
    plain_facts: int
    missed: int

    @classmethod
    def from_row(cls, row: Row) -> "Record":
        return cls(*(row[field.name] for field in fields(cls)))

    @property
    def trust(self) -> Trust:
        faulty = self.refused >= DOUBTFUL_REFUSALS * (self.notes + BENEFIT_OF_DOUBT)
        if faulty and self.faulty_replies > max(1, DOUBTFUL_REPLIES * self.replies):
            return Trust.NONE if self.faulty_replies >= FAULTY_REPLIES else Trust.ADDS_ONLY
        misses = self.missed > DOUBTFUL_MISSES * self.plain_facts
        return Trust.ADDS_ONLY if misses and self.plain_facts >= LEAST_PLAIN_FACTS else Trust.FULL


async def add_to_record(
    tx: Connection, workspace: int, session: int, model: str, reply: Record
) -> tuple[Trust, list[int]]:
    """Also returns the sessions that it read on trial, if it has just failed that trial."""
    whose = {"workspace": workspace, "model": model}
    row = await SQL.add.one(tx, **whose, session=session, most=MEMORY, **asdict(reply))
    record, trial = Record.from_row(row), row["trial"] or []
    failed = record.trust is Trust.NONE
    if trial and (failed or record.notes > TRIAL_NOTES or len(trial) >= TRIAL_SESSIONS):
        await SQL.end_trial.run(tx, **whose)
    return record.trust, trial if failed else []


async def doubted_models(db: Executor, workspace: int) -> dict[str, Trust]:
    rows = await SQL.records.rows(db, workspace=workspace)
    trusts = {row["model"]: Record.from_row(row).trust for row in rows}
    return {model: trust for model, trust in trusts.items() if trust < Trust.FULL}
