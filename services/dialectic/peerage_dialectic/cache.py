"""Caches answers, so that the same question over the same evidence needs no model call."""

import copy
import hmac
import json
from contextlib import suppress

from peerage.v1.dialectic_pb2 import Answer, Evidence
from peerage_dialectic.evidence.evidence_set import EvidenceSet
from peerage_dialectic.evidence.reader import EvidenceReader
from peerage_dialectic.evidence.tools import Toolbox
from peerage_dialectic.question import Question
from peerage_dialectic.reasoning.prompt import setting_of
from peerage_domain.configuration import instructions_for
from peerage_store.database import transaction
from peerage_store.erasure.lock import Outdated
from peerage_store.statements import Executor, Pool, Statements

SQL = Statements(__package__, "cache")


class CacheSlot:
    """The cache entry for one question and the evidence from its first search."""

    def __init__(self, pool: Pool, question: Question, evidence: EvidenceSet, model: str) -> None:
        self._pool = pool
        self._question = question
        self._evidence = evidence
        self._model = model
        self._key = self._digest(evidence)

    async def find(self, reader: EvidenceReader) -> Answer | None:
        """A cached answer is used only if its tool calls, made again, find the same evidence."""
        workspace = self._question.workspace.key
        row = await SQL.find.row(self._pool, workspace=workspace, key=self._key)
        if row is None:
            return None
        answer = Answer.FromString(row["answer"])
        evidence = copy.deepcopy(self._evidence) if answer.tool_calls else self._evidence
        toolbox = Toolbox(reader, self._question, evidence)
        for call in answer.tool_calls:
            await toolbox.run(call.name, json.loads(call.arguments_json))
        if self._digest(evidence) != row["evidence_digest"]:
            return None
        cited = {item.number for item in answer.evidence}
        del answer.evidence[:]
        answer.evidence.extend(evidence.to_proto(cited))
        return answer

    async def keep(self, answer: Answer) -> None:
        kept = Answer(
            text=answer.text,
            evidence=[Evidence(number=item.number) for item in answer.evidence if item.cited],
            model=answer.model,
            truncated=answer.truncated,
            tool_calls=answer.tool_calls,
            dropped_citations=answer.dropped_citations,
            cached=True,
        )
        with suppress(Outdated):
            async with transaction(self._pool) as tx:
                await self._question.inputs.lock(tx)
                await SQL.keep.run(
                    tx,
                    workspace=self._question.workspace.key,
                    key=self._key,
                    evidence_digest=self._digest(self._evidence),
                    answer=kept.SerializeToString(),
                )

    def _digest(self, evidence: EvidenceSet) -> bytes:
        question = self._question
        inputs = [
            [self._model, question.level.task, question.text, setting_of(question)],
            [question.observer, question.observed, question.session, question.bounds.sessions],
            [str(question.bounds.as_of), question.request.response_schema_json],
            instructions_for(question.configuration, "dialectic"),
            [evidence.caveat, *(entry.line for entry in evidence.entries)],
        ]
        return hmac.digest(question.workspace.hash_key, json.dumps(inputs).encode(), "sha256")


async def expire_cache(db: Executor) -> None:
    """Entries are kept for a day, since the key includes the date in the prompt."""
    await SQL.expire.run(db)


async def clear_cache(db: Executor, workspace: int) -> None:
    await SQL.clear.run(db, workspace=workspace)
