"""Serves search."""

from peerage.v1 import context_pb2 as pb
from peerage.v1.messages_pb2 import Passage
from peerage_context.ranking.candidates import Hit
from peerage_context.ranking.steps import steps_named
from peerage_context.search.recall import Recall
from peerage_context.search.relevance import checked_floor, relevant
from peerage_domain.errors import InvalidArgument
from peerage_domain.validation import (
    MAX_MESSAGE_CHARS,
    bounded,
    check_size,
    clean_text,
    optional_moment,
)
from peerage_runtime.request_filters import filter_in
from peerage_store.reads.beliefs import BeliefView
from peerage_store.reads.catalog import locate, read_bounds
from peerage_store.reads.filters import Resource
from peerage_store.reads.messages import MessageView, message_from
from peerage_store.statements import Pool

# With a floor, at least so many of the best conclusions are held against it.
MEASURED = 25


class Searches:
    def __init__(self, pool: Pool, recall: Recall) -> None:
        self._pool = pool
        self._recall = recall

    async def SearchMessages(self, request: pb.SearchMessagesRequest) -> pb.SearchMessagesResponse:
        query, limit = _query_and_limit(request)
        skipped, floor = steps_named(request.skip_steps), checked_floor(request.min_relevance)
        place = await locate(
            self._pool,
            request.workspace_id,
            sessions=[request.session_id],
            peers=[request.author_id, request.witness_id],
        )
        view = MessageView(
            await read_bounds(self._pool, place.workspace, request.limits),
            session=place.session_if_named(request.session_id),
            author=place.peer_if_named(request.author_id),
            witness=place.peer_if_named(request.witness_id),
            filter=await filter_in(request, Resource.MESSAGE),
        )
        if not query:
            return pb.SearchMessagesResponse()
        asked_at = optional_moment(request, "asked_at")
        measured = floor if floor or not request.skip_passages else None
        recalled = await self._recall.messages(view, query, limit, asked_at, skipped, measured)
        return pb.SearchMessagesResponse(
            hits=[_message_hit(hit, request.workspace_id) for hit in recalled.hits],
            lag=recalled.lag,
            embedder=self._recall.embedder,
            reranker=self._recall.reranker,
        )

    async def SearchConclusions(
        self, request: pb.SearchConclusionsRequest
    ) -> pb.SearchConclusionsResponse:
        query, limit = _query_and_limit(request)
        floor = checked_floor(request.min_relevance)
        place = await locate(
            self._pool, request.workspace_id, peers=[request.observer_id, request.observed_id]
        )
        view = BeliefView(
            await read_bounds(self._pool, place.workspace, request.limits),
            observer=place.peer_if_named(request.observer_id),
            observed=place.peer_if_named(request.observed_id),
            self_knowledge=not (request.observer_id or request.every_observer),
            grouped=request.every_observer,
            filter=await filter_in(request, Resource.CONCLUSION),
        )
        if not query:
            return pb.SearchConclusionsResponse()
        wanted = max(limit, MEASURED) if floor else limit
        recalled = await self._recall.conclusions(view, query, wanted, max_distance_in(request))
        best = (await relevant(recalled.search, place.workspace.key, recalled.hits, floor))[:limit]
        rows = [row for row, _ in best]
        found = await view.conclusions(self._pool, rows, sources=request.include_sources)
        hits = [
            pb.ConclusionHit(
                conclusion=conclusion, score=c.score, reasons=c.reasons, relevance=c.relevance
            )
            for conclusion, (_, c) in zip(found, best, strict=True)
        ]
        return pb.SearchConclusionsResponse(hits=hits, lag=recalled.lag)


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


def max_distance_in(request: pb.SearchConclusionsRequest | pb.Selection) -> float | None:
    if not request.HasField("max_distance"):
        return None
    if not 0 <= request.max_distance <= 1:
        raise InvalidArgument("max_distance must be from 0 to 1.")
    return request.max_distance


def _query_and_limit(
    request: pb.SearchMessagesRequest | pb.SearchConclusionsRequest,
) -> tuple[str, int]:
    check_size("query", request.query, MAX_MESSAGE_CHARS)
    return clean_text(request.query).strip(), bounded("limit", request.limit, default=10, most=100)
