"""Answers a question from the cache, with a model, or else by listing the evidence."""

import asyncio
import json
import logging
import time
from collections.abc import Callable

from peerage.v1 import dialectic_pb2 as pb
from peerage_dialectic.cache import CacheSlot
from peerage_dialectic.evidence.evidence_set import EvidenceSet
from peerage_dialectic.evidence.fallback_answer import NO_EVIDENCE, fallback_answer
from peerage_dialectic.evidence.first_search import first_search
from peerage_dialectic.evidence.reader import EvidenceReader
from peerage_dialectic.evidence.tools import Toolbox
from peerage_dialectic.question import Question
from peerage_dialectic.reasoning.model_calls import ModelCalls
from peerage_dialectic.reasoning.prompt import PromptLimit
from peerage_dialectic.reasoning.reasoner import Reasoner
from peerage_dialectic.spans import agent_span
from peerage_domain.errors import ModelUnavailable
from peerage_runtime.models.budget import BudgetSpent, billed_to
from peerage_runtime.rpc.client import channel_to
from peerage_runtime.service import Resources
from peerage_runtime.settings import Task
from peerage_store.trace_context import current_trace_id

log = logging.getLogger(__name__)

_SHORTFALL_TEXT = {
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
        self._channel = channel_to(resources.services)
        self._learned_limits = {task: PromptLimit() for task in Task}

    async def answer(
        self, question: Question, ends_at: float, send: Send, *, raise_failures: bool = False
    ) -> pb.Answer:
        """`send` gets the text in pieces. A model's failure is raised only if `raise_failures`.

        The caller confirms `question.inputs` before it passes on or stores any of the text.
        """
        with agent_span(f"dialectic.{question.level.task}") as span:
            reader = EvidenceReader(self._pool, self._channel, question)
            evidence = await first_search(reader, question)
            answer = await self._from_model(
                question, reader, evidence, ends_at, send, raise_failures
            )
            if not answer.text:
                _fill_with_evidence(answer, question, evidence)
                send(answer.text)
            answer.reasoning_level = question.level.number
            answer.trace_id = current_trace_id()
            span.set_attribute("peerage.answer.cached", answer.cached)
            span.set_attribute("peerage.answer.shortfall", pb.Shortfall.Name(answer.shortfall))
        return answer

    async def _from_model(
        self,
        question: Question,
        reader: EvidenceReader,
        evidence: EvidenceSet,
        ends_at: float,
        send: Send,
        raise_failures: bool,
    ) -> pb.Answer:
        """A model's answer, fresh or cached. Its text is empty if there was none."""
        task = question.level.task
        if not evidence.entries:
            return pb.Answer(shortfall=pb.SHORTFALL_NO_EVIDENCE, shortfall_cause=NO_EVIDENCE)
        if (model := self._models.for_task(task)) is None:
            cause = "No chat model is set; set PEERAGE_LLM_BASE_URL and PEERAGE_LLM_MODEL."
            return pb.Answer(shortfall=pb.SHORTFALL_NO_MODEL, shortfall_cause=cause)
        slot = CacheSlot(self._pool, question, evidence, self._settings.model_for(task))
        if cached := await slot.find(reader):
            send(cached.text)
            return cached
        model_calls = ModelCalls(
            model, self._learned_limits[task], question, evidence, ends_at, reader.confirm_inputs
        )
        toolbox = Toolbox(reader, question, evidence)
        reasoner = Reasoner(model_calls, toolbox, send)
        with billed_to(self._pool, question.workspace.key, question.observed):
            # A placeholder for JSON would hide the failure from a client that reads only the text.
            answer = await _outcome(
                reasoner, ends_at, raise_failures or question.schema is not None
            )
        await reader.record_inputs(evidence)  # The deadline may have cut a tool short.
        answer.MergeFrom(model_calls.spent)
        answer.tool_calls.extend(toolbox.calls)
        if answer.text:
            answer.evidence.extend(evidence.to_proto(reasoner.citations.cited))
        if not answer.shortfall:
            await slot.keep(answer)
        return answer


async def _outcome(reasoner: Reasoner, ends_at: float, raise_failures: bool) -> pb.Answer:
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
        if raise_failures:
            raise
        log.warning("A question got no finished answer: %s", failure)
        answer.shortfall, answer.shortfall_cause = pb.SHORTFALL_MODEL_FAILED, str(failure)
    reasoner.use_draft()
    answer.text, answer.dropped_citations = reasoner.text, reasoner.citations.dropped
    answer.truncated = answer.shortfall == pb.SHORTFALL_DEADLINE or bool(
        answer.shortfall and answer.text
    )
    return answer


def _fill_with_evidence(answer: pb.Answer, question: Question, evidence: EvidenceSet) -> None:
    text, cited = fallback_answer(
        evidence, question.text, question.observed_name, _SHORTFALL_TEXT[answer.shortfall]
    )
    if question.schema:
        text = json.dumps(question.schema.placeholder(text))
        cited = {number for number in cited if f"[{number}]" in text}
    answer.text, answer.model = text, ""
    answer.evidence.extend(evidence.to_proto(cited))
