"""Stores the excerpts of a session's new messages, then schedules extraction and summaries."""

from datetime import timedelta
from functools import partial

from peerage.v1.events_pb2 import Event
from peerage_deriver.excerpts.selection import excerpt_drafts
from peerage_deriver.extraction.window import DUE_TOKENS, TOOL_TOKENS, leading_turns
from peerage_deriver.memory.drafts import ConclusionDraft
from peerage_deriver.memory.writer import lock_memory, remember
from peerage_deriver.queue.item_filter import filtered_turns
from peerage_deriver.repeats.variants import link_variants
from peerage_deriver.sessions.memory_files import claim_entries
from peerage_deriver.sessions.snapshot import SessionSnapshot
from peerage_deriver.sessions.turns import MessageKind, Turn
from peerage_domain.text.markers import is_memory_file
from peerage_queue.job import Job
from peerage_queue.kinds import Waiting, WorkKind
from peerage_queue.outcomes import Done, Outcome, more_if
from peerage_queue.store import cursor_of, request_work
from peerage_runtime.offload import in_own_thread, offload_slow, out_of_turn
from peerage_store.database import transaction
from peerage_store.ledgers.events import emit
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "worker")

TURNS_PER_STEP = 200
TOKENS_PER_STEP = 20_000


class ExcerptWorker:
    def __init__(self, pool: Pool, quiet: timedelta, *, has_model: bool) -> None:
        self._pool = pool
        self._quiet = quiet
        self._has_model = has_model

    async def step(self, job: Job) -> Outcome:
        session = await SessionSnapshot.load(self._pool, job.subject)
        if session is None:
            return Done()
        # The last turn of the step before is read too, for the question that it may have asked.
        recent = await session.turns(
            self._pool, after=job.cursor - 1, through=session.last_position, limit=TURNS_PER_STEP
        )
        backlog = [turn for turn in recent if turn.position > job.cursor]
        if not backlog:
            return Done()
        await job.link_later_traces(self._pool)
        turns = filtered_turns(
            job.item_filter, job.limit_batch(leading_turns(backlog, TOKENS_PER_STEP))
        )
        lead = filtered_turns(job.item_filter, recent[: len(recent) - len(backlog)])
        ignored = session.ignore_patterns
        said = [turn for turn in turns if turn.kind is MessageKind.TEXT]
        files = [turn for turn in said if is_memory_file(turn.content)]
        talk = [turn for turn in said if not is_memory_file(turn.content)]
        before = {turn.position + 1: turn for turn in (*lead, *turns)}
        found = (f for t in talk for f in excerpt_drafts(t, ignored, before.get(t.position)))
        chars = sum(len(turn.content) for turn in (*lead, *turns))
        # A workspace's own pattern can be slow on a short text too.
        run = in_own_thread if ignored else partial(offload_slow, chars)
        drafts: list[ConclusionDraft] = await run(list, found)
        observed = [draft.observed for draft in drafts] + [turn.author for turn in files]
        session.record_inputs([turn for turn in recent if turn.position <= turns[-1].position])
        async with transaction(self._pool) as tx:
            await lock_memory(tx, session.inputs, observed)
            for file in files:
                with out_of_turn():
                    unread = await claim_entries(tx, session.workspace, file)
                    drafts += await in_own_thread(excerpt_drafts, unread, ignored)
            stored = await remember(tx, session.workspace, drafts)
            await link_variants(tx, [conclusion for _, conclusion in stored])
            # Messages that extraction has already read were announced when their excerpts were
            # first made.
            read = await cursor_of(tx, WorkKind.DISTILL, session.key)
            if fresh := [turn for turn in turns if turn.position > read]:
                await emit(tx, job.workspace, self._events(job, session, fresh))
            if any(turn.audience for turn in turns):
                await self._schedule_extraction(tx, session)
            await _schedule_summary(tx, session, job.cursor, turns[-1].position)
            await job.advance(tx, turns[-1].position)
        return more_if(turns[-1].position < session.last_position)

    def _events(self, job: Job, session: SessionSnapshot, turns: list[Turn]) -> list[Event]:
        added = session.event("messages.added", [turn.public_id for turn in turns])
        # With no model there is no extraction, so the session's learning ends here.
        drained = not self._has_model and turns[-1].position >= session.last_position
        return [added, session.event("queue.empty", [job.kind])] if drained else [added]

    async def _schedule_extraction(self, tx: Connection, session: SessionSnapshot) -> None:
        if not self._has_model:
            await request_work(tx, [WorkKind.DISTILL], session.subject, waiting=Waiting.MODEL)
            return
        unread = await SQL.unextracted_tokens.value(tx, session=session.key, tool=TOOL_TOKENS)
        delay = timedelta(0) if unread >= DUE_TOKENS else self._quiet
        await request_work(tx, [WorkKind.DISTILL], session.subject, delay=delay, postpone=True)


async def _schedule_summary(
    tx: Connection, session: SessionSnapshot, before: int, now: int
) -> None:
    settings = session.configuration().summary
    steps = settings.messages_per_short_summary, settings.messages_per_long_summary
    if settings.enabled and any(now // step > before // step for step in steps):
        await request_work(tx, [WorkKind.SUMMARIZE], session.subject)
