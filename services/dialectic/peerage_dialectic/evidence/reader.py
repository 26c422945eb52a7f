"""Reads evidence for a question, always within what the question's observer may see."""

from dataclasses import replace
from datetime import datetime
from unicodedata import normalize

import grpc

from peerage.v1 import context_pb2
from peerage.v1.conclusions_pb2 import Conclusion
from peerage.v1.context_pb2_grpc import ContextServiceStub
from peerage.v1.dialectic_pb2 import Evidence
from peerage_dialectic.evidence.evidence_set import EvidenceSet
from peerage_dialectic.evidence.lines import beliefs_in, messages_in
from peerage_dialectic.evidence.messages import prepared
from peerage_dialectic.question import Question
from peerage_dialectic.spans import retrieval_span
from peerage_store.reads.beliefs import BeliefView
from peerage_store.reads.messages import MessageView, message_from
from peerage_store.reads.topics import Topic, beliefs_on, entities_in, names_for, with_past
from peerage_store.statements import Clause, Pool, Row, Statement, Statements

SQL = Statements(__package__, "reader")

_WHOLE_SESSION = (0, 2**62)


class EvidenceReader:
    def __init__(self, pool: Pool, channel: grpc.aio.Channel, question: Question) -> None:
        self._pool = pool
        self._context = ContextServiceStub(channel)
        self._question = question
        self._request = question.request
        self._messages = MessageView(
            question.bounds, session=question.session, witness=question.observer
        )
        self._beliefs = BeliefView(
            question.bounds, observer=question.observer, self_knowledge=question.observer is None
        )

    async def record_inputs(self, evidence: EvidenceSet) -> None:
        """Records the evidence, so that its erasure is noticed. Call it after each addition."""
        inputs, items = self._question.inputs, [entry.item for entry in evidence.entries]
        inputs.messages.update(messages_in(items))
        await inputs.add_beliefs(self._pool, beliefs_in(items))

    async def confirm_inputs(self) -> None:
        await self._question.inputs.confirm(self._pool)

    async def conclusions(self, query: str, limit: int) -> list[Evidence]:
        search = context_pb2.SearchConclusionsRequest(
            workspace_id=self._request.workspace_id,
            query=query,
            limit=limit,
            observer_id=self._request.observer_id,
            observed_id=self._question.observed_name,
            limits=self._request.limits,
            include_sources=True,
        )
        with retrieval_span("conclusions"):
            found = await self._context.SearchConclusions(search)
        return [
            Evidence(conclusion=hit.conclusion, relevance=_share(hit.score, found.hits[0].score))
            for hit in found.hits
        ]

    async def messages(self, query: str, limit: int) -> list[Evidence]:
        search = context_pb2.SearchMessagesRequest(
            workspace_id=self._request.workspace_id,
            query=query,
            limit=limit,
            session_id=self._request.session_id,
            witness_id=self._request.observer_id,
            limits=self._request.limits,
        )
        search.asked_at.FromDatetime(self._question.asked_at)
        with retrieval_span("messages"):
            found = await self._context.SearchMessages(search)
        return await self._prepared(
            [
                Evidence(
                    message=hit.message,
                    passage=hit.passage,
                    relevance=_share(hit.score, found.hits[0].score),
                )
                for hit in found.hits
            ]
        )

    async def profile(self, limit: int) -> tuple[list[Evidence], list[Evidence]]:
        """Returns the card, and the vital beliefs followed by the newest ones."""
        observed = self._question.observed_name
        with retrieval_span("profile"):
            if not observed:
                return [], await self._held(await self._beliefs.newest(self._pool, limit))
            found = await self._context.GetRepresentation(
                context_pb2.GetRepresentationRequest(
                    workspace_id=self._request.workspace_id,
                    observer_id=self._request.observer_id or observed,
                    observed_id=observed,
                    selection=context_pb2.Selection(max_conclusions=limit),
                    limits=self._request.limits,
                    include_card=self._question.configuration.peer_card.use,
                    include_sources=True,
                )
            )
            return await self._card(found), [
                Evidence(conclusion=held) for held in found.representation.conclusions
            ]

    async def listing(self, topic: Topic, limit: int) -> tuple[list[Evidence], int]:
        """The latest conclusions on it, oldest first, and their total. Past ones are included."""
        view = replace(self._beliefs, observed=self._question.observed, history=True)
        with retrieval_span("listing"):
            if topic.names:
                known = await entities_in(self._pool, view)
                topic = replace(topic, names=[n for x in topic.names for n in names_for(known, x)])
            rows, total = await beliefs_on(self._pool, view, topic, limit)
            return await self._held(rows), total

    async def recent_turns(self, limit: int) -> list[Evidence]:
        """Newest first: the session's, or else the peer's own since the question last ran."""
        question = self._question
        if question.session is not None and limit:
            with retrieval_span("recent_turns"):
                rows = await self._messages.newest(self._pool, limit, between=_WHOLE_SESSION)
            return await self._said(rows)
        if question.since is None:
            return []
        own = replace(self._messages, author=question.observed)
        among = SQL.after.clause(start=question.since)
        return await self._scan("recent_turns", SQL.latest, own, among, question.level.hits)

    async def grep(self, phrase: str, limit: int) -> list[Evidence]:
        among = SQL.containing.clause(
            composed=normalize("NFC", phrase), decomposed=normalize("NFD", phrase)
        )
        return await self._scan("grep", SQL.latest, self._messages, among, limit)

    async def between(self, start: datetime, end: datetime, limit: int) -> list[Evidence]:
        among = SQL.between.clause(start=start, end=end)
        return await self._scan("date_range", SQL.earliest, self._messages, among, limit)

    async def support_of(self, conclusion: Conclusion) -> list[Evidence]:
        """Its premises, replaced ones included, and the messages behind it."""
        view = with_past(self._beliefs)
        sources = [source.message_id for source in conclusion.sources]
        with retrieval_span("premises"):
            named = await view.by_public_ids(self._pool, list(conclusion.premise_ids))
            # A look-up by id finds any state, so the premises are read again as they now stand.
            rows = await view.for_conclusions(self._pool, sorted(r["conclusion_id"] for r in named))
            premises = await self._held(rows)
            return premises + await self._said(
                await self._messages.by_public_ids(self._pool, sources)
            )

    async def _card(self, found: context_pb2.GetRepresentationResponse) -> list[Evidence]:
        lines = found.card.lines
        known = {c.id: Evidence(conclusion=c) for c in found.representation.conclusions}
        if missing := {line.conclusion_id for line in lines} - {"", *known}:
            rows = await self._beliefs.by_public_ids(self._pool, list(missing))
            known |= {item.conclusion.id: item for item in await self._held(rows)}
        return [
            known[line.conclusion_id] if line.conclusion_id else Evidence(card_line=line.text)
            for line in lines
            if not line.conclusion_id or line.conclusion_id in known
        ]

    async def _scan(
        self, source: str, order: Statement, view: MessageView, among: Clause, limit: int
    ) -> list[Evidence]:
        among &= SQL.in_own_sessions.clause(workspace=self._question.workspace.key)
        with retrieval_span(source):
            rows = await order.rows(self._pool, listing=view.listing(), among=among, limit=limit)
        return await self._said(rows)

    async def _held(self, rows: list[Row]) -> list[Evidence]:
        held = await self._beliefs.conclusions(self._pool, rows, sources=True)
        return [Evidence(conclusion=conclusion) for conclusion in held]

    async def _said(self, rows: list[Row]) -> list[Evidence]:
        workspace = self._request.workspace_id
        return await self._prepared([Evidence(message=message_from(r, workspace)) for r in rows])

    async def _prepared(self, said: list[Evidence]) -> list[Evidence]:
        return await prepared(self._pool, said, self._messages, self._beliefs)


def _share(score: float, best: float) -> float:
    return min(max(score / best, 0), 1) if best > 0 else 1
