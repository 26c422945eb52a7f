"""Decides how far a model is trusted, from its record of extractions in a workspace.

A weak model misses plain facts and writes notes on the wrong things. If it were allowed to remove
excerpts, memory would be worse than with no model.
"""

from dataclasses import asdict, dataclass, fields
from enum import IntEnum

from peerage_store.statements import Connection, Executor, Row, Statements

SQL = Statements(__package__, "trust")

# A capable model has a few notes in a hundred refused, and they come together in the odd window
# that is full of pasted text. A weak model's are spread over most of its replies.
DOUBTFUL_REFUSALS = 0.25
DOUBTFUL_REPLIES = 0.5
# Every record starts with this many good notes, so that one mistake does not decide.
BENEFIT_OF_DOUBT = 3
# One reply never decides, since a text in its window may have misled a good model.
FAULTY_REPLIES = 4
DOUBTFUL_MISSES = 0.7
LEAST_PLAIN_FACTS = 6
# A model is on trial for its first notes and sessions. If it fails then, those notes are deleted.
TRIAL_NOTES = 60
TRIAL_SESSIONS = 100
# Past this many notes or facts, the record is halved, so that it follows a model that changes.
HALVE_AFTER = 400


class Trust(IntEnum):
    # Its notes are not stored.
    NONE = 0
    # Its notes are stored, but it removes and replaces nothing.
    ADDS_ONLY = 1
    FULL = 2


@dataclass(frozen=True, slots=True)
class ModelRecord:
    notes: int
    refused: int
    # The replies with any note, and those with a refused one.
    replies: int
    faulty_replies: int
    # The excerpts that the scorer was sure of, and how many of them no note cited.
    plain_facts: int
    missed: int

    @classmethod
    def from_row(cls, row: Row) -> "ModelRecord":
        return cls(*(row[field.name] for field in fields(cls)))

    @property
    def trust(self) -> Trust:
        faulty = self.refused >= DOUBTFUL_REFUSALS * (self.notes + BENEFIT_OF_DOUBT)
        if faulty and self.faulty_replies > max(1, DOUBTFUL_REPLIES * self.replies):
            return Trust.NONE if self.faulty_replies >= FAULTY_REPLIES else Trust.ADDS_ONLY
        misses = self.missed > DOUBTFUL_MISSES * self.plain_facts
        return Trust.ADDS_ONLY if misses and self.plain_facts >= LEAST_PLAIN_FACTS else Trust.FULL


async def add_to_record(
    tx: Connection, workspace: int, session: int, model: str, reply: ModelRecord
) -> tuple[Trust, list[int]]:
    """Returns the trust and, if the model has just failed its trial, the sessions to redo."""
    whose = {"workspace": workspace, "model": model}
    row = await SQL.add.one(tx, **whose, session=session, most=HALVE_AFTER, **asdict(reply))
    record, trial = ModelRecord.from_row(row), row["trial"] or []
    failed = record.trust is Trust.NONE
    if trial and (failed or record.notes > TRIAL_NOTES or len(trial) >= TRIAL_SESSIONS):
        await SQL.end_trial.run(tx, **whose)
    return record.trust, trial if failed else []


async def doubted_models(db: Executor, workspace: int) -> dict[str, Trust]:
    rows = await SQL.records.rows(db, workspace=workspace)
    trusts = {row["model"]: ModelRecord.from_row(row).trust for row in rows}
    return {model: trust for model, trust in trusts.items() if trust < Trust.FULL}
