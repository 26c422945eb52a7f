"""Asks a model what follows from an observer's beliefs, and keeps what has valid premises."""

from dataclasses import dataclass, field, replace
from typing import Any

from peerage_deriver import replies
from peerage_deriver.dreams.inference import infer
from peerage_deriver.dreams.topics import Recollection
from peerage_deriver.extraction.grounding import Claim, claimed_words
from peerage_deriver.memory.beliefs import Observed
from peerage_deriver.memory.writer import remember
from peerage_deriver.reconciliation.revision import Revision, Ruling
from peerage_deriver.reconciliation.rules import Belief, Verdict
from peerage_domain.configuration import instructions_for
from peerage_domain.memory import Finding
from peerage_domain.words import one_line
from peerage_models.chat import ChatModel, Prompt, PromptTooLong, read_json
from peerage_models.prompts import load_prompt, with_guidance
from peerage_store.statements import Connection, Statements

SQL = Statements("peerage_deriver", "extraction")

MAX_INFERENCES = 6
MAX_PREMISES = 6
MAX_PAIRS = 4
OUTPUT_TOKENS = replies.BASE_OUTPUT_TOKENS + 600

_PAIR = replies.listing(replies.NUMBER, 2)
_INFERENCE = {
    "from": replies.listing(replies.NUMBER, MAX_PREMISES),
    "text": replies.TEXT,
    "level": replies.INFERENCE_LEVEL,
}
_SCHEMA = replies.record(
    {
        "inferred": replies.listing(replies.record(_INFERENCE), MAX_INFERENCES),
        "outdated": replies.listing(_PAIR, MAX_PAIRS),
        "conflicts": replies.listing(_PAIR, MAX_PAIRS),
    }
)


@dataclass(frozen=True, slots=True)
class Musing:
    findings: list[Finding] = field(default_factory=list)
    rulings: list[Ruling] = field(default_factory=list)
    ungrounded: int = 0


class Muser:
    def __init__(self, model: ChatModel) -> None:
        self._model = model

    async def muse(self, observed: Observed, recollection: Recollection) -> Musing:
        beliefs = recollection.beliefs
        if len(beliefs) < 2:
            return Musing()
        try:
            return await self._ask(observed, recollection)
        except PromptTooLong:
            if len(beliefs) < 4:
                raise
        return await self.muse(
            observed, replace(recollection, beliefs=beliefs[: len(beliefs) // 2])
        )

    async def _ask(self, observed: Observed, recollection: Recollection) -> Musing:
        configuration = observed.workspace.configuration
        system = with_guidance(
            load_prompt("peerage_deriver", "dream"),
            instructions=instructions_for(configuration, "dream"),
            language=configuration.language,
        )
        shown = sorted(recollection.beliefs, key=lambda belief: belief.order)
        prompt = Prompt.of(system, numbered(observed.name, shown), OUTPUT_TOKENS, _SCHEMA)
        reply = await self._model.complete(prompt)
        claims, pairs = read_json(reply, _offers_in)
        found = [
            infer(claim, shown, observed=observed.key, name=observed.name, model=reply.model)
            for claim in claims
        ]
        rulings = []
        for verdict, numbers in pairs:
            if len(numbers) == 2 and all(1 <= number <= len(shown) for number in numbers):
                one, other = (shown[number - 1] for number in numbers)
                in_order = verdict is not Verdict.REPLACES or one.order < other.order
                if in_order and _related(one, other, observed.name, recollection):
                    rulings.append(Ruling(one.conclusion, other.conclusion, verdict, reply.model))
        findings = [finding for finding in found if finding]
        return Musing(findings, rulings, len(found) - len(findings))


async def store_musing(
    tx: Connection, observed: Observed, musing: Musing, observers: list[int]
) -> None:
    """A premise may have been retracted or replaced during the call, for some or for all."""
    inputs = {key for f in musing.findings for key in (*f.premises, *f.lenders)}
    held = await observed.heads(tx, inputs, history=False)
    findings = []
    for finding in musing.findings:
        needed = (*finding.premises, *finding.lenders)
        if audience := tuple(o for o in observers if all(o in held[key] for key in needed)):
            findings.append(replace(finding, audience=audience))
    await remember(tx, observed.workspace, findings)
    await Revision(tx, observed).apply(musing.rulings, observers)
    if musing.ungrounded:
        await SQL.count_ungrounded.run(
            tx, workspace=observed.workspace.key, count=musing.ungrounded
        )


def numbered(name: str, beliefs: list[Belief]) -> str:
    lines = [f"Peer: {name}"]
    for number, belief in enumerate(beliefs, start=1):
        day = f" ({belief.event_date})" if belief.event_date else ""
        note = " (inferred)" if belief.inferred else day
        lines.append(f"[{number}] {one_line(belief.content)}{note}")
    return "\n".join(lines)


def _related(one: Belief, other: Belief, name: str, recollection: Recollection) -> bool:
    """What a peer said is not set aside, or disputed, over a statement that has no tie to it."""
    return (
        one.inferred
        or frozenset((one.conclusion, other.conclusion)) in recollection.disputed
        or bool(claimed_words(one.content, name) & claimed_words(other.content, name))
    )


def _offers_in(reply: Any) -> tuple[list[Claim], list[tuple[Verdict, tuple[int, ...]]]]:
    found = replies.object_with(reply, "inferred")
    inferred = found["inferred"][:MAX_INFERENCES]
    pairs = [
        (verdict, replies.numbers_of(pair))
        for key, verdict in (("outdated", Verdict.REPLACES), ("conflicts", Verdict.CONTRADICTS))
        for pair in replies.items_of(found, key)[:MAX_PAIRS]
    ]
    return [replies.claim_of(item, "from", stated=False) for item in inferred], pairs
