"""Loads one corpus into a workspace of its own, and asks its questions."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby

from peerage import AsyncClient
from peerage.v1.context_pb2 import SearchMessagesResponse
from peerage.v1.dialectic_pb2 import Answer
from peerage_cli.evaluation.corpus import Corpus, Question, Turn
from peerage_cli.evaluation.grader import is_correct, token_f1
from peerage_cli.evaluation.results import GradedAnswer, Result
from peerage_domain.validation import MAX_MESSAGE_CHARS
from peerage_models.chat.model import ChatModel

BATCH = 100
# A batch is sent before it holds more than this, to stay under the limit on a request's size.
BATCH_CHARS = 500_000
SESSIONS = 5
WAIT_SECONDS = 30


class ServerNotReady(Exception):
    """The server is not in a state whose results would mean anything."""


@dataclass(frozen=True, slots=True)
class CorpusPlan:
    name: str
    limit: int
    reasoning: bool
    # Steps to leave out, one at a time.
    without: tuple[str, ...]
    # The reasoning level to answer at; empty for recall alone.
    level: str
    judge_model: str

    def workspace_for(self, corpus: Corpus) -> str:
        return f"{self.name}-{corpus.digest()}{'' if self.reasoning else '-plain'}"


class CorpusRun:
    def __init__(
        self, client: AsyncClient, corpus: Corpus, plan: CorpusPlan, judge: ChatModel | None
    ) -> None:
        self._client = client
        self._corpus = corpus
        self._plan = plan
        self._judge = judge
        # By the server's id.
        self._turns: dict[str, Turn] = {}

    async def load(self, progress: Callable[[int], None]) -> None:
        """Safe to repeat: a session is continued from the last message that it holds."""
        derive = {"enabled": self._plan.reasoning}
        await self._client.configure(configuration={"reasoning": derive, "summary": derive})
        by_session = sorted(self._corpus.messages, key=lambda turn: turn.session)
        sessions = {name: list(turns) for name, turns in groupby(by_session, lambda t: t.session)}
        for name in dict.fromkeys(turn.session for turn in self._corpus.messages):
            await self._load_session(name, sessions[name])
            progress(len(sessions[name]))

    async def ask(self, key: str, question: Question) -> Result:
        found = await self._search(question)
        result = Result(
            key=key,
            kind=question.kind,
            question=question.text,
            embedder=found.embedder,
            reranker=found.reranker,
        )
        if question.evidence:
            result.recall = self._recall(question, found)
            result.session_hit = self._hits_a_session(question, found)
            for step in self._plan.without:
                result.recall_without[step] = self._recall(
                    question, await self._search(question, step)
                )
        if self._plan.level:
            result.answer = await self._answer(question)
        return result

    async def _load_session(self, name: str, turns: list[Turn]) -> None:
        members: dict[str, dict[str, bool]] = {turn.peer: {} for turn in turns}
        await self._client.call("EnsureSession", session_id=name, members=members)
        ids = [message.id async for message in self._client.each("ListMessages", session_id=name)]
        pieces = [(turn, piece) for turn in turns for piece in _pieces(turn.text)]
        while len(ids) < len(pieces):
            batch = [_message(turn, piece) for turn, piece in pieces[len(ids) :][:BATCH]]
            while sum(len(str(message["content"])) for message in batch) > BATCH_CHARS:
                batch.pop()
            written = await self._client.call("AddMessages", session_id=name, messages=batch)
            if len(written.messages) < len(batch):
                raise ServerNotReady("Some of the messages were forgotten; use another --name.")
            ids += [message.id for message in written.messages]
        self._turns.update(zip(ids, (turn for turn, _ in pieces), strict=False))

    async def _search(self, question: Question, *skipped: str) -> SearchMessagesResponse:
        found: SearchMessagesResponse = await self._client.call(
            "SearchMessages",
            query=question.text,
            limit=self._plan.limit,
            asked_at=question.asked_at,
            skip_steps=skipped,
        )
        if found.lag.embedder_failed or found.lag.reranker_failed:
            raise ServerNotReady("The server's embedder or reranker is not answering.")
        if any(hit.message.id not in self._turns for hit in found.hits):
            raise ServerNotReady(
                f"{self._client.workspace} holds other messages; use another --name."
            )
        return found

    def _recall(self, question: Question, found: SearchMessagesResponse) -> float:
        evidence = set(question.evidence)
        hits = {self._turns[hit.message.id].id for hit in found.hits}
        return len(evidence & hits) / len(evidence)

    def _hits_a_session(self, question: Question, found: SearchMessagesResponse) -> bool:
        first = list(dict.fromkeys(hit.message.session_id for hit in found.hits))[:SESSIONS]
        return any(t.session in first for t in self._corpus.messages if t.id in question.evidence)

    async def _answer(self, question: Question) -> GradedAnswer:
        steps = self._client.stream(
            "Chat",
            query=question.text,
            reasoning_level=f"REASONING_LEVEL_{self._plan.level.upper()}",
            asked_at=question.asked_at,
        )
        answer: Answer = [step async for step in steps][-1].answer
        if answer.evidence and not answer.model:
            raise ServerNotReady(f"No chat model answered. {answer.shortfall_cause}".strip())
        tokens = answer.input_tokens + answer.output_tokens
        graded = GradedAnswer(text=answer.text, model=answer.model, tokens=tokens)
        if question.answer:
            graded.f1 = token_f1(answer.text, question.answer)
            if self._judge:
                graded.correct = await is_correct(self._judge, question, answer.text)
        return graded


async def wait_for_memory(client: AsyncClient) -> None:
    while not (waited := await client.call("WaitForMemory", timeout_seconds=WAIT_SECONDS)).ready:
        if waited.failures:
            raise ServerNotReady(f"Background work is failing: {waited.failures[0].cause}")


def _pieces(text: str) -> list[str]:
    """A turn too long for one message is sent as several, and any of them counts as it."""
    return [text[at : at + MAX_MESSAGE_CHARS] for at in range(0, len(text), MAX_MESSAGE_CHARS)]


def _message(turn: Turn, text: str) -> dict[str, object]:
    offset = (turn.time.utcoffset() or timedelta()) // timedelta(minutes=1)
    return {
        "peer_id": turn.peer,
        "content": text,
        "created_at": turn.time,
        "utc_offset_minutes": offset,
    }
