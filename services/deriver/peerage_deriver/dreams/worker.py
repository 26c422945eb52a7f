"""Decides whose memory of a peer is due for a dream, and takes it one model call further."""

from dataclasses import dataclass, replace
from datetime import timedelta

from peerage_deriver.cards.slots import SlotFiller, card_inputs, store_slots
from peerage_deriver.dreams.dreamer import Dreamer, store_dream
from peerage_deriver.dreams.topics import PAGE, PAGE_ON_REQUEST, TopicFinder
from peerage_deriver.memory.beliefs import Observed
from peerage_deriver.memory.similarity import Similarity
from peerage_deriver.memory.writer import lock_memory
from peerage_deriver.queue.screen import filtered_beliefs
from peerage_deriver.reply_limit import FittedModel
from peerage_models.request_guard import guard_requests
from peerage_queue.item_filter import Item
from peerage_queue.job import Job
from peerage_queue.kinds import Waiting
from peerage_queue.outcomes import Done, More, Outcome, Parked
from peerage_store.database import transaction
from peerage_store.statements import Clause, Connection, Pool, Row, Statements

SQL = Statements(__package__, "dreams")

BUSY_RECHECK = timedelta(seconds=30)


@dataclass(frozen=True, slots=True)
class DreamSchedule:
    after_conclusions: int
    idle: timedelta


class DreamWorker:
    def __init__(
        self, pool: Pool, similarity: Similarity, model: FittedModel, schedule: DreamSchedule
    ) -> None:
        self._pool = pool
        self._topics = TopicFinder(pool, similarity)
        self._dreamer = Dreamer(model)
        self._slots = SlotFiller(pool, similarity, model)
        self._schedule = schedule

    async def step(self, job: Job) -> Outcome:
        observed = await Observed.load(self._pool, job.subject)
        due = await self._due(observed) if observed else []
        if isinstance(due, Parked):
            return due
        if observed is None or not due:
            return Done()
        digests = {
            row["observer_id"]: row
            for row in await SQL.digests.rows(self._pool, listing=observed.view().listing())
        }
        twins = _twins(due, digests)
        observed.inputs.peers.update(row["observer_id"] for row in twins)
        if _wants_inferences(twins[0]):
            await self._infer(job, observed, twins)
        else:
            await self._refresh_card(job, observed, twins, digests.get(twins[0]["observer_id"]))
        return More()

    async def _due(self, observed: Observed) -> list[Row] | Parked:
        """Parked when there is something to dream about, but not yet."""
        waiting = await SQL.dreamers.rows(self._pool, fresh=_fresh(observed))
        if not waiting or waiting[0]["asked"]:
            return [row for row in waiting if row["asked"] or self._ripe(row)]
        if not (ripe := [row for row in waiting if self._ripe(row)]):
            longest: timedelta = max(row["idle"] for row in waiting)
            return Parked(Waiting.SCHEDULE, self._schedule.idle - longest)
        # Under backlog, dreams coalesce: what is about to be learned belongs in this one.
        if await observed.is_being_read(self._pool) or await SQL.unreconciled.value(
            self._pool, observed=observed.key
        ):
            return Parked(Waiting.SCHEDULE, BUSY_RECHECK)
        return ripe

    def _ripe(self, dreamer: Row) -> bool:
        return bool(dreamer["fresh"] >= self._schedule.after_conclusions or self._idle(dreamer))

    def _idle(self, dreamer: Row) -> bool:
        return bool(dreamer["fresh"] and dreamer["idle"] >= self._schedule.idle)

    async def _infer(self, job: Job, observed: Observed, twins: list[Row]) -> None:
        first, observers = twins[0], [row["observer_id"] for row in twins]
        limit = PAGE_ON_REQUEST if first["asked"] else PAGE
        page = await SQL.page.rows(
            self._pool, fresh=_fresh(observed), observer=observers[0], limit=limit
        )
        unhurried = first["asked"] is not None or self._idle(first)
        new = [
            row
            for row in page
            if Item.conclusion(row["conclusion_id"]) not in job.item_filter.set_aside
        ]
        topics = await self._topics.find(
            observed, observers[0], new, session=first["session_id"], unhurried=unhurried
        )
        topics = replace(
            topics, beliefs=filtered_beliefs(job.item_filter, job.limit_batch(topics.beliefs))
        )
        with guard_requests(observed.inputs.confirm, self._pool):
            dream = await self._dreamer.dream(observed, topics)
        # A card's lines keep up by themselves; only its slots need a model.
        card = "card" if observed.workspace.configuration.peer_card.slots else None
        async with transaction(self._pool) as tx:
            await lock_memory(tx, observed.inputs, [observed.key])
            await store_dream(tx, observed, dream, observers)
            await SQL.read_through.run(
                tx,
                observed=observed.key,
                observers=observers,
                conclusions=[row["conclusion_id"] for row in page],
            )
            unfinished = first["asked"] == "full" and first["fresh"] > len(page)
            await _move_on(tx, observed, twins, "full" if unfinished else card)
            await job.advance(tx, job.cursor + 1)

    async def _refresh_card(
        self, job: Job, observed: Observed, twins: list[Row], digest: Row | None
    ) -> None:
        observers = [row["observer_id"] for row in twins]
        inputs = card_inputs(observed, digest["explicit"] if digest else None)
        changed = inputs is not None and inputs != twins[0]["card_inputs"]
        entries = (
            await self._slots.fill(observed, observers[0], job.item_filter) if changed else None
        )
        async with transaction(self._pool) as tx:
            await lock_memory(tx, observed.inputs, [observed.key])
            if entries is not None:
                await store_slots(tx, observed, entries, observers)
            await _move_on(tx, observed, twins, None, inputs)
            await job.advance(tx, job.cursor + 1)


def _fresh(observed: Observed) -> Clause:
    enabled = observed.workspace.configuration.dream.enabled
    return SQL.fresh.clause(listing=observed.view().listing(), enabled=enabled)


def _wants_inferences(dreamer: Row) -> bool:
    return bool(dreamer["fresh"] and dreamer["asked"] != "card")


def _twins(due: list[Row], digests: dict[int, Row]) -> list[Row]:
    """The first observer that is due, and the others whose dream would be the very same."""

    def dream_of(dreamer: Row) -> tuple[object, ...]:
        digest = digests.get(dreamer["observer_id"])
        held = digest["whole"] if digest else None
        if _wants_inferences(dreamer):
            return held, dreamer["fresh"], dreamer["asked"], dreamer["session_id"]
        return held, dreamer["card_inputs"]

    return [dreamer for dreamer in due if dream_of(dreamer) == dream_of(due[0])]


async def _move_on(
    tx: Connection,
    observed: Observed,
    twins: list[Row],
    asked: str | None,
    inputs: bytes | None = None,
) -> None:
    await SQL.move_on.run(
        tx,
        observed=observed.key,
        observers=[row["observer_id"] for row in twins],
        revisions=[row["asked_revision"] for row in twins],
        asked=asked,
        card_inputs=inputs,
    )
