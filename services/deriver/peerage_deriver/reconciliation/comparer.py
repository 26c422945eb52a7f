"""Asks a model which of a peer's notes replace, repeat or contradict others."""

from collections.abc import Mapping
from dataclasses import replace

from peerage_deriver.reconciliation.belief_updater import Comparison
from peerage_deriver.reconciliation.candidates import Candidates
from peerage_deriver.reconciliation.prompt import (
    by_topic,
    comparisons_in,
    listed,
    pairs_in,
    pairs_schema,
)
from peerage_deriver.reply_limit import ReplyLimiter
from peerage_deriver.reply_schemas import SPARE_TOKENS, object_schema, object_with
from peerage_models.chat.model import Prompt, PromptTooLong
from peerage_models.prompts import load_prompt

OUTPUT_TOKENS_PER_NOTE = 20
# The number of pairs is limited, because a model that pairs up most notes has misread the task.
LEAST_PAIRS = 10
NOTES_PER_PAIR = 2


class Comparer:
    def __init__(self, model: ReplyLimiter) -> None:
        self._model = model

    async def compare(
        self, name: str, candidates: Candidates, quotes: Mapping[int, str]
    ) -> list[Comparison]:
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
        return [
            comparison for part in parts for comparison in await self.compare(name, part, quotes)
        ]

    async def _ask(
        self, name: str, candidates: Candidates, quotes: Mapping[int, str]
    ) -> list[Comparison]:
        shown, new = candidates.beliefs, candidates.new
        most = max(LEAST_PAIRS, len(shown) // NOTES_PER_PAIR)
        prompt = Prompt.of(
            load_prompt("peerage_deriver", "reconcile"),
            listed(name, shown, new, quotes),
            SPARE_TOKENS + OUTPUT_TOKENS_PER_NOTE * len(shown),
            object_schema(dict.fromkeys(("replaced", "same", "conflicts"), pairs_schema(most))),
        )
        pairs, model = await self._model.complete_json(
            prompt,
            lambda reply: pairs_in(object_with(reply, "replaced")),
            divisible=len(shown) >= 4,
        )
        return [comparison for _, _, comparison in comparisons_in(shown, pairs, model)][:most]
