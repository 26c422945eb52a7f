"""Serves FindSimilar, by which the deriver finds the stored conclusions most like new ones."""

from peerage.internal.v1 import index_pb2 as pb
from peerage_context.index.cues import WORDINGS
from peerage_context.index.index import Index
from peerage_context.index.store import Where
from peerage_domain.errors import NotFound
from peerage_runtime.offload import background_workspace
from peerage_store.reads.catalog import workspace_by_key
from peerage_store.statements import Pool


class SimilarConclusions:
    def __init__(self, pool: Pool, index: Index) -> None:
        self._pool = pool
        self._index = index

    async def FindSimilar(self, request: pb.FindSimilarRequest) -> pb.FindSimilarResponse:
        workspace = await workspace_by_key(self._pool, request.workspace_key)
        if workspace is None:
            raise NotFound("workspace", str(request.workspace_key))
        # Its hundred searches must take turns with requests, like the worker that asks for them.
        background_workspace.set(workspace.key)
        indexer, peers = self._index.conclusions.dense, [request.observed_key]
        generation = (await indexer.collection.readable(workspace.key))[0]
        await self._index.index_tail(workspace, {indexer: generation}, peers)
        response, wordings = pb.FindSimilarResponse(), Where(workspace.key, peers, WORDINGS)
        for vector in await generation.encoder.encode(request.texts):
            matches = await indexer.search(generation, vector, wordings, request.limit)
            response.results.add(
                conclusion_keys=[match.address.key for match in matches],
                similarities=[match.score for match in matches],
            )
        return response
