"""Chooses the conclusions for a representation."""

from peerage.v1 import context_pb2 as pb
from peerage_context.recall import Recall
from peerage_context.searching import max_distance_in
from peerage_domain.memory import Standing
from peerage_domain.validation import bounded, check_size, clean_text
from peerage_store.beliefs import BeliefView
from peerage_store.statements import Pool, Row

MAX_CONCLUSIONS = 100
MAX_QUERY_CHARS = 100_000
LEAST_QUERY_PLACES = 5
# So many of the query's hits lead, and standing guidance follows them: some clients keep only
# the first five lines.
LEADING_HITS = 2


class Selector:
    def __init__(self, pool: Pool, recall: Recall) -> None:
        self._pool = pool
        self._recall = recall

    async def select(
        self, view: BeliefView, selection: pb.Selection, places: int = MAX_CONCLUSIONS
    ) -> tuple[list[Row], pb.IndexLag]:
        """Best first. The caller has `places` for no more than so many."""
        most = bounded(
            "max_conclusions", selection.max_conclusions, default=25, most=MAX_CONCLUSIONS
        )
        hits, lag = await self._hits(view, selection, most)
        assured, repeated = max(1, most // 3), []
        async with self._pool.acquire() as db:
            guidance = await view.with_standing(db, Standing.GUIDANCE, max(1, 2 * most // 3))
            if selection.include_most_frequent:
                repeated = await view.most_repeated(db, most // (3 if hits else 2))
            newest = await view.newest(db, min(most, places))
        ordered = [
            *hits[:LEADING_HITS],
            *guidance[:assured],
            *hits[LEADING_HITS:],
            *repeated,
            *guidance[assured:],
            *newest,
        ]
        return list({row["id"]: row for row in ordered}.values())[:most], lag

    async def _hits(
        self, view: BeliefView, selection: pb.Selection, most: int
    ) -> tuple[list[Row], pb.IndexLag]:
        check_size("query", selection.query, MAX_QUERY_CHARS)
        default = max(LEAST_QUERY_PLACES, most // 3)
        places = bounded("query_top_k", selection.query_top_k, default=default, most=100)
        distance = max_distance_in(selection)
        if not (query := clean_text(selection.query).strip()):
            return [], pb.IndexLag()
        recalled = await self._recall.conclusions(view, query, min(places, most), distance)
        return [row for row, _ in recalled.hits], recalled.lag
