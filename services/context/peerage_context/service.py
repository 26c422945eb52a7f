"""Assembles the context service."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial

from peerage_context.briefing.briefer import Briefer
from peerage_context.briefing.servicer import Briefings
from peerage_context.contexts.servicer import Contexts
from peerage_context.embedders.embedder import Embedder, Prefixes
from peerage_context.embedders.local import LocalEmbedder, is_on_disk
from peerage_context.entities import Entities
from peerage_context.erasure import purge_index, sweep_dropped
from peerage_context.index.edge.store import EdgeStore
from peerage_context.index.encoders import DenseEncoder, KeywordEncoder
from peerage_context.index.index import Index
from peerage_context.index.previous_embedders import PreviousEmbedders
from peerage_context.index.store import VectorStore
from peerage_context.search.rerank_client import Reranker
from peerage_context.search.searcher import Searcher
from peerage_context.search.servicer import Searches
from peerage_context.search.similar import SimilarConclusions
from peerage_domain.errors import StartupError, Unavailable
from peerage_models.endpoint import Endpoint
from peerage_queue.kinds import WorkKind
from peerage_queue.policy import SHARE
from peerage_queue.worker import worker
from peerage_runtime.models.endpoints import embedding_endpoint
from peerage_runtime.periodic import every
from peerage_runtime.service import Resources, Service
from peerage_runtime.settings import Settings

log = logging.getLogger(__name__)

VERIFY_SECONDS = 10
SWEEP_SECONDS = 5
OPTIMIZE_SECONDS = 10
FLUSH_SECONDS = 30
RERANK_SECONDS = 5


@asynccontextmanager
async def open_service(resources: Resources) -> AsyncIterator[Service]:
    pool, settings = resources.pool, resources.settings
    async with AsyncExitStack() as opened:
        store = await _open_store(settings)
        opened.push_async_callback(store.close)
        embedder = await _open_embedder(settings)
        opened.push_async_callback(embedder.close)
        prefixes = Prefixes(settings.embedding_query_prefix, settings.embedding_passage_prefix)
        previous = PreviousEmbedders(partial(_open_previous_embedder, settings, opened))
        index = Index(
            pool, store, KeywordEncoder(), DenseEncoder(embedder, prefixes), previous.find
        )
        # A silent embedder or a full disk must not stop a start. The rest opens on first use.
        with suppress(Unavailable):
            await index.messages.keyword.collection.verify()
            await index.conclusions.keyword.collection.verify()
        searcher = Searcher(pool, index, await _open_reranker(settings, opened))
        briefer = Briefer(pool, searcher)
        yield Service(
            servicers=[
                Searches(pool, searcher),
                Entities(pool),
                Briefings(pool, briefer),
                Contexts(pool, briefer),
                SimilarConclusions(pool, index),
            ],
            loops=[
                *(worker(resources, each.kind, each.step, SHARE + 1) for each in index.indexers),
                worker(resources, WorkKind.PURGE_INDEX, partial(purge_index, pool, index), 1),
                every(VERIFY_SECONDS, index.verify),
                every(SWEEP_SECONDS, partial(sweep_dropped, pool, index)),
                every(OPTIMIZE_SECONDS, store.optimize),
                every(FLUSH_SECONDS, store.flush),
            ],
        )


async def _open_store(settings: Settings) -> VectorStore:
    if not settings.qdrant_url:
        return EdgeStore(settings.data_dir / "index")
    from peerage_context.index.qdrant_server import ServerStore  # qdrant_client is large.

    return await ServerStore.connect(settings)


async def _open_embedder(settings: Settings) -> Embedder:
    if not (endpoint := embedding_endpoint(settings)):
        return await LocalEmbedder.load(settings.cache_dir / "models", settings.embedding_model)
    from peerage_context.embedders.remote import RemoteEmbedder  # So is openai.

    return RemoteEmbedder(endpoint)


async def _open_previous_embedder(
    settings: Settings, opened: AsyncExitStack, name: str
) -> Embedder | None:
    """Text goes only to an address that the settings still name, and nothing is downloaded."""
    url, key = settings.previous_embedding_base_url, settings.previous_embedding_api_key
    if not (url or is_on_disk(settings.cache_dir / "models", name)):
        return None
    previous = Settings.model_construct(
        cache_dir=settings.cache_dir,
        embedding_model=name,
        embedding_base_url=url,
        embedding_api_key=key,
    )
    try:
        embedder = await _open_embedder(previous)
    except StartupError as problem:
        log.warning("The previous embedder cannot serve during the rebuild. %s", problem)
        return None
    opened.push_async_callback(embedder.close)
    return embedder


async def _open_reranker(settings: Settings, opened: AsyncExitStack) -> Reranker | None:
    if not settings.rerank_base_url:
        return None
    key = settings.rerank_api_key.get_secret_value()
    reranker = Reranker(
        Endpoint(settings.rerank_base_url, settings.rerank_model, key, RERANK_SECONDS)
    )
    opened.push_async_callback(reranker.close)
    return reranker
