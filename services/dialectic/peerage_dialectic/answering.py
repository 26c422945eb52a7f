"""Answers a question from its evidence."""

import re
from collections.abc import AsyncIterator
from contextlib import aclosing

from peerage.v1 import dialectic_pb2 as pb
from peerage_dialectic.evidence import Retriever, line_of
from peerage_domain.configuration import instructions_for
from peerage_domain.validation import check_size
from peerage_models.chat import Prompt, Reply
from peerage_models.prompts import load_prompt, with_guidance
from peerage_runtime.chat_models import ChatModels
from peerage_runtime.settings import Task
from peerage_store.catalog import locate
from peerage_store.statements import Pool

MAX_QUERY_CHARS = 10_000
NO_EVIDENCE = "Nothing in memory bears on this question."
NO_MODEL = "No chat model is set, so this is the evidence itself, best first:"


class Dialectic:
    def __init__(self, pool: Pool, retriever: Retriever, models: ChatModels) -> None:
        self._pool = pool
        self._retriever = retriever
        self._models = models

    async def Chat(self, request: pb.ChatRequest) -> AsyncIterator[pb.ChatResponse]:
        check_size("query", request.query, MAX_QUERY_CHARS, least=1)
        place = await locate(self._pool, request.workspace_id, sessions=[request.session_id])
        evidence = await self._retriever.gather(request, 800)
        lines = [line_of(item) for item in evidence]
        answer = pb.Answer(evidence=evidence)
        model = self._models.for_task(Task.LOW)
        if model is None or not evidence:
            answer.text = "\n".join([NO_MODEL, *lines[:5]]) if evidence else NO_EVIDENCE
            yield pb.ChatResponse(delta=answer.text)
        else:
            system = with_guidance(
                load_prompt("peerage_dialectic", "answer"),
                instructions=instructions_for(place.configuration(request.session_id), "dialectic"),
            )
            user = "\n".join(["Evidence:", *lines, "", f"Question: {request.query}"])
            async with aclosing(model.stream(Prompt.of(system, user, 500))) as steps:
                async for step in steps:
                    if isinstance(step, Reply):
                        answer.model, answer.truncated = step.model, step.truncated
                    else:
                        answer.text += step
                        yield pb.ChatResponse(delta=step)
        cited = {int(number) for number in re.findall(r"\[(\d{1,4})\]", answer.text)}
        for item in answer.evidence:
            item.cited = item.number in cited
        yield pb.ChatResponse(answer=answer)
