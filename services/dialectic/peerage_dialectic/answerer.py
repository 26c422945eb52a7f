"""Answers a question: from the cache, by a model, or failing those with the evidence itself."""

import asyncio
import json
import logging
import time
from collections.abc import Callable

from peerage.v1 import dialectic_pb2 as pb
from peerage_dialectic.cache import CacheSlot
from peerage_dialectic.evidence.entries import Dossier
from peerage_dialectic.evidence.fallback_answer import NO_EVIDENCE, digest
from peerage_dialectic.evidence.first_search import brief
from peerage_dialectic.evidence.reader import Reader
from peerage_dialectic.evidence.tools import Toolbox
from peerage_dialectic.question import Question
from peerage_dialectic.reasoning.model_calls import Consultation
from peerage_dialectic.reasoning.prompt import Window
from peerage_dialectic.reasoning.reasoner import Reasoner
from peerage_dialectic.spans import agent_span
from peerage_domain.errors import ModelUnavailable
from peerage_runtime.models.budget import BudgetSpent, billed_to
from peerage_runtime.rpc.client import channel_to
from peerage_runtime.service import Resources
from peerage_runtime.settings import Task

log = logging.getLogger(__name__)

_IN_BRIEF = {
    pb.SHORTFALL_NO_EVIDENCE: NO_EVIDENCE,
    pb.SHORTFALL_NO_MODEL: "no chat model is set",
    pb.SHORTFALL_BUDGET: "today's token budget is spent",
    pb.SHORTFALL_DEADLINE: "the model did not answer in time",
    pb.SHORTFALL_MODEL_FAILED: "the model failed",
}

Send = Callable[[str], None]


class Answerer:
    def __init__(self, resources: Resources) -> None:
        self._pool = resources.pool
        self._models = resources.models
        self._settings = resources.settings
        self._channel = channel_to(resources.backend)
        self._windows = {task: Window() for task in Task}

    async def answer(
        self, question: Question, ends_at: float, send: Send, *, insist: bool = False
    ) -> pb.Answer:
        """`send` gets the text in pieces. With `insist`, a model's failure is raised.

        The caller confirms `question.inputs` before it passes on or stores any of the text.
        """
        with agent_span(f"dialectic.{question.level.task}") as span:
            reader = Reader(self._pool, self._channel, question)
            dossier = await brief(reader, question)
            answer = await self._worded(question, reader, dossier, ends_at, send, insist)
            if not answer.text:
                _fill_with_evidence(answer, question, dossier)
                send(answer.text)
            answer.reasoning_level = question.level.number
            if trace_id := span.get_span_context().trace_id:
                answer.trace_id = f"{trace_id:032x}"
            span.set_attribute("peerage.answer.cached", answer.cached)
            span.set_attribute("peerage.answer.shortfall", pb.Shortfall.Name(answer.shortfall))
        return answer

    async def _worded(
        self,
        question: Question,
        reader: Reader,
        dossier: Dossier,
        ends_at: float,
        send: Send,
        insist: bool,
    ) -> pb.Answer:
        """A model's answer, which has no text if none could be had."""
        task = question.level.task
        if not dossier.entries:
            return pb.Answer(shortfall=pb.SHORTFALL_NO_EVIDENCE, shortfall_cause=NO_EVIDENCE)
        if (model := self._models.for_task(task)) is None:
            cause = "No chat model is set; set PEERAGE_LLM_BASE_URL and PEERAGE_LLM_MODEL."
            return pb.Answer(shortfall=pb.SHORTFALL_NO_MODEL, shortfall_cause=cause)
        slot = CacheSlot(self._pool, question, dossier, self._settings.model_for(task))
        if cached := await slot.find(reader):
            send(cached.text)
            return cached
        consultation = Consultation(
            model, self._windows[task], question, dossier, ends_at, reader.confirm_inputs
        )
        toolbox = Toolbox(reader, question, dossier)
        reasoner = Reasoner(consultation, toolbox, send)
        with billed_to(self._pool, question.workspace.key, question.observed):
            # A placeholder for JSON would hide the failure from a client that reads only the text.
            answer = await _outcome(reasoner, ends_at, insist or question.schema is not None)
        await reader.note_inputs(dossier)  # The deadline may have cut a tool short.
        answer.MergeFrom(consultation.spent)
        answer.tool_calls.extend(toolbox.calls)
        if answer.text:
            answer.evidence.extend(dossier.evidence(reasoner.citations.cited))
        if not answer.shortfall:
            await slot.keep(answer)
        return answer


async def _outcome(reasoner: Reasoner, ends_at: float, insist: bool) -> pb.Answer:
    answer = pb.Answer()
    try:
        async with asyncio.timeout(ends_at - time.monotonic()):
            await reasoner.run()
    except TimeoutError:
        answer.shortfall = pb.SHORTFALL_DEADLINE
        answer.shortfall_cause = "Time ran out; allow more, or ask at a lower level."
    except BudgetSpent as spent:
        answer.shortfall, answer.shortfall_cause = pb.SHORTFALL_BUDGET, str(spent)
    except ModelUnavailable as failure:
        if insist:
            raise
        log.warning("A question got no finished answer: %s", failure)
        answer.shortfall, answer.shortfall_cause = pb.SHORTFALL_MODEL_FAILED, str(failure)
    reasoner.settle_for_draft()
    answer.text, answer.dropped_citations = reasoner.text, reasoner.citations.dropped
    answer.truncated = answer.shortfall == pb.SHORTFALL_DEADLINE or bool(
        answer.shortfall and answer.text
    )
    return answer


def _fill_with_evidence(answer: pb.Answer, question: Question, dossier: Dossier) -> None:
    text, cited = digest(
        dossier, question.text, question.observed_name, _IN_BRIEF[answer.shortfall]
    )
    if question.schema:
        text = json.dumps(question.schema.placeholder(text))
        cited = {number for number in cited if f"[{number}]" in text}
    answer.text, answer.model = text, ""
    answer.evidence.extend(dossier.evidence(cited))
