"""The slow speed: a model reads a session, one window at a time."""

from collections import Counter
from datetime import timedelta

from peerage.v1.events_pb2 import Event
from peerage_deriver.extraction.extractor import Extraction, Extractor
from peerage_deriver.extraction.window import next_turns, window_of
from peerage_deriver.memory.writer import lock_memory, remember, request_reconciling
from peerage_deriver.sessions.threads import Thread
from peerage_domain.memory import Turn
from peerage_domain.work import Waiting, WorkKind
from peerage_models.chat import ChatModel
from peerage_runtime.billing import shared_among
from peerage_runtime.workers import SetAside
from peerage_store.database import transaction
from peerage_store.events import emit
from peerage_store.statements import Pool, Statements
from peerage_store.work import Job, cursor_of

SQL = Statements("peerage_deriver", "extraction")

# A window is due at 1,000 tokens, and grows to this under backlog.
MAX_WINDOW_TOKENS = 2500
MAX_WINDOW_TURNS = 150
FILLING_RECHECK = timedelta(seconds=1)


class Distiller:
    def __init__(self, pool: Pool, model: ChatModel | None) -> None:
        self._pool = pool
        self._extractor = Extractor(model) if model else None

    async def step(self, job: Job) -> bool:
        if self._extractor is None:
            raise SetAside(Waiting.MODEL)
        thread = await Thread.load(self._pool, job.subject)
        if thread is None:
            return False
        # Never ahead of the first reading, whose conclusions these replace.
        through = await cursor_of(self._pool, WorkKind.VERBATIM, thread.key)
        turns = await thread.turns(
            self._pool, after=job.cursor - 1, through=through, limit=MAX_WINDOW_TURNS
        )
        before = turns.pop(0) if turns and turns[0].position == job.cursor else None
        if not turns:
            return False
        turns = next_turns(turns, MAX_WINDOW_TOKENS)
        more = turns[-1].position < through
        if not more and await self._awaits_first_reading(thread, through):
            raise SetAside(None, FILLING_RECHECK)
        window = window_of(turns, before, tuple(thread.configuration().ignore_patterns))
        with shared_among(_tokens_by_author(turns)):
            extraction = await self._extractor.extract(window, thread.configuration(turns[0]))
        await self._store(job, thread, extraction, turns, more=more)
        return more

    async def _awaits_first_reading(self, thread: Thread, read: int) -> bool:
        """Messages that are already stored belong in this window, not in a call of their own."""
        last = thread.last_position
        return read < last and bool(
            await thread.turns(self._pool, after=read, through=last, limit=1)
        )

    async def _store(
        self, job: Job, thread: Thread, extraction: Extraction, turns: list[Turn], *, more: bool
    ) -> None:
        workspace, findings = thread.workspace, extraction.findings
        async with transaction(self._pool) as tx:
            await lock_memory(tx, workspace, (turn.author for turn in turns))
            await remember(tx, workspace, findings)
            uncovered = await SQL.uncovered.column(tx, messages=[turn.key for turn in turns])
            await request_reconciling(tx, workspace, uncovered)
            if extraction.ungrounded:
                await SQL.count_ungrounded.run(
                    tx, workspace=workspace.key, count=extraction.ungrounded
                )
            if not more:
                drained = Event(type="queue.empty", workspace_id=workspace.name, ids=[job.kind])
                drained.session_id = thread.name
                await emit(tx, workspace.key, [drained])
            await job.advance(tx, turns[-1].position)


def _tokens_by_author(turns: list[Turn]) -> Counter[int]:
    tokens: Counter[int] = Counter()
    for turn in turns:
        tokens[turn.author] += max(turn.token_count, 1)
    return tokens
