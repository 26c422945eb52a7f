"""Asks a model what a window shows, and keeps what its citations bear out."""

from dataclasses import dataclass
from typing import Any

from peerage.v1.configuration_pb2 import Configuration
from peerage_domain.configuration import instructions_for
from peerage_domain.grounding import Claim, ground
from peerage_domain.memory import Finding, Kind, Level
from peerage_domain.windows import Window
from peerage_domain.words import one_line
from peerage_models.chat import ChatModel, Json, Prompt, PromptTooLong, ReplyTooLong, read_json
from peerage_models.prompts import load_prompt, with_guidance

MAX_INFERENCES = 5
# Room for a reasoning model's thinking, and for each sentence's conclusions.
BASE_OUTPUT_TOKENS = 1000
OUTPUT_TOKENS_PER_SENTENCE = 40
MAX_OUTPUT_TOKENS = 4000


@dataclass(frozen=True, slots=True)
class Extraction:
    findings: list[Finding]
    ungrounded: int = 0

    def __add__(self, other: "Extraction") -> "Extraction":
        return Extraction(self.findings + other.findings, self.ungrounded + other.ungrounded)


class Extractor:
    def __init__(self, model: ChatModel) -> None:
        self._model = model
        # The smallest window that the model refused, in characters. None as large is sent again.
        self._refused = float("inf")

    async def extract(self, window: Window, configuration: Configuration) -> Extraction:
        if not window.citable():
            return Extraction([])
        transcript, halves = _transcript(window), window.halves()
        if halves is None:
            return await self._ask(window, transcript, configuration)
        if len(transcript) < self._refused:
            try:
                return await self._ask(window, transcript, configuration)
            except PromptTooLong as refusal:
                if not isinstance(refusal, ReplyTooLong):
                    self._refused = min(self._refused, len(transcript))
        first = await self.extract(halves[0], configuration)
        return first + await self.extract(halves[1], configuration)

    async def _ask(
        self, window: Window, transcript: str, configuration: Configuration
    ) -> Extraction:
        numbers = window.citable()
        system = with_guidance(
            load_prompt("peerage_deriver", "extract"),
            instructions=instructions_for(configuration, "reasoning"),
            language=configuration.language,
        )
        room = min(
            BASE_OUTPUT_TOKENS + OUTPUT_TOKENS_PER_SENTENCE * len(numbers), MAX_OUTPUT_TOKENS
        )
        reply = await self._model.complete(Prompt.of(system, transcript, room, _schema(numbers)))
        claims = read_json(reply, _claims_in)
        translated = bool(configuration.language)
        found = [
            ground(claim, window, model=reply.model, translated=translated) for claim in claims
        ]
        findings = [finding for finding in found if finding and finding.audience]
        return Extraction(findings, len(claims) - len(findings))


def _transcript(window: Window) -> str:
    lines, day = [], None
    for number, span in enumerate(window.spans, start=1):
        if span.turn.said_at.date() != day:
            day = span.turn.said_at.date()
            lines.append(f"Date: {day:%A} {day.isoformat()}")
        lines.append(f"[{number}] {span.turn.author_name}: {one_line(span.text)}")
    return "\n".join(lines)


def _schema(numbers: list[int]) -> Json:
    def listing(most: int, **more: Json) -> Json:
        fields = {
            "sentences": {
                "type": "array",
                "items": {"$ref": "#/$defs/n"},
                "minItems": 1,
                "maxItems": 6,
            },
            "text": {"type": "string"},
            **more,
        }
        return {"type": "array", "items": _object(fields), "maxItems": most}

    stated = listing(2 * len(numbers), kind={"enum": list(Kind)})
    inferred = listing(MAX_INFERENCES, level={"enum": [Level.DEDUCTIVE, Level.INDUCTIVE]})
    shape = _object({"stated": stated, "inferred": inferred})
    return {**shape, "$defs": {"n": {"type": "integer", "enum": numbers}}}


def _object(fields: Json) -> Json:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def _claims_in(reply: Any) -> list[Claim]:
    if isinstance(reply, list):  # Prose with brackets in it parses as several values.
        reply = next((part for part in reversed(reply) if isinstance(part, dict)), None)
    if not isinstance(reply, dict) or not isinstance(reply.get("stated"), list):
        raise ValueError("no list of stated conclusions")
    inferred = reply.get("inferred") or []
    if not isinstance(inferred, list):
        raise ValueError("no list of inferences")
    claims = [_claim(item, stated=True) for item in reply["stated"]]
    claims += [_claim(item, stated=False) for item in inferred[:MAX_INFERENCES]]
    if claims and not any(claim.cites and claim.text for claim in claims):
        raise ValueError("no conclusion has both a text and sentence numbers")
    return claims


def _claim(item: Any, *, stated: bool) -> Claim:
    fields = item if isinstance(item, dict) else {}
    cited = fields.get("sentences")
    numbers = [
        str(number).strip("[] ") for number in (cited if isinstance(cited, list) else [cited])
    ]
    inference = Level.INDUCTIVE if fields.get("level") == Level.INDUCTIVE else Level.DEDUCTIVE
    return Claim(
        text=text if isinstance(text := fields.get("text"), str) else "",
        cites=tuple(int(number) for number in numbers if number.isdecimal()),
        level=Level.EXPLICIT if stated else inference,
        kind=Kind(fields["kind"]) if fields.get("kind") in list(Kind) else Kind.FACT,
    )
