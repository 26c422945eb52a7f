"""Reorders the best hits with the optional reranker."""

from peerage.v1.context_pb2 import IndexLag
from peerage_context.ranking.candidates import Hit, best_hits_first
from peerage_context.ranking.steps import RankingStep
from peerage_context.search.rerank_client import Reranker
from peerage_domain.errors import ModelUnavailable

# The fewest hits that the reranker is given.
SHORTLIST = 30
READ_CHARS = 2000
# More than the other steps add in most searches, yet they still count: it sees no neighbours.
WEIGHT = 4.0


async def rerank(reranker: Reranker, query: str, hits: list[Hit], lag: IndexLag) -> list[Hit]:
    if len(hits) < 2:
        return hits
    texts = [
        f"{row.get('peer_name') or row['observed_name']}: {row['content'][:READ_CHARS]}"
        for row, _ in hits
    ]
    try:
        scores = await reranker.relevance(query[:READ_CHARS], texts)
    except ModelUnavailable:
        lag.reranker_failed = True
        return hits
    low, spread = min(scores), max(scores) - min(scores) or 1
    for (_, candidate), score in zip(hits, scores, strict=True):
        candidate.add(RankingStep.RERANKER, WEIGHT * (score - low) / spread)
    return best_hits_first(hits)
