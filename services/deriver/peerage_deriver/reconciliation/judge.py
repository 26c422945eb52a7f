"""Asks a model which of a peer's notes replace or repeat others. It writes no text."""

from collections.abc import Mapping
from dataclasses import replace

from peerage_deriver import reply_schemas
from peerage_deriver.reconciliation.candidates import Candidates
from peerage_deriver.reconciliation.prompt import (
    by_topic,
    listed,
    pairs_in,
    pairs_schema,
    rulings_on,
)
from peerage_deriver.reconciliation.revision import Ruling
from peerage_deriver.reply_limit import FittedModel
from peerage_models.chat.model import Prompt, PromptTooLong, read_json
from peerage_models.prompts import load_prompt
from peerage_runtime.offload import offload_reading

OUTPUT_TOKENS_PER_NOTE = 20
# A model that sets most of a list aside has misread the task.
LEAST_PAIRS = 10
NOTES_PER_PAIR = 2


class Judge:
    def __init__(self, model: FittedModel) -> None:
        self._model = model

    async def rule(
        self, name: str, candidates: Candidates, quotes: Mapping[int, str]
    ) -> list[Ruling]:
        shown = by_topic(candidates.beliefs)
        if len(shown) < 2 or not candidates.new.intersection(b.conclusion for b in shown):
            return []
        try:
            return await self._ask(name, replace(candidates, beliefs=shown), quotes)
        except PromptTooLong:
            if len(shown) < 4:
                raise
        half = len(shown) // 2
        parts = [replace(candidates, beliefs=part) for part in (shown[:half], shown[half:])]
        return [ruling for part in parts for ruling in await self.rule(name, part, quotes)]

    async def _ask(
        self, name: str, candidates: Candidates, quotes: Mapping[int, str]
    ) -> list[Ruling]:
        shown, new = candidates.beliefs, candidates.new
        most = max(LEAST_PAIRS, len(shown) // NOTES_PER_PAIR)
        prompt = Prompt.of(
            load_prompt("peerage_deriver", "reconcile"),
            listed(name, shown, new, quotes),
            reply_schemas.SPARE_TOKENS + OUTPUT_TOKENS_PER_NOTE * len(shown),
            reply_schemas.record(
                dict.fromkeys(("replaced", "same", "conflicts"), pairs_schema(most))
            ),
        )
        reply = await self._model.complete(prompt, divisible=len(shown) >= 4)
        pairs = await offload_reading(
            len(reply.text),
            read_json,
            reply,
            lambda found: pairs_in(reply_schemas.object_with(found, "replaced")),
        )
        return [ruling for _, _, ruling in rulings_on(shown, pairs, reply.model)][:most]
