"""Runs the steps of each reasoning level: search, use tools, challenge a draft, and answer."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from peerage_dialectic.evidence.languages import in_another_language
from peerage_dialectic.evidence.tools import SEARCH_ALL, Toolbox
from peerage_dialectic.levels import MAX, MINIMAL
from peerage_dialectic.reasoning.citations import CitationCheck
from peerage_dialectic.reasoning.model_calls import ModelCalls
from peerage_dialectic.reasoning.prompt import ReasoningStep
from peerage_dialectic.reasoning.tool_loop import investigate
from peerage_dialectic.response_schema import ResponseSchema
from peerage_models.chat.model import Json, ReplyTooLong, UnreadableReply, read_json
from peerage_runtime.models.budget import abandon_last_call
from peerage_runtime.offload import offload_slow

MAX_SEARCHES = 4
_SEARCHES: Json = {
    "type": "object",
    "properties": {
        "searches": {"type": "array", "items": {"type": "string"}, "maxItems": MAX_SEARCHES}
    },
    "required": ["searches"],
    "additionalProperties": False,
}


class Reasoner:
    """`text` is what has been sent to the caller. It is valid whenever `run` is interrupted."""

    def __init__(
        self, model_calls: ModelCalls, toolbox: Toolbox, send: Callable[[str], None]
    ) -> None:
        self.text = ""
        self.citations = CitationCheck(model_calls.shown)
        self._model_calls = model_calls
        self._question = model_calls.question
        self._toolbox = toolbox
        self._send = send
        self._draft = ""

    async def run(self) -> None:
        level, schema = self._question.level, self._question.schema
        foreign = in_another_language(self._toolbox.evidence, self._question.text)
        if foreign and level is not MINIMAL:
            await self._search(ReasoningStep("translate", schema=_SEARCHES, sample=foreign))
        if level is MAX:
            await self._search(ReasoningStep("split", schema=_SEARCHES))
        if level.tool_rounds:
            self._draft = await investigate(self._model_calls, self._toolbox)
        step = await self._challenge() if level is MAX else ReasoningStep("answer")
        if schema:
            await self._write_json(replace(step, draft=self._draft), schema)
        elif self._draft and not step.draft:
            self.use_draft()
        else:
            await self._write_text(step)
        if not self.text:
            raise UnreadableReply(f"Model {self._model_calls.spent.model} gave an empty answer.")

    def use_draft(self) -> None:
        if not self.text and not self._question.schema:
            self._pass_on(self.citations.whole(self._draft))

    async def _challenge(self) -> ReasoningStep:
        """Looks for evidence against a draft. Returns the step that reconciles the two."""
        model_calls, answer = self._model_calls, ReasoningStep("answer")
        if not self._draft:
            if not model_calls.has_time_for(2):
                return answer
            self._draft = (await model_calls.send_fitted(answer, model_calls.complete)).text
        if model_calls.has_time_for(2):
            await self._search(ReasoningStep("challenge", draft=self._draft, schema=_SEARCHES))
        return ReasoningStep("reconcile", draft=self._draft) if self._draft else answer

    async def _search(self, step: ReasoningStep) -> None:
        reply = await self._model_calls.send_fitted(step, self._model_calls.complete)
        try:
            searches = await offload_slow(len(reply.text), read_json, reply, _searches_in)
        except (UnreadableReply, ReplyTooLong):
            abandon_last_call()
            # A weak model's draft is still worth searching around.
            searches = [step.draft[:500]] if step.draft else []
        for query in searches:
            await self._toolbox.run(SEARCH_ALL, {"query": query})

    async def _write_text(self, step: ReasoningStep) -> None:
        def take(piece: str) -> None:
            self._pass_on(self.citations.feed(piece))

        model_calls = self._model_calls
        await model_calls.send_fitted(step, lambda prompt: model_calls.stream(prompt, take))
        self._pass_on(self.citations.finish())

    async def _write_json(self, step: ReasoningStep, schema: ResponseSchema) -> None:
        """Nothing is sent until it fits the schema. The model gets one chance to correct it."""
        model_calls = self._model_calls
        step = replace(step, prompt="structure", schema=schema.given)
        for _ in range(2):
            reply = await model_calls.send_fitted(step, model_calls.complete)
            self.citations = CitationCheck(model_calls.shown)
            try:
                text = await offload_slow(len(reply.text), read_json, reply, self._checked_json)
                problem = await asyncio.to_thread(schema.problem_with, json.loads(text))
            except (UnreadableReply, ReplyTooLong):
                problem = "It was not one whole JSON object."
            if problem is None:
                self._pass_on(text)
                return
            abandon_last_call()
            step = replace(step, correction=problem)
        raise UnreadableReply(f"Model {reply.model} twice gave JSON that does not fit the schema.")

    def _checked_json(self, value: Any) -> str:
        text = json.dumps(self.citations.in_json(value), ensure_ascii=False, allow_nan=False)
        return text.encode(errors="replace").decode()

    def _pass_on(self, piece: str) -> None:
        if piece := piece if self.text else piece.lstrip():
            self.text += piece
            self._send(piece)


def _searches_in(value: Any) -> list[str]:
    listed = value.get("searches") if isinstance(value, dict) else None
    if not isinstance(listed, list):
        raise ValueError("no list of searches")
    return list(dict.fromkeys(query for query in listed if isinstance(query, str)))[:MAX_SEARCHES]
