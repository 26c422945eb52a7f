"""Asks the index which of a peer's conclusions are like some texts."""

from dataclasses import dataclass

from peerage.internal.v1.index_pb2 import FindSimilarRequest
from peerage.internal.v1.index_pb2_grpc import IndexServiceStub
from peerage_deriver.memory.beliefs import Belief, ObservedPeer
from peerage_domain.text.words import without_subject
from peerage_runtime.rpc.client import RpcCaller, channel_to
from peerage_store.statements import Executor

# Hidden excerpts, merged notes and other observers' conclusions take some of these places.
NEIGHBOURS = 16


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    """A belief, and its observer's other beliefs with their similarity, most similar first."""

    belief: Belief
    neighbours: dict[Belief, float]

    def nearest_earlier(self) -> Belief | None:
        return next((other for other in self.neighbours if other.key < self.belief.key), None)

    def familiarity(self) -> float:
        """Its similarity to the closest earlier belief. A low value means that it is surprising."""
        nearest = self.nearest_earlier()
        return self.neighbours[nearest] if nearest else -1


class SimilaritySearch:
    def __init__(self, services: RpcCaller) -> None:
        self._index = IndexServiceStub(channel_to(services))

    async def neighbourhoods(
        self, db: Executor, observed: ObservedPeer, beliefs: list[Belief]
    ) -> list[Neighbourhood]:
        """Each text is looked up once, however many observers hold it."""
        if not beliefs:
            return []
        texts = list({belief.content: None for belief in beliefs})
        alike = dict(zip(texts, await self.neighbours(db, observed, texts), strict=True))
        heads = await observed.heads(db, (key for found in alike.values() for key in found))
        found = [Neighbourhood(belief, {}) for belief in beliefs]
        for around in found:
            belief = around.belief
            for key, similarity in alike[belief.content].items():
                if (other := heads[key].get(belief.observer)) and other.key != belief.key:
                    around.neighbours.setdefault(other, similarity)
        return found

    async def neighbours(
        self, db: Executor, observed: ObservedPeer, texts: list[str]
    ) -> list[dict[int, float]]:
        """For each text, conclusions and their similarity to it, most alike first."""
        if not texts:
            return []
        await observed.inputs.confirm(db)  # The texts go to the embedder.
        found = await self._index.FindSimilar(
            FindSimilarRequest(
                workspace_key=observed.workspace.key,
                observed_key=observed.key,
                texts=[without_subject(text, observed.name) for text in texts],
                limit=NEIGHBOURS,
            )
        )
        return [dict(zip(r.conclusion_keys, r.similarities, strict=True)) for r in found.results]
