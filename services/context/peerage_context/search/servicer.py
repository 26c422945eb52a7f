"""Serves the SearchMessages and SearchConclusions RPCs."""

from peerage.v1 import context_pb2 as pb
from peerage.v1.messages_pb2 import Passage
from peerage_context.ranking.candidates import Hit
from peerage_context.ranking.steps import steps_named
from peerage_context.search.relevance import relevant
from peerage_context.search.request import checked_floor, max_distance_in, query_and_limit
from peerage_context.search.searcher import Searcher
from peerage_domain.validation import (
    optional_moment,
)
from peerage_runtime.request_filters import filter_in
from peerage_store.reads.beliefs import BeliefView
from peerage_store.reads.catalog import locate, read_bounds
from peerage_store.reads.filters import Resource
from peerage_store.reads.messages import MessageView, message_from
from peerage_store.statements import Pool

# With `min_relevance`, at least this many of the best conclusions are tested against it.
MEASURED = 25


class Searches:
    def __init__(self, pool: Pool, searcher: Searcher) -> None:
        self._pool = pool
        self._searcher = searcher

    async def SearchMessages(self, request: pb.SearchMessagesRequest) -> pb.SearchMessagesResponse:
        query, limit = query_and_limit(request)
        skipped, floor = steps_named(request.skip_steps), checked_floor(request.min_relevance)
        resolved = await locate(
            self._pool,
            request.workspace_id,
            sessions=[request.session_id],
            peers=[request.author_id, request.witness_id],
        )
        view = MessageView(
            await read_bounds(self._pool, resolved.workspace, request.limits),
            session=resolved.session_if_named(request.session_id),
            author=resolved.peer_if_named(request.author_id),
            witness=resolved.peer_if_named(request.witness_id),
            filter=await filter_in(request, Resource.MESSAGE),
        )
        if not query:
            return pb.SearchMessagesResponse()
        asked_at = optional_moment(request, "asked_at")
        measured = floor if floor or not request.skip_passages else None
        result = await self._searcher.messages(view, query, limit, asked_at, skipped, measured)
        return pb.SearchMessagesResponse(
            hits=[_message_hit(hit, request.workspace_id) for hit in result.hits],
            lag=result.lag,
            embedder=self._searcher.embedder,
            reranker=self._searcher.reranker,
        )

    async def SearchConclusions(
        self, request: pb.SearchConclusionsRequest
    ) -> pb.SearchConclusionsResponse:
        query, limit = query_and_limit(request)
        floor = checked_floor(request.min_relevance)
        resolved = await locate(
            self._pool, request.workspace_id, peers=[request.observer_id, request.observed_id]
        )
        view = BeliefView(
            await read_bounds(self._pool, resolved.workspace, request.limits),
            observer=resolved.peer_if_named(request.observer_id),
            observed=resolved.peer_if_named(request.observed_id),
            self_knowledge=not (request.observer_id or request.every_observer),
            grouped=request.every_observer,
            filter=await filter_in(request, Resource.CONCLUSION),
        )
        if not query:
            return pb.SearchConclusionsResponse()
        wanted = max(limit, MEASURED) if floor else limit
        result = await self._searcher.conclusions(view, query, wanted, max_distance_in(request))
        best = (await relevant(result.search, resolved.workspace.key, result.hits, floor))[:limit]
        rows = [row for row, _ in best]
        found = await view.conclusions(self._pool, rows, sources=request.include_sources)
        hits = [
            pb.ConclusionHit(
                conclusion=conclusion, score=c.score, reasons=c.reasons, relevance=c.relevance
            )
            for conclusion, (_, c) in zip(found, best, strict=True)
        ]
        return pb.SearchConclusionsResponse(hits=hits, lag=result.lag)


def _message_hit(hit: Hit, workspace: str) -> pb.MessageHit:
    row, candidate = hit
    start, end = candidate.passage
    return pb.MessageHit(
        message=message_from(row, workspace),
        score=candidate.score,
        reasons=candidate.reasons,
        relevance=candidate.relevance,
        passage=Passage(start=start, end=end, text=row["content"][start:end]) if end else None,
    )
