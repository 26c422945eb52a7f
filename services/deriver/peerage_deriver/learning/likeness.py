"""Asks the index which of a peer's conclusions are like some texts."""

from peerage.internal.v1.index_pb2 import FindSimilarRequest
from peerage.internal.v1.index_pb2_grpc import IndexServiceStub
from peerage_deriver.learning.holdings import Observed
from peerage_domain.words import without_subject
from peerage_runtime.rpc_client import Dispatcher, channel_to

# Covered sentences, paraphrases and other observers' conclusions take some of these places.
NEIGHBOURS = 16


class Likeness:
    def __init__(self, backend: Dispatcher) -> None:
        self._index = IndexServiceStub(channel_to(backend))

    async def neighbours(self, observed: Observed, texts: list[str]) -> list[dict[int, float]]:
        """For each text, conclusions and their similarity to it, most alike first."""
        if not texts:
            return []
        found = await self._index.FindSimilar(
            FindSimilarRequest(
                workspace_key=observed.workspace.key,
                observed_key=observed.key,
                texts=[without_subject(text, observed.name) for text in texts],
                limit=NEIGHBOURS,
            )
        )
        return [dict(zip(r.conclusion_keys, r.similarities, strict=True)) for r in found.results]
