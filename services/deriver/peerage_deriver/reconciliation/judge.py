"""Asks a model how pairs of statements relate. It answers with verdicts, and writes no text."""

import json
from functools import partial
from typing import Any

from peerage_deriver import replies
from peerage_deriver.memory.beliefs import Observed
from peerage_deriver.reconciliation.candidates import Pair
from peerage_deriver.reconciliation.revision import Ruling
from peerage_deriver.reconciliation.rules import Belief, Verdict
from peerage_domain.words import one_line, without_subject
from peerage_models.chat import ChatModel, Json, Prompt, PromptTooLong, read_json
from peerage_models.prompts import load_prompt

MAX_PAIRS = 40
OUTPUT_TOKENS_PER_PAIR = 30

# A small model calls nearly everything "same", but tells these apart once it has an example.
_LABELS = {
    "different topic": Verdict.UNRELATED,
    "changed": Verdict.REPLACES,
    "paraphrase": Verdict.SAME,
    "contradiction": Verdict.CONTRADICTS,
}


class Judge:
    def __init__(self, model: ChatModel) -> None:
        self._model = model

    async def rule(self, observed: Observed, pairs: list[Pair]) -> list[Ruling]:
        if not pairs:
            return []
        if len(pairs) <= MAX_PAIRS:
            try:
                return await self._ask(observed, pairs)
            except PromptTooLong:
                if len(pairs) == 1:
                    raise
        half = len(pairs) // 2
        return await self.rule(observed, pairs[:half]) + await self.rule(observed, pairs[half:])

    async def _ask(self, observed: Observed, pairs: list[Pair]) -> list[Ruling]:
        quoted = partial(_quoted, observed.name)
        question = "\n".join(
            f"{number}. Earlier: {quoted(earlier)} Later: {quoted(later)}"
            for number, (earlier, later) in enumerate(pairs, start=1)
        )
        room = replies.BASE_OUTPUT_TOKENS + OUTPUT_TOKENS_PER_PAIR * len(pairs)
        system = load_prompt("peerage_deriver", "reconcile")
        example = load_prompt("peerage_deriver", "reconcile_example")
        prompt = Prompt.of(system, question, room, _schema(len(pairs)))
        reply = await self._model.complete(prompt.after_example(example))
        verdicts = read_json(reply, _verdicts_in)
        return [
            Ruling(earlier.conclusion, later.conclusion, verdicts[number], reply.model)
            for number, (earlier, later) in enumerate(pairs, start=1)
            if number in verdicts
        ]


def _quoted(name: str, belief: Belief) -> str:
    return json.dumps(without_subject(one_line(belief.content), name), ensure_ascii=False)


def _schema(pairs: int) -> Json:
    verdict = replies.record({"n": replies.NUMBER, "is": {"enum": list(_LABELS)}})
    return replies.record({"verdicts": replies.listing(verdict, pairs)})


def _verdicts_in(reply: Any) -> dict[int, Verdict]:
    offered = [replies.fields_of(i) for i in replies.object_with(reply, "verdicts")["verdicts"]]
    verdicts = {
        number: verdict
        for item in offered
        if (verdict := _LABELS.get(str(item.get("is")).casefold()))
        for number in replies.numbers_of(item.get("n"))[:1]
    }
    if offered and not verdicts:
        raise ValueError("no verdict has both a number and a label")
    return verdicts
