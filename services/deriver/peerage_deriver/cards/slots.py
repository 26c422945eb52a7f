"""Has a model fill a card's typed slots from the peer's notes."""

import hashlib
import json
from typing import Any, NamedTuple

from peerage.v1.configuration_pb2 import CardSlot
from peerage.v1.events_pb2 import Event
from peerage_deriver.cards.values import SlotValue, slot_value
from peerage_deriver.dreams.servicer import dreams_are_on, request_dream
from peerage_deriver.dreams.topics import held_by
from peerage_deriver.extraction.numbers import numbers_are_found
from peerage_deriver.extraction.prompt import slot_attributes
from peerage_deriver.memory.beliefs import Belief, ObservedPeer
from peerage_deriver.memory.drafts import ConclusionDraft
from peerage_deriver.memory.similarity import SimilaritySearch
from peerage_deriver.queue.item_filter import filtered_beliefs
from peerage_deriver.reply_limit import ReplyLimiter
from peerage_deriver.reply_schemas import (
    NUMBER,
    SPARE_TOKENS,
    TEXT,
    array_schema,
    enum_schema,
    fields_of,
    list_under,
    numbers_of,
    object_schema,
)
from peerage_deriver.system_prompt import system_prompt
from peerage_domain.memory import Importance
from peerage_domain.text.words import content_words, one_line
from peerage_models.chat.model import Json, Prompt, PromptTooLong
from peerage_models.request_guard import guard_requests
from peerage_queue.item_filter import ItemFilter
from peerage_store.ledgers.events import emit
from peerage_store.reads.cards import MAX_LINES
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "slots")

# A note and its excerpt count as two of these.
NEAREST_PER_SLOT = 8
NEWEST = 15
MAX_ENTRIES_PER_SLOT = 8
OUTPUT_TOKENS = SPARE_TOKENS + 1000


class SlotEntry(NamedTuple):
    slot: CardSlot
    value: SlotValue
    source: Belief


def card_inputs(observed: ObservedPeer, held: bytes | None) -> bytes | None:
    """A hash of all that the slots are filled from, or None if there are no slots to fill."""
    card = observed.workspace.configuration.peer_card
    if held is None or not (card.create and card.slots):
        return None
    return hashlib.sha256(held + card.SerializeToString(deterministic=True)).digest()


async def request_slots(tx: Connection, workspace: Workspace, notes: list[ConclusionDraft]) -> None:
    """Has the slots filled at once, and not at the next dream, if a note is on a slot's topic."""
    topics = (
        slot_attributes(workspace.configuration) if dreams_are_on(workspace.configuration) else ()
    )
    wanted = (note for note in notes if note.statement.attribute in topics)
    for observed, observer in sorted({(n.observed, o) for n in wanted for o in n.audience}):
        await request_dream(tx, workspace, observer, observed, "card")


class SlotFiller:
    def __init__(self, pool: Pool, similarity: SimilaritySearch, model: ReplyLimiter) -> None:
        self._pool = pool
        self._similarity = similarity
        self._model = model

    async def fill(
        self, observed: ObservedPeer, observer: int, item_filter: ItemFilter
    ) -> list[SlotEntry]:
        slots = observed.workspace.configuration.peer_card.slots
        alike = await self._similarity.neighbours(
            self._pool, observed, [f"{slot.name} {slot.description}" for slot in slots]
        )
        topics = slot_attributes(observed.workspace.configuration)
        wanted = await observed.with_attributes(self._pool, topics, 2 * MAX_ENTRIES_PER_SLOT)
        wanted += [key for found in alike for key in list(found)[:NEAREST_PER_SLOT]]
        view = observed.view(observer)
        card = await view.most_important(self._pool, Importance.PROFILE, MAX_LINES)
        wanted += [row["conclusion_id"] for row in (*card, *await view.newest(self._pool, NEWEST))]
        held = await held_by(self._pool, observed, observer, wanted)
        shown = [belief for belief in held if not (belief.inferred or belief.from_document)]
        shown = filtered_beliefs(item_filter, shown)
        await observed.record_inputs(self._pool, shown)
        while shown:
            try:
                return await self._ask(observed, sorted(shown, key=lambda belief: belief.order))
            except PromptTooLong:
                if not (shown := shown[: len(shown) // 2]):
                    raise
        return []

    async def _ask(self, observed: ObservedPeer, shown: list[Belief]) -> list[SlotEntry]:
        configuration = observed.workspace.configuration
        slots = {slot.name: slot for slot in configuration.peer_card.slots}
        system = system_prompt("card", configuration, "peer_card")
        notes = (f"[{n}] {_dated(belief)}" for n, belief in enumerate(shown, start=1))
        user = "\n".join([f"Peer: {observed.name}", *notes, *map(_described, slots.values())])
        prompt = Prompt.of(system, user, OUTPUT_TOKENS, _schema(slots))
        with guard_requests(observed.inputs.confirm, self._pool):
            proposals, _ = await self._model.complete_json(
                prompt, _proposals_in, divisible=len(shown) > 1
            )
        return [e for proposal in proposals for e in _entries(proposal, slots, shown)]


async def store_slots(
    tx: Connection, observed: ObservedPeer, entries: list[SlotEntry], observers: list[int]
) -> None:
    changed = await SQL.clear_fields.column(tx, observed=observed.key, observers=observers)
    changed += await SQL.fill_fields.column(
        tx,
        observers=observers,
        names=[entry.slot.name for entry in entries],
        types=[entry.slot.type for entry in entries],
        values=[json.dumps(entry.value) for entry in entries],
        conclusions=[entry.source.conclusion for entry in entries],
    )
    events = [
        Event(
            type="card.changed",
            workspace_id=observed.workspace.name,
            observer_id=name,
            observed_id=observed.name,
        )
        for name in await SQL.names.column(tx, peers=changed)
    ]
    await emit(tx, observed.workspace.key, events)


def _dated(belief: Belief) -> str:
    return one_line(belief.content) + (f" ({belief.event_date})" if belief.event_date else "")


def _described(slot: CardSlot) -> str:
    kind = "date, YYYY-MM-DD" if slot.type == "date" else slot.type or "string"
    return one_line(f"Slot {slot.name} ({kind}): {slot.description}")


def _schema(slots: dict[str, CardSlot]) -> Json:
    entry = {
        "name": enum_schema(slots),
        "from": NUMBER,
        "value": TEXT,
    }
    most = sum(MAX_ENTRIES_PER_SLOT if slot.type == "list" else 1 for slot in slots.values())
    return object_schema({"slots": array_schema(object_schema(entry), most)})


def _proposals_in(reply: Any) -> list[Json]:
    return [fields_of(item) for item in list_under(reply, "slots", "value")]


def _entries(proposal: Json, slots: dict[str, CardSlot], shown: list[Belief]) -> list[SlotEntry]:
    slot, cited = slots.get(str(proposal.get("name"))), numbers_of(proposal.get("from"))
    if slot is None or not cited or not 1 <= cited[0] <= len(shown):
        return []
    source, written = shown[cited[0] - 1], proposal.get("value")
    items = written[:MAX_ENTRIES_PER_SLOT] if isinstance(written, list) else [written]
    values = [slot_value(slot.type, str(item)) for item in items if not isinstance(item, dict)]
    # A value that uses words from another statement would survive the erasure of that statement.
    elsewhere = content_words(" ".join(b.content for b in shown)) - content_words(source.content)
    return [
        SlotEntry(slot, value, source)
        for value in values
        if value is not None and _is_from(value, _dated(source), elsewhere)
    ]


def _is_from(value: SlotValue, source: str, elsewhere: set[str]) -> bool:
    if isinstance(value, str):
        return not (content_words(value) - content_words(source)) & elsewhere
    return isinstance(value, bool) or numbers_are_found(f"{abs(value):f}", source)
