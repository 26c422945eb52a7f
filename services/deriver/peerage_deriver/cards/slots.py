"""Asks a model which beliefs belong on a card, and what they put in its typed slots."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from peerage.v1.configuration_pb2 import CardSlot
from peerage.v1.events_pb2 import Event
from peerage_deriver import replies
from peerage_deriver.cards.values import SlotValue, slot_value
from peerage_deriver.dreams.prompt import numbered
from peerage_deriver.dreams.topics import held_by
from peerage_deriver.memory.beliefs import Observed
from peerage_deriver.memory.similarity import Likeness
from peerage_deriver.reconciliation.rules import Belief
from peerage_domain.configuration import instructions_for
from peerage_domain.words import content_words, one_line
from peerage_models.chat import ChatModel, Json, Prompt, PromptTooLong, read_json
from peerage_models.prompts import load_prompt, with_guidance
from peerage_store.cards import MAX_LINES
from peerage_store.events import emit
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements("peerage_deriver", "slots")

ON_CARD = MAX_LINES + 10
OTHERS = 15
NEAREST_PER_SLOT = 4
MAX_ENTRIES_PER_SLOT = 8
OUTPUT_TOKENS = replies.BASE_OUTPUT_TOKENS + 1000


class Entry(NamedTuple):
    slot: CardSlot
    value: SlotValue
    source: Belief


@dataclass(frozen=True, slots=True)
class Choice:
    shown: list[Belief]
    chosen: list[Belief]
    entries: list[Entry]


def card_inputs(observed: Observed, held: bytes | None) -> bytes | None:
    """Equal while a card would be chosen from the same. None if there is no card to choose."""
    configuration = observed.workspace.configuration
    if held is None or not configuration.peer_card.create:
        return None
    settings = configuration.peer_card.SerializeToString(deterministic=True)
    return hashlib.sha256(held + settings).digest()


class CardChooser:
    def __init__(self, pool: Pool, likeness: Likeness, model: ChatModel) -> None:
        self._pool = pool
        self._likeness = likeness
        self._model = model

    async def choose(self, observed: Observed, observer: int) -> Choice | None:
        slots = observed.workspace.configuration.peer_card.slots
        alike = await self._likeness.neighbours(
            observed, [f"{slot.name} {slot.description}" for slot in slots]
        )
        wanted = [key for found in alike for key in list(found)[:NEAREST_PER_SLOT]]
        wanted += await SQL.candidates.column(
            self._pool, listing=observed.view(observer).listing(), on_card=ON_CARD, others=OTHERS
        )
        held = await held_by(self._pool, observed, observer, wanted)
        shown = [belief for belief in held if not belief.inferred]
        while shown:
            try:
                return await self._ask(observed, sorted(shown, key=lambda belief: belief.order))
            except PromptTooLong:
                if not (shown := shown[: len(shown) // 2]):
                    raise
        return None

    async def _ask(self, observed: Observed, shown: list[Belief]) -> Choice:
        configuration = observed.workspace.configuration
        slots = {slot.name: slot for slot in configuration.peer_card.slots}
        system = with_guidance(
            load_prompt("peerage_deriver", "card"),
            instructions=instructions_for(configuration, "peer_card"),
            language=configuration.language,
        )
        user = "\n".join([numbered(observed.name, shown), *map(_described, slots.values())])
        reply = await self._model.complete(Prompt.of(system, user, OUTPUT_TOKENS, _schema(slots)))
        numbers, offered = read_json(reply, _offers_in)
        chosen = [shown[number - 1] for number in numbers if 1 <= number <= len(shown)]
        entries = [entry for offer in offered for entry in _entries(offer, slots, shown)]
        return Choice(shown, chosen[:MAX_LINES], entries)


async def store_card(
    tx: Connection, observed: Observed, choice: Choice, observers: list[int]
) -> None:
    chosen = [belief.conclusion for belief in choice.chosen]
    changed = await SQL.promote.column(tx, conclusions=chosen, observers=observers)
    if chosen:
        changed += await SQL.demote.column(
            tx,
            listing=observed.view().listing(),
            conclusions=[b.conclusion for b in choice.shown if b.conclusion not in chosen],
            observers=observers,
            room=MAX_LINES,
        )
    changed += await SQL.clear_fields.column(tx, observed=observed.key, observers=observers)
    changed += await SQL.fill_fields.column(
        tx,
        observers=observers,
        names=[entry.slot.name for entry in choice.entries],
        types=[entry.slot.type for entry in choice.entries],
        values=[json.dumps(entry.value) for entry in choice.entries],
        conclusions=[entry.source.conclusion for entry in choice.entries],
    )

    names = await SQL.names.column(tx, peers=changed)
    events = [
        Event(
            type="card.changed",
            workspace_id=observed.workspace.name,
            observer_id=name,
            observed_id=observed.name,
        )
        for name in names
    ]
    await emit(tx, observed.workspace.key, events)


def _described(slot: CardSlot) -> str:
    kind = "date, YYYY-MM-DD" if slot.type == "date" else slot.type or "string"
    return one_line(f"Slot {slot.name} ({kind}): {slot.description}")


def _schema(slots: dict[str, CardSlot]) -> Json:
    fields = {"card": replies.listing(replies.NUMBER, MAX_LINES)}
    if slots:
        entry = {"name": {"enum": list(slots)}, "from": replies.NUMBER, "value": replies.TEXT}
        most = sum(MAX_ENTRIES_PER_SLOT if s.type == "list" else 1 for s in slots.values())
        fields["slots"] = replies.listing(replies.record(entry), most)
    return replies.record(fields)


def _offers_in(reply: Any) -> tuple[tuple[int, ...], list[Json]]:
    found = replies.object_with(reply, "card")
    offered = [replies.fields_of(item) for item in replies.items_of(found, "slots")]
    return replies.numbers_of(found["card"]), offered


def _entries(offer: Json, slots: dict[str, CardSlot], shown: list[Belief]) -> list[Entry]:
    slot, cited = slots.get(str(offer.get("name"))), replies.numbers_of(offer.get("from"))
    if slot is None or not cited or not 1 <= cited[0] <= len(shown):
        return []
    source, written = shown[cited[0] - 1], offer.get("value")
    items = written[:MAX_ENTRIES_PER_SLOT] if isinstance(written, list) else [written]
    values = [slot_value(slot.type, str(item)) for item in items if not isinstance(item, dict)]
    # A value worded from another statement would outlive the erasure of that one.
    elsewhere = content_words(" ".join(b.content for b in shown)) - content_words(source.content)
    return [
        Entry(slot, value, source)
        for value in values
        if value is not None and not (isinstance(value, str) and content_words(value) & elsewhere)
    ]
