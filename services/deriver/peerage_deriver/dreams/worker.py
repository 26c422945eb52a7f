"""Decides when a peer's memory is due for a dream, and makes one model call in each step."""

from dataclasses import dataclass, replace
from datetime import timedelta

from peerage_deriver.cards.slots import SlotFiller, card_inputs, store_slots
from peerage_deriver.dreams.dreamer import Dreamer, store_dream
from peerage_deriver.dreams.topics import PAGE, PAGE_ON_REQUEST, TopicFinder
from peerage_deriver.memory.beliefs import ObservedPeer
from peerage_deriver.memory.similarity import SimilaritySearch
from peerage_deriver.memory.writer import lock_memory
from peerage_deriver.queue.item_filter import filtered_beliefs, without_set_aside
from peerage_deriver.reply_limit import ReplyLimiter
from peerage_models.request_guard import guard_requests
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
        self, pool: Pool, similarity: SimilaritySearch, model: ReplyLimiter, schedule: DreamSchedule
    ) -> None:
        self._pool = pool
        self._topics = TopicFinder(pool, similarity)
        self._dreamer = Dreamer(model)
        self._slots = SlotFiller(pool, similarity, model)
        self._schedule = schedule

    async def step(self, job: Job) -> Outcome:
        observed = await ObservedPeer.load(self._pool, job.subject)
        due = await self._due(observed) if observed else []
        if isinstance(due, Parked):
            return due
        if observed is None or not due:
            return Done()
        hashes = {
            row["observer_id"]: row
            for row in await SQL.belief_hashes.rows(self._pool, listing=observed.view().listing())
        }
        group = _first_group(due, hashes)
        observed.inputs.peers.update(row["observer_id"] for row in group)
        if _wants_inferences(group[0]):
            await self._infer(job, observed, group)
        else:
            await self._refresh_card(job, observed, group, hashes.get(group[0]["observer_id"]))
        return More()

    async def _due(self, observed: ObservedPeer) -> list[Row] | Parked:
        """The observers who are due, or Parked if there is something new but it is too early."""
        waiting = await SQL.waiting_observers.rows(self._pool, fresh=_fresh(observed))
        if not waiting or waiting[0]["asked"]:
            return [row for row in waiting if row["asked"] or self._is_due(row)]
        if not (due := [row for row in waiting if self._is_due(row)]):
            longest: timedelta = max(row["idle"] for row in waiting)
            return Parked(Waiting.SCHEDULE, self._schedule.idle - longest)
        # The dream waits for a backlog, so that one dream also covers what is about to be learned.
        if await observed.extraction_is_running(self._pool) or await SQL.unreconciled.value(
            self._pool, observed=observed.key
        ):
            return Parked(Waiting.SCHEDULE, BUSY_RECHECK)
        return due

    def _is_due(self, observer: Row) -> bool:
        return bool(observer["fresh"] >= self._schedule.after_conclusions or self._idle(observer))

    def _idle(self, observer: Row) -> bool:
        return bool(observer["fresh"] and observer["idle"] >= self._schedule.idle)

    async def _infer(self, job: Job, observed: ObservedPeer, group: list[Row]) -> None:
        first, observers = group[0], [row["observer_id"] for row in group]
        limit = PAGE_ON_REQUEST if first["asked"] else PAGE
        page = await SQL.page.rows(
            self._pool, fresh=_fresh(observed), observer=observers[0], limit=limit
        )
        unhurried = first["asked"] is not None or self._idle(first)
        new = without_set_aside(job.item_filter, page)
        topics = await self._topics.find(
            observed, observers[0], new, session=first["session_id"], unhurried=unhurried
        )
        topics = replace(
            topics, beliefs=filtered_beliefs(job.item_filter, job.limit_batch(topics.beliefs))
        )
        with guard_requests(observed.inputs.confirm, self._pool):
            dream = await self._dreamer.dream(observed, topics)
        # A card's lines are read from beliefs, so only its slots need a model.
        card = "card" if observed.workspace.configuration.peer_card.slots else None
        async with transaction(self._pool) as tx:
            await lock_memory(tx, observed.inputs, [observed.key])
            await store_dream(tx, observed, dream, observers)
            await SQL.mark_dreamed.run(
                tx,
                observed=observed.key,
                observers=observers,
                conclusions=[row["conclusion_id"] for row in page],
            )
            unfinished = first["asked"] == "full" and first["fresh"] > len(page)
            await _update_requests(tx, observed, group, "full" if unfinished else card)
            await job.advance(tx, job.cursor + 1)

    async def _refresh_card(
        self, job: Job, observed: ObservedPeer, group: list[Row], belief_hash: Row | None
    ) -> None:
        observers = [row["observer_id"] for row in group]
        inputs = card_inputs(observed, belief_hash["explicit"] if belief_hash else None)
        changed = inputs is not None and inputs != group[0]["card_inputs"]
        entries = (
            await self._slots.fill(observed, observers[0], job.item_filter) if changed else None
        )
        async with transaction(self._pool) as tx:
            await lock_memory(tx, observed.inputs, [observed.key])
            if entries is not None:
                await store_slots(tx, observed, entries, observers)
            await _update_requests(tx, observed, group, None, inputs)
            await job.advance(tx, job.cursor + 1)


def _fresh(observed: ObservedPeer) -> Clause:
    enabled = observed.workspace.configuration.dream.enabled
    return SQL.fresh.clause(listing=observed.view().listing(), enabled=enabled)


def _wants_inferences(observer: Row) -> bool:
    return bool(observer["fresh"] and observer["asked"] != "card")


def _first_group(due: list[Row], hashes: dict[int, Row]) -> list[Row]:
    """The first observer that is due, and the others whose dream would be identical."""

    def dream_inputs(observer: Row) -> tuple[object, ...]:
        belief_hash = hashes.get(observer["observer_id"])
        held = belief_hash["whole"] if belief_hash else None
        if _wants_inferences(observer):
            return held, observer["fresh"], observer["asked"], observer["session_id"]
        return held, observer["card_inputs"]

    return [observer for observer in due if dream_inputs(observer) == dream_inputs(due[0])]


async def _update_requests(
    tx: Connection,
    observed: ObservedPeer,
    group: list[Row],
    asked: str | None,
    inputs: bytes | None = None,
) -> None:
    await SQL.update_requests.run(
        tx,
        observed=observed.key,
        observers=[row["observer_id"] for row in group],
        revisions=[row["asked_revision"] for row in group],
        asked=asked,
        card_inputs=inputs,
    )
