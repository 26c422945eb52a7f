"""The slow speed: a model reads a session, one window at a time."""

import asyncio
from collections import Counter
from dataclasses import dataclass, replace
from datetime import timedelta

from peerage.v1.events_pb2 import Event
from peerage_deriver.extraction.extractor import Extraction, Extractor
from peerage_deriver.extraction.shown_notes import Recall
from peerage_deriver.extraction.store import store_extraction
from peerage_deriver.extraction.window import LEAD_TURNS, next_turns, window_of
from peerage_deriver.memory.writer import lock_memory, request_reconciling
from peerage_deriver.queue.screen import filtered_beliefs, filtered_turns
from peerage_deriver.sessions.threads import Thread
from peerage_deriver.sessions.turns import Turn
from peerage_models.request_guard import guard_requests
from peerage_queue.job import Job
from peerage_queue.kinds import WorkKind
from peerage_queue.outcomes import Done, More, Outcome, more_if
from peerage_queue.store import cursor_of
from peerage_runtime.models.budget import shared_among
from peerage_store.database import transaction
from peerage_store.ledgers.events import emit
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "extraction")

MAX_WINDOW_TOKENS = 4000
MAX_WINDOW_TURNS = 200
FILLING_RECHECK = timedelta(seconds=1)


@dataclass(frozen=True, slots=True)
class _Stretch:
    """The turns of one window, and those just before them."""

    earlier: list[Turn]
    turns: list[Turn]
    through: int
    more: bool


class ExtractionWorker:
    def __init__(self, pool: Pool, recall: Recall, extractor: Extractor) -> None:
        self._pool = pool
        self._recall = recall
        self._extractor = extractor

    async def step(self, job: Job) -> Outcome:
        thread = await Thread.load(self._pool, job.subject)
        if thread is None:
            return Done()
        # Never ahead of the excerpts, which the notes replace.
        through = await cursor_of(self._pool, WorkKind.VERBATIM, thread.key)
        stretch = await self._stretch(job, thread, after=job.cursor, through=through)
        if stretch and not stretch.more and await self._awaits_excerpts(thread, through):
            return More(FILLING_RECHECK)
        if not (stretch := stretch or await self._again(job, thread)):
            return Done()
        thread.note_inputs([*stretch.earlier, *stretch.turns])
        extractions = await self._extract(job, thread, stretch)
        async with transaction(self._pool) as tx:
            await _store(tx, thread, stretch, extractions)
            more = stretch.more or await SQL.has_rereads.value(tx, session=thread.key)
            if not more:
                drained = Event(type="queue.empty", workspace_id=thread.workspace.name)
                drained.session_id = thread.name
                drained.ids.append(job.kind)
                await emit(tx, job.workspace, [drained])
            await job.advance(tx, max(job.cursor, stretch.through))
        return more_if(more)

    async def _again(self, job: Job, thread: Thread) -> _Stretch | None:
        """The first run of messages whose notes lost something that they drew on."""
        first, last = await SQL.next_rereads.one(
            self._pool, session=thread.key, cursor=job.cursor, turns=MAX_WINDOW_TURNS
        )
        if first is None:
            return None
        found = await self._stretch(job, thread, after=first - 1, through=last)
        return found or _Stretch([], [], last, more=False)

    async def _stretch(
        self, job: Job, thread: Thread, *, after: int, through: int
    ) -> _Stretch | None:
        loaded = await thread.turns(
            self._pool, after=after - LEAD_TURNS, through=through, limit=MAX_WINDOW_TURNS
        )
        earlier = [turn for turn in loaded if turn.position <= after]
        if not (backlog := loaded[len(earlier) :]):
            return None
        turns = filtered_turns(
            job.item_filter, job.limit_batch(next_turns(backlog, MAX_WINDOW_TOKENS))
        )
        earlier = filtered_turns(job.item_filter, earlier)
        return _Stretch(earlier, turns, turns[-1].position, turns[-1].position < through)

    async def _awaits_excerpts(self, thread: Thread, read: int) -> bool:
        """Messages that are already stored belong in this window, not in a call of their own."""
        last = thread.last_position
        return read < last and bool(
            await thread.turns(self._pool, after=read, through=last, limit=1)
        )

    async def _extract(self, job: Job, thread: Thread, stretch: _Stretch) -> list[Extraction]:
        ignored = tuple(thread.configuration().ignore_patterns)
        window = await asyncio.to_thread(window_of, stretch.turns, stretch.earlier, ignored)
        if not window.citable:
            return []
        remembered = await self._recall.notes_for(thread.inputs, window)
        remembered = [
            replace(note, belief=belief)
            for note in remembered
            for belief in filtered_beliefs(job.item_filter, [note.belief])
        ]
        configuration = thread.configuration(window.citable[0].turn)
        with (
            shared_among(_tokens_by_author(stretch.turns)),
            guard_requests(thread.inputs.confirm, self._pool),
        ):
            return await self._extractor.extract(window, remembered, configuration)


async def _store(
    tx: Connection, thread: Thread, stretch: _Stretch, extractions: list[Extraction]
) -> None:
    await lock_memory(tx, thread.inputs, (turn.author for turn in stretch.turns))
    workspace, messages = thread.workspace, [turn.key for turn in stretch.turns]
    await SQL.drop_rereads.run(tx, session=thread.key, messages=messages, through=stretch.through)
    for extraction in extractions:
        await store_extraction(tx, workspace, thread.key, extraction)
    await request_reconciling(tx, workspace, await SQL.uncovered.column(tx, messages=messages))


def _tokens_by_author(turns: list[Turn]) -> Counter[int]:
    tokens: Counter[int] = Counter()
    for turn in turns:
        tokens[turn.author] += max(turn.token_count, 1)
    return tokens
