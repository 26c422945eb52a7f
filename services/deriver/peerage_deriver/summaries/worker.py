"""Rolls a session's summaries forward."""

from dataclasses import replace

from peerage.v1.events_pb2 import Event
from peerage_deriver.queue.screen import filtered_turns
from peerage_deriver.sessions.threads import Thread
from peerage_deriver.summaries.material import Digest, Material
from peerage_deriver.summaries.store import store
from peerage_deriver.summaries.writer import written
from peerage_models.chat.model import ChatModel, InputRefused, PromptTooLong, UnreadableReply
from peerage_models.request_guard import guard_requests
from peerage_queue.job import Job
from peerage_queue.kinds import WorkKind
from peerage_queue.outcomes import Done, More, Outcome
from peerage_queue.store import cursor_of
from peerage_runtime.models.budget import abandon_last_call
from peerage_store.database import transaction
from peerage_store.ledgers.events import emit
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "summaries")

SHORTS_PER_LONG = 6
# After this many failures in a row, a rejected summary gives way to extracts.
PATIENCE = 3


class Summarizer:
    def __init__(self, pool: Pool, model: ChatModel | None) -> None:
        self._pool = pool
        self._model = model

    async def step(self, job: Job) -> Outcome:
        thread = await Thread.load(self._pool, job.subject)
        if thread is None or not thread.configuration().summary.enabled:
            return Done()
        if thread.workspace.erasing and await SQL.awaits_purge.value(
            self._pool, session=thread.key
        ):
            return Done()  # The purge drops the summaries that are tainted, then asks again.
        material = await self._next(thread)
        if material is None:
            if not await self._long_is_coming(thread):
                await self._announce_drained(job, thread)
            return Done()
        material = replace(
            material, turns=filtered_turns(job.item_filter, job.limit_batch(material.turns))
        )
        digest = await self._write(thread, material, 0 if job.is_trial else job.attempts)
        async with transaction(self._pool) as tx:
            await store(tx, thread, digest)
            await job.advance(tx, digest.last_position)
        return More()

    async def _next(self, thread: Thread) -> Material | None:
        """A long summary waits for the short ones that would supersede it at once."""
        long = await self._next_long(thread)
        if long and len(long.shorts) == SHORTS_PER_LONG:
            return long
        short = await self._next_short(thread)
        return short or (None if long and await self._long_is_coming(thread) else long)

    async def _long_is_coming(self, thread: Thread) -> bool:
        """Whether messages that await their first reading will call for another long summary."""
        step = thread.configuration().summary.messages_per_long_summary
        read = await cursor_of(self._pool, WorkKind.VERBATIM, thread.key)
        after, through = (read // step + 1) * step - 1, thread.last_position
        return bool(await thread.turns(self._pool, after=after, through=through, limit=1))

    async def _next_short(self, thread: Thread) -> Material | None:
        settings = thread.configuration().summary
        read = await cursor_of(self._pool, WorkKind.VERBATIM, thread.key)
        steps = settings.messages_per_short_summary, settings.messages_per_long_summary
        through = max(read // step * step for step in steps)
        previous = await self._latest(thread, long=False)
        material = await Material.after(
            self._pool, thread, previous, through, structured=settings.structured
        )
        behind = thread.last_position - settings.messages_per_long_summary
        return material and material.skimming(through=behind)

    async def _next_long(self, thread: Thread) -> Material | None:
        settings = thread.configuration().summary
        previous = await self._latest(thread, long=True)
        after, step = previous.last_position, settings.messages_per_long_summary
        rows = await SQL.shorts_after.rows(
            self._pool, session=thread.key, after=after, limit=SHORTS_PER_LONG
        )
        shorts = [Digest.read(thread, row) for row in rows]
        due = shorts and shorts[-1].last_position // step > after // step
        # A backlog of shorts is folded a few at a time, but only once a long one is due.
        behind = len(shorts) == SHORTS_PER_LONG and thread.last_position // step > after // step
        return Material(previous, settings.structured, shorts=shorts) if due or behind else None

    async def _latest(self, thread: Thread, *, long: bool) -> Digest:
        return Digest.read(thread, await SQL.latest.row(self._pool, session=thread.key, long=long))

    async def _write(self, thread: Thread, material: Material, failures: int) -> Digest:
        if self._model:
            try:
                with guard_requests(thread.inputs.confirm, self._pool):
                    return await written(self._model, thread.configuration(), material)
            except (UnreadableReply, PromptTooLong, InputRefused):
                abandon_last_call()
                if failures < PATIENCE:
                    raise
        return await material.extracted()

    async def _announce_drained(self, job: Job, thread: Thread) -> None:
        drained = Event(type="queue.empty", workspace_id=thread.workspace.name, ids=[job.kind])
        drained.session_id = thread.name
        async with transaction(self._pool) as tx:
            await thread.inputs.lock(tx)
            await emit(tx, job.workspace, [drained])
            await job.advance(tx, job.cursor)
