"""Asks a model what a window shows, and keeps what its citations bear out."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from peerage.v1.configuration_pb2 import Configuration
from peerage_deriver import replies
from peerage_deriver.extraction.grounding import Claim, ground
from peerage_deriver.extraction.window import Window
from peerage_domain.configuration import instructions_for
from peerage_domain.memory import Finding, Kind
from peerage_domain.words import one_line
from peerage_models.chat import ChatModel, Json, Prompt, PromptTooLong, ReplyTooLong, read_json
from peerage_models.prompts import load_prompt, with_guidance

MAX_INFERENCES = 5
MAX_CITATIONS = 6
OUTPUT_TOKENS_PER_SENTENCE = 40
MAX_OUTPUT_TOKENS = 4000
# A refusal may have been a passing fault, and small windows cost more for every workspace.
REFUSAL_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Extraction:
    findings: list[Finding]
    ungrounded: int = 0

    def __add__(self, other: "Extraction") -> "Extraction":
        return Extraction(self.findings + other.findings, self.ungrounded + other.ungrounded)


class Extractor:
    def __init__(self, model: ChatModel, clock: Callable[[], float] = time.monotonic) -> None:
        self._model = model
        self._clock = clock
        # The last prompt that the model refused, in characters. None as large is sent for a while.
        self._refused = 0
        self._refused_until = float("-inf")

    async def extract(self, window: Window, configuration: Configuration) -> Extraction:
        if not window.citable():
            return Extraction([])
        transcript, halves = _transcript(window), window.halves()
        if halves is None:
            return await self._ask(window, transcript, configuration)
        size = len(_instructions(configuration)) + len(transcript)
        if size < self._refused or self._clock() >= self._refused_until:
            try:
                return await self._ask(window, transcript, configuration)
            except PromptTooLong as refusal:
                if not isinstance(refusal, ReplyTooLong):
                    self._refused, self._refused_until = size, self._clock() + REFUSAL_SECONDS
        first = await self.extract(halves[0], configuration)
        return first + await self.extract(halves[1], configuration)

    async def _ask(
        self, window: Window, transcript: str, configuration: Configuration
    ) -> Extraction:
        numbers = window.citable()
        room = min(
            replies.BASE_OUTPUT_TOKENS + OUTPUT_TOKENS_PER_SENTENCE * len(numbers),
            MAX_OUTPUT_TOKENS,
        )
        prompt = Prompt.of(_instructions(configuration), transcript, room, _schema(len(numbers)))
        example = load_prompt("peerage_deriver", "extract_example")
        reply = await self._model.complete(prompt.after_example(example))
        claims = read_json(reply, _claims_in)
        found = [
            ground(claim, window, model=reply.model, language=configuration.language)
            for claim in claims
        ]
        findings = [finding for finding in found if finding and finding.audience]
        return Extraction(findings, len(claims) - len(findings))


def _instructions(configuration: Configuration) -> str:
    return with_guidance(
        load_prompt("peerage_deriver", "extract"),
        instructions=instructions_for(configuration, "reasoning"),
        language=configuration.language,
    )


def _transcript(window: Window) -> str:
    """The speaker is named once a turn. There are no dates: code works those out."""
    lines, turn = [], None
    for number, span in enumerate(window.spans, start=1):
        speaker = "" if span.turn is turn else f"{span.turn.author_name}: "
        lines.append(f"[{number}] {speaker}{one_line(span.text)}")
        turn = span.turn
    return "\n".join(lines)


def _schema(sentences: int) -> Json:
    cited = {**replies.listing(replies.NUMBER, MAX_CITATIONS), "minItems": 1}
    note = {"text": replies.TEXT, "sentences": cited}
    stated = replies.record({**note, "kind": {"enum": list(Kind)}})
    inferred = replies.record({**note, "level": replies.INFERENCE_LEVEL})
    return replies.record(
        {
            "stated": replies.listing(stated, 2 * sentences),
            "inferred": replies.listing(inferred, min(MAX_INFERENCES, sentences // 2)),
        }
    )


def _claims_in(reply: Any) -> list[Claim]:
    found = replies.object_with(reply, "stated")
    inferred = replies.items_of(found, "inferred")[:MAX_INFERENCES]
    claims = [replies.claim_of(item, "sentences", stated=True) for item in found["stated"]]
    claims += [replies.claim_of(item, "sentences", stated=False) for item in inferred]
    if claims and not any(claim.cites and claim.text for claim in claims):
        raise ValueError("no conclusion has both a text and sentence numbers")
    return claims
