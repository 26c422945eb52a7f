"""Asks a model what follows from an observer's beliefs, and stores the valid inferences."""

from dataclasses import dataclass, field, replace
from typing import Any

from peerage_deriver.dreams.inference import ProposedInference, infer
from peerage_deriver.dreams.topics import Topics
from peerage_deriver.extraction.borrowed_words import distinctive_words
from peerage_deriver.extraction.trust import Trust, doubted_models
from peerage_deriver.memory.beliefs import Belief, ObservedPeer
from peerage_deriver.memory.drafts import ConclusionDraft
from peerage_deriver.memory.writer import count_ungrounded, remember
from peerage_deriver.reconciliation.belief_updater import BeliefUpdater, Comparison
from peerage_deriver.reconciliation.prompt import (
    by_topic,
    comparisons_in,
    listed,
    pairs_in,
    pairs_schema,
)
from peerage_deriver.reconciliation.rules import Relation
from peerage_deriver.reply_limit import ReplyLimiter
from peerage_deriver.reply_schemas import (
    NUMBER,
    SPARE_TOKENS,
    TEXT,
    array_schema,
    enum_schema,
    fields_of,
    numbers_of,
    object_schema,
    object_with,
    text_of,
)
from peerage_deriver.system_prompt import system_prompt
from peerage_domain.memory import Level
from peerage_models.chat.model import Prompt, PromptTooLong
from peerage_store.statements import Connection

MAX_INFERENCES = 6
MAX_PREMISES = 6
MAX_PAIRS = 4
OUTPUT_TOKENS = SPARE_TOKENS + 600

_INFERENCE = {
    "from": array_schema(NUMBER, MAX_PREMISES),
    "text": TEXT,
    "level": enum_schema([Level.DEDUCTIVE, Level.INDUCTIVE]),
}
_SCHEMA = object_schema(
    {
        "inferred": array_schema(object_schema(_INFERENCE), MAX_INFERENCES),
        "replaced": pairs_schema(MAX_PAIRS),
        "conflicts": pairs_schema(MAX_PAIRS),
    }
)


@dataclass(frozen=True, slots=True)
class Dream:
    drafts: list[ConclusionDraft] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    ungrounded: int = 0


class Dreamer:
    def __init__(self, model: ReplyLimiter) -> None:
        self._model = model

    async def dream(self, observed: ObservedPeer, topics: Topics) -> Dream:
        beliefs = topics.beliefs
        if len(beliefs) < 2:
            return Dream()
        try:
            return await self._ask(observed, topics)
        except PromptTooLong:
            if len(beliefs) < 4:
                raise
        return await self.dream(observed, replace(topics, beliefs=beliefs[: len(beliefs) // 2]))

    async def _ask(self, observed: ObservedPeer, topics: Topics) -> Dream:
        configuration = observed.workspace.configuration
        system = system_prompt("dream", configuration, "dream")
        # Attributes are hidden, since one may come from a note that is not a premise of the
        # inference.
        shown = [replace(belief, attribute="") for belief in by_topic(topics.beliefs)]
        prompt = Prompt.of(system, listed(observed.name, shown), OUTPUT_TOKENS, _SCHEMA)
        (proposals, pairs), model = await self._model.complete_json(
            prompt, _proposals_in, divisible=len(shown) >= 4
        )
        found = [
            infer(proposal, shown, observed=observed.key, name=observed.name, model=model)
            for proposal in proposals
        ]
        comparisons = [
            comparison
            for one, other, comparison in comparisons_in(shown, pairs, model)
            if (comparison.relation is not Relation.REPLACES or one.order < other.order)
            and _related(one, other, observed.name, topics)
        ]
        drafts = [draft for draft in found if draft]
        return Dream(drafts, comparisons[: 2 * MAX_PAIRS], len(found) - len(drafts))


async def store_dream(
    tx: Connection, observed: ObservedPeer, dream: Dream, observers: list[int]
) -> None:
    """Stores each inference for those observers who still hold its premises after the call."""
    inputs = {key for f in dream.drafts for key in (*f.premises, *f.lenders)}
    held = await observed.heads(tx, inputs, history=False)
    doubted, drafts = await doubted_models(tx, observed.workspace.key), []
    for draft in dream.drafts:
        if doubted.get(draft.statement.model) is Trust.NONE:
            continue
        needed = (*draft.premises, *draft.lenders)
        if audience := tuple(o for o in observers if all(o in held[key] for key in needed)):
            drafts.append(replace(draft, audience=audience))
    await remember(tx, observed.workspace, drafts)
    await BeliefUpdater(tx, observed).apply(dream.comparisons, observers)
    await count_ungrounded(tx, observed.workspace, dream.ungrounded)


def _related(one: Belief, other: Belief, name: str, topics: Topics) -> bool:
    """Whether two beliefs have enough in common for one to replace or contradict the other."""
    pair = frozenset((one.conclusion, other.conclusion))
    attributes = {belief.attribute for belief in topics.beliefs if belief.conclusion in pair}
    return (
        one.inferred
        or pair in topics.disputed
        or (len(attributes) == 1 and "" not in attributes)
        or bool(
            distinctive_words(one.content)
            & distinctive_words(other.content) - distinctive_words(name)
        )
    )


def _proposals_in(
    reply: Any,
) -> tuple[list[ProposedInference], list[tuple[Relation, tuple[int, ...]]]]:
    found = object_with(reply, "inferred", "text")
    proposals = [
        ProposedInference(
            text_of(fields.get("text")),
            numbers_of(fields.get("from")),
            Level.INDUCTIVE if fields.get("level") == Level.INDUCTIVE else Level.DEDUCTIVE,
        )
        for fields in map(fields_of, found["inferred"][:MAX_INFERENCES])
    ]
    return proposals, pairs_in(found)
