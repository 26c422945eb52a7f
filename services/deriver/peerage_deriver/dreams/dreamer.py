"""Asks a model what follows from an observer's beliefs, and keeps what has valid premises."""

from dataclasses import dataclass, field, replace
from typing import Any

from peerage_deriver import reply_schemas
from peerage_deriver.dreams.inference import Inference, infer
from peerage_deriver.dreams.topics import Topics
from peerage_deriver.extraction.premises import telling_words
from peerage_deriver.extraction.trust import Trust, doubted_models
from peerage_deriver.memory.beliefs import Belief, Observed
from peerage_deriver.memory.drafts import ConclusionDraft
from peerage_deriver.memory.writer import count_ungrounded, remember
from peerage_deriver.reconciliation.prompt import (
    by_topic,
    listed,
    pairs_in,
    pairs_schema,
    rulings_on,
)
from peerage_deriver.reconciliation.revision import Revision, Ruling
from peerage_deriver.reconciliation.rules import Verdict
from peerage_deriver.reply_limit import FittedModel
from peerage_domain.configuration import instructions_for
from peerage_domain.memory import Level
from peerage_models.chat.model import Prompt, PromptTooLong, read_json
from peerage_models.prompts import load_prompt, with_guidance
from peerage_runtime.offload import offload_reading
from peerage_store.statements import Connection

MAX_INFERENCES = 6
MAX_PREMISES = 6
MAX_PAIRS = 4
OUTPUT_TOKENS = reply_schemas.SPARE_TOKENS + 600

_INFERENCE = {
    "from": reply_schemas.listing(reply_schemas.NUMBER, MAX_PREMISES),
    "text": reply_schemas.TEXT,
    "level": reply_schemas.one_of([Level.DEDUCTIVE, Level.INDUCTIVE]),
}
_SCHEMA = reply_schemas.record(
    {
        "inferred": reply_schemas.listing(reply_schemas.record(_INFERENCE), MAX_INFERENCES),
        "replaced": pairs_schema(MAX_PAIRS),
        "conflicts": pairs_schema(MAX_PAIRS),
    }
)


@dataclass(frozen=True, slots=True)
class Dream:
    findings: list[ConclusionDraft] = field(default_factory=list)
    rulings: list[Ruling] = field(default_factory=list)
    ungrounded: int = 0


class Dreamer:
    def __init__(self, model: FittedModel) -> None:
        self._model = model

    async def dream(self, observed: Observed, topics: Topics) -> Dream:
        beliefs = topics.beliefs
        if len(beliefs) < 2:
            return Dream()
        try:
            return await self._ask(observed, topics)
        except PromptTooLong:
            if len(beliefs) < 4:
                raise
        return await self.dream(observed, replace(topics, beliefs=beliefs[: len(beliefs) // 2]))

    async def _ask(self, observed: Observed, topics: Topics) -> Dream:
        configuration = observed.workspace.configuration
        system = with_guidance(
            load_prompt("peerage_deriver", "dream"),
            instructions=instructions_for(configuration, "dream"),
            language=configuration.language,
        )
        # A topic's heading is worded by another note, which an inference would not rest on.
        shown = [replace(belief, attribute="") for belief in by_topic(topics.beliefs)]
        prompt = Prompt.of(system, listed(observed.name, shown), OUTPUT_TOKENS, _SCHEMA)
        reply = await self._model.complete(prompt, divisible=len(shown) >= 4)
        offers, pairs = await offload_reading(len(reply.text), read_json, reply, _offers_in)
        found = [
            infer(offer, shown, observed=observed.key, name=observed.name, model=reply.model)
            for offer in offers
        ]
        rulings = [
            ruling
            for one, other, ruling in rulings_on(shown, pairs, reply.model)
            if (ruling.verdict is not Verdict.REPLACES or one.order < other.order)
            and _related(one, other, observed.name, topics)
        ]
        findings = [finding for finding in found if finding]
        return Dream(findings, rulings[: 2 * MAX_PAIRS], len(found) - len(findings))


async def store_dream(
    tx: Connection, observed: Observed, dream: Dream, observers: list[int]
) -> None:
    """A premise may have been retracted or replaced during the call, for some or for all."""
    inputs = {key for f in dream.findings for key in (*f.premises, *f.lenders)}
    held = await observed.heads(tx, inputs, history=False)
    doubted, findings = await doubted_models(tx, observed.workspace.key), []
    for finding in dream.findings:
        if doubted.get(finding.statement.model) is Trust.NONE:
            continue
        needed = (*finding.premises, *finding.lenders)
        if audience := tuple(o for o in observers if all(o in held[key] for key in needed)):
            findings.append(replace(finding, audience=audience))
    await remember(tx, observed.workspace, findings)
    await Revision(tx, observed).apply(dream.rulings, observers)
    await count_ungrounded(tx, observed.workspace, dream.ungrounded)


def _related(one: Belief, other: Belief, name: str, topics: Topics) -> bool:
    """What a peer said is not set aside, or disputed, over a statement that has no tie to it."""
    pair = frozenset((one.conclusion, other.conclusion))
    attributes = {belief.attribute for belief in topics.beliefs if belief.conclusion in pair}
    return (
        one.inferred
        or pair in topics.disputed
        or (len(attributes) == 1 and "" not in attributes)
        or bool(telling_words(one.content) & telling_words(other.content) - telling_words(name))
    )


def _offers_in(reply: Any) -> tuple[list[Inference], list[tuple[Verdict, tuple[int, ...]]]]:
    found = reply_schemas.object_with(reply, "inferred", "text")
    offers = [
        Inference(
            reply_schemas.text_of(fields.get("text")),
            reply_schemas.numbers_of(fields.get("from")),
            Level.INDUCTIVE if fields.get("level") == Level.INDUCTIVE else Level.DEDUCTIVE,
        )
        for fields in map(reply_schemas.fields_of, found["inferred"][:MAX_INFERENCES])
    ]
    return offers, pairs_in(found)
