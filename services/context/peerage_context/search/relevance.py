"""Finds the passage of each hit that answers the query, and how well it does.

A score orders the hits of one reply. A relevance depends on the query and the passage alone, so
that one floor serves every query.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterator

from peerage_context.index.index import PreparedSearch
from peerage_context.index.passages import PASSAGE_CHARS, located_passages
from peerage_context.index.store import MAX_CHUNKS, Sparse, Where
from peerage_context.ranking.candidates import Candidate, Hit
from peerage_store.statements import Row


async def relevant(
    search: PreparedSearch, workspace: int, hits: list[Hit], floor: float
) -> list[Hit]:
    """Sets each candidate's passage and relevance, and returns the hits that reach the floor."""
    cosines, wanted = await _cosines(search, workspace, hits), await _words(search, search.query)
    for row, candidate in hits:
        labels = _labels(row)
        measured = [
            (_relevance(cosine, wanted, await _words(search, f"{labels} {text}")), -start, end)
            for start, end, text, cosine in _passages(row, candidate, cosines)
        ]
        candidate.relevance, before, end = max(measured, default=(0, 0, 0))
        candidate.passage = -before, end
        if len(measured) > 1:  # A hundred long hits must not keep other requests waiting.
            await asyncio.sleep(0)
    return [hit for hit in hits if hit[1].relevance >= floor]


def _relevance(cosine: float, wanted: set[int], held: set[int]) -> float:
    """Meaning or words alone can suffice. The share is squared, as half the words say little."""
    share_of_words = len(wanted & held) / len(wanted) if wanted else 0
    return round(1 - (1 - min(max(cosine, 0), 1)) * (1 - share_of_words**2), 3)


def _labels(row: Row) -> str:
    """What a message or a conclusion is found by, besides its text."""
    if author := row.get("peer_name"):
        return str(author)
    return " ".join((row["observed_name"], row["attribute"], *row["entities"], *row["cues"]))


def _passages(
    row: Row, candidate: Candidate, cosines: dict[int, dict[int, float]]
) -> Iterator[tuple[int, int, str, float]]:
    own = cosines[candidate.address.key]
    passages = located_passages(row["content"])
    for start, end, text, chunk in passages:
        if len(passages) == 1:
            # "Seven years now" is as near to the query as the question that it answers.
            cosine = max([*own.values(), *cosines[candidate.answers].values()], default=0)
        else:
            cosine = 0 if chunk is None else own.get(chunk, 0)
        yield start, end, text, cosine


async def _cosines(
    search: PreparedSearch, workspace: int, hits: list[Hit]
) -> dict[int, dict[int, float]]:
    """Returns cosines by key and chunk, and asks the index only for those not yet known."""
    cosines: dict[int, dict[int, float]] = defaultdict(dict)
    missing = {candidate.answers for _, candidate in hits if candidate.answers}
    for row, candidate in hits:
        if candidate.similarity is None or len(row["content"]) > PASSAGE_CHARS or row.get("cues"):
            missing.add(candidate.address.key)
        else:
            cosines[candidate.address.key][0] = candidate.similarity
    if missing and search.dense is not None:
        where, most = Where(workspace, keys=list(missing)), len(missing) * MAX_CHUNKS
        for address, cosine in await search.by_meaning(where, most, keys_only=True):
            cosines[address.key][address.chunk] = cosine
    return cosines


async def _words(search: PreparedSearch, text: str) -> set[int]:
    (vector,) = await search.indexers.keyword.encoder.encode([text])
    return set(vector.indices) if isinstance(vector, Sparse) else set()
