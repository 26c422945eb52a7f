"""Updates a session's short and long summaries as messages arrive."""

from dataclasses import replace

from peerage_deriver.queue.item_filter import filtered_turns
from peerage_deriver.sessions.snapshot import SessionSnapshot
from peerage_deriver.summaries.material import SummaryMaterial
from peerage_deriver.summaries.model_summary import summarize_with_model
from peerage_deriver.summaries.store import Summary, store_summary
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
# After this many failures in a row, an extractive summary is used in place of the model's.
FAILURES_BEFORE_EXTRACTIVE = 3


class SummaryWorker:
    def __init__(self, pool: Pool, model: ChatModel | None) -> None:
        self._pool = pool
        self._model = model

    async def step(self, job: Job) -> Outcome:
        session = await SessionSnapshot.load(self._pool, job.subject)
        if session is None or not session.configuration().summary.enabled:
            return Done()
        if session.workspace.erasing and await SQL.awaits_purge.value(
            self._pool, session=session.key
        ):
            return Done()  # The purge deletes the affected summaries, then requests this again.
        material = await self._next(session)
        if material is None:
            if not await self._long_is_coming(session):
                await self._announce_drained(job, session)
            return Done()
        material = replace(
            material, turns=filtered_turns(job.item_filter, job.limit_batch(material.turns))
        )
        summary = await self._write(session, material, 0 if job.is_trial else job.attempts)
        async with transaction(self._pool) as tx:
            await store_summary(tx, session, summary)
            await job.advance(tx, summary.last_position)
        return More()

    async def _next(self, session: SessionSnapshot) -> SummaryMaterial | None:
        """Due short summaries go first, or a long one would be out of date at once."""
        long = await self._next_long(session)
        if long and len(long.shorts) == SHORTS_PER_LONG:
            return long
        short = await self._next_short(session)
        return short or (None if long and await self._long_is_coming(session) else long)

    async def _long_is_coming(self, session: SessionSnapshot) -> bool:
        """Whether messages that still await their excerpts will make another long summary due."""
        step = session.configuration().summary.messages_per_long_summary
        read = await cursor_of(self._pool, WorkKind.VERBATIM, session.key)
        after, through = (read // step + 1) * step - 1, session.last_position
        return bool(await session.turns(self._pool, after=after, through=through, limit=1))

    async def _next_short(self, session: SessionSnapshot) -> SummaryMaterial | None:
        settings = session.configuration().summary
        read = await cursor_of(self._pool, WorkKind.VERBATIM, session.key)
        steps = settings.messages_per_short_summary, settings.messages_per_long_summary
        through = max(read // step * step for step in steps)
        previous = await self._latest(session, long=False)
        material = await SummaryMaterial.after(
            self._pool, session, previous, through, structured=settings.structured
        )
        behind = session.last_position - settings.messages_per_long_summary
        return material and material.skimming(through=behind)

    async def _next_long(self, session: SessionSnapshot) -> SummaryMaterial | None:
        settings = session.configuration().summary
        previous = await self._latest(session, long=True)
        after, step = previous.last_position, settings.messages_per_long_summary
        rows = await SQL.shorts_after.rows(
            self._pool, session=session.key, after=after, limit=SHORTS_PER_LONG
        )
        shorts = [Summary.read(session, row) for row in rows]
        due = shorts and shorts[-1].last_position // step > after // step
        # A backlog of shorts is folded a few at a time, but only once a long one is due.
        behind = len(shorts) == SHORTS_PER_LONG and session.last_position // step > after // step
        return (
            SummaryMaterial(previous, settings.structured, shorts=shorts) if due or behind else None
        )

    async def _latest(self, session: SessionSnapshot, *, long: bool) -> Summary:
        return Summary.read(
            session, await SQL.latest.row(self._pool, session=session.key, long=long)
        )

    async def _write(
        self, session: SessionSnapshot, material: SummaryMaterial, failures: int
    ) -> Summary:
        if self._model:
            try:
                with guard_requests(session.inputs.confirm, self._pool):
                    return await summarize_with_model(
                        self._model, session.configuration(), material
                    )
            except (UnreadableReply, PromptTooLong, InputRefused):
                abandon_last_call()
                if failures < FAILURES_BEFORE_EXTRACTIVE:
                    raise
        return await material.extractive_summary()

    async def _announce_drained(self, job: Job, session: SessionSnapshot) -> None:
        async with transaction(self._pool) as tx:
            await session.inputs.lock(tx)
            await emit(tx, job.workspace, [session.event("queue.empty", [job.kind])])
            await job.advance(tx, job.cursor)
