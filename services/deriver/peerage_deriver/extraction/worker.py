"""Runs extraction on a session, one window in each step."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import timedelta

from peerage_deriver.extraction.extractor import Extraction, Extractor
from peerage_deriver.extraction.shown_notes import ShownNoteFinder
from peerage_deriver.extraction.store import store_extraction
from peerage_deriver.extraction.window import LEAD_TURNS, MAX_WINDOW_TURNS, next_turns, window_of
from peerage_deriver.memory.writer import lock_memory, request_reconciliation
from peerage_deriver.queue.item_filter import filtered_beliefs, filtered_turns
from peerage_deriver.sessions.snapshot import SessionSnapshot
from peerage_deriver.sessions.turns import Turn
from peerage_models.request_guard import guard_requests
from peerage_queue.job import Job
from peerage_queue.kinds import WorkKind
from peerage_queue.outcomes import Done, More, Outcome, more_if
from peerage_queue.store import cursor_of
from peerage_runtime.models.budget import shared_among
from peerage_runtime.offload import in_own_thread
from peerage_store.database import transaction
from peerage_store.ledgers.events import emit
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "extraction")

# Seldom, as each check reads a whole window. New excerpts and `WaitForMemory` wake it sooner.
FILLING_RECHECK = timedelta(seconds=10)


@dataclass(frozen=True, slots=True)
class _WindowTurns:
    """The turns of one window, and those just before them."""

    earlier: list[Turn]
    turns: list[Turn]
    through: int
    more: bool


class ExtractionWorker:
    def __init__(self, pool: Pool, finder: ShownNoteFinder, extractor: Extractor) -> None:
        self._pool = pool
        self._finder = finder
        self._extractor = extractor

    async def step(self, job: Job) -> Outcome:
        session = await SessionSnapshot.load(self._pool, job.subject)
        if session is None:
            return Done()
        # Extraction never runs ahead of the excerpts, because its notes replace them.
        through = await cursor_of(self._pool, WorkKind.VERBATIM, session.key)
        batch = await self._next_turns(job, session, after=job.cursor, through=through)
        if batch and not batch.more and await self._awaits_excerpts(session, through):
            return More(FILLING_RECHECK)
        if not (batch := batch or await self._turns_to_reread(job, session)):
            return Done()
        session.record_inputs([*batch.earlier, *batch.turns])
        extractions = await self._extract(job, session, batch)
        async with transaction(self._pool) as tx:
            await _store(tx, session, batch, extractions)
            more = batch.more or await SQL.has_rereads.value(tx, session=session.key)
            if not more:
                await emit(tx, job.workspace, [session.event("queue.empty", [job.kind])])
            await job.advance(tx, max(job.cursor, batch.through))
        return more_if(more)

    async def _turns_to_reread(self, job: Job, session: SessionSnapshot) -> _WindowTurns | None:
        """The next messages to read again, because their notes lost a source that they used."""
        first, last = await SQL.next_rereads.one(
            self._pool, session=session.key, cursor=job.cursor, turns=MAX_WINDOW_TURNS
        )
        if first is None:
            return None
        found = await self._next_turns(job, session, after=first - 1, through=last)
        return found or _WindowTurns([], [], last, more=False)

    async def _next_turns(
        self, job: Job, session: SessionSnapshot, *, after: int, through: int
    ) -> _WindowTurns | None:
        loaded = await session.turns(
            self._pool, after=after - LEAD_TURNS, through=through, limit=MAX_WINDOW_TURNS
        )
        earlier = [turn for turn in loaded if turn.position <= after]
        if not (backlog := loaded[len(earlier) :]):
            return None
        turns = filtered_turns(job.item_filter, job.limit_batch(next_turns(backlog)))
        earlier = filtered_turns(job.item_filter, earlier)
        return _WindowTurns(earlier, turns, turns[-1].position, turns[-1].position < through)

    async def _awaits_excerpts(self, session: SessionSnapshot, read: int) -> bool:
        """Whether later messages await their excerpts. Waiting for them saves a model call."""
        last = session.last_position
        return read < last and bool(
            await session.turns(self._pool, after=read, through=last, limit=1)
        )

    async def _extract(
        self, job: Job, session: SessionSnapshot, batch: _WindowTurns
    ) -> list[Extraction]:
        ignored = session.ignore_patterns
        window = await in_own_thread(window_of, batch.turns, batch.earlier, ignored)
        if not window.citable:
            return []
        remembered = await self._finder.notes_for(session.inputs, window)
        remembered = [
            replace(note, belief=belief)
            for note in remembered
            for belief in filtered_beliefs(job.item_filter, [note.belief])
        ]
        configuration = session.configuration(window.citable[0].turn)
        with (
            shared_among(_tokens_by_author(batch.turns)),
            guard_requests(session.inputs.confirm, self._pool),
        ):
            return await self._extractor.extract(window, remembered, configuration)


async def _store(
    tx: Connection, session: SessionSnapshot, batch: _WindowTurns, extractions: list[Extraction]
) -> None:
    await lock_memory(tx, session.inputs, (turn.author for turn in batch.turns))
    workspace, messages = session.workspace, [turn.key for turn in batch.turns]
    await SQL.drop_rereads.run(tx, session=session.key, messages=messages, through=batch.through)
    for extraction in extractions:
        await store_extraction(tx, workspace, session.key, extraction)
    await request_reconciliation(
        tx, workspace, await SQL.unhidden_excerpts.column(tx, messages=messages)
    )


def _tokens_by_author(turns: list[Turn]) -> Counter[int]:
    tokens: Counter[int] = Counter()
    for turn in turns:
        tokens[turn.author] += max(turn.token_count, 1)
    return tokens
