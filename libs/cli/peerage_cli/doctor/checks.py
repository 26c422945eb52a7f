"""The doctor's checks. Each uses a part as the services do, and sends it no user's text."""

import asyncio
import os
import shutil
import stat
from collections.abc import Awaitable
from pathlib import Path

import peerage
from peerage_cli.commands.backups import running_database
from peerage_cli.doctor.chat_models import check_chat_models
from peerage_cli.doctor.results import CheckResult, Outcome
from peerage_context.embedders import local
from peerage_context.embedders.embedder import Embedder
from peerage_context.search.rerank_client import Reranker
from peerage_domain.errors import PeerageError, StartupError
from peerage_models.endpoint import Endpoint
from peerage_runtime.config_file import Values, config_in_use
from peerage_runtime.models.endpoints import embedding_endpoint
from peerage_runtime.rpc.tls import client_ssl_context
from peerage_runtime.settings import Settings, load_settings, read_file
from peerage_store.database import check_url, open_pool
from peerage_store.migrator import missing_migrations
from peerage_store.upgrade import why_unfinished

LEAST_FREE_BYTES = 1 << 30
PROBE = "Reply with the word ok."


async def run_checks(
    config: Path | None, data_dir: Path | None, url: str | None, workspace: str | None
) -> list[CheckResult]:
    try:
        settings = load_settings(config, data_dir=data_dir)
    except StartupError as problem:
        return [CheckResult("Settings", "failed", str(problem))]
    checks = [
        _run_check("Data folder", _data_folder(settings)),
        _run_check("PostgreSQL", _postgres(settings)),
        _run_check("NATS", _nats(settings)),
        _run_check("Qdrant", _qdrant(settings)),
        _run_check("Embedder", _embedder(settings), "Check the PEERAGE_EMBEDDING_ settings."),
        _run_check("Reranker", _reranker(settings), "Check the PEERAGE_RERANK_ settings."),
        _run_check("Server", _server(url, workspace)),
    ]
    parts, models = await asyncio.gather(asyncio.gather(*checks), check_chat_models(settings))
    return [CheckResult("Settings", *_settings(config_in_use(config))), *parts, *models]


def _settings(file: Path | None) -> Outcome:
    if not (file and file.is_file()):
        return "ok", "All are known and valid."
    detail = f"All are known and valid, in the environment and in {file}."
    has_key = any(name.endswith("api_key") for name in _names_in(read_file(file)))
    if has_key and file.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
        return "note", f"{detail} It holds a key, and others may read it. Run chmod 600 on it."
    return "ok", detail


def _names_in(values: Values) -> list[str]:
    return [*values, *(name for own in values.get("models", {}).values() for name in own)]


async def _run_check(part: str, check: Awaitable[Outcome], advice: str = "") -> CheckResult:
    try:
        return CheckResult(part, *await check)
    except (StartupError, PeerageError, peerage.PeerageError, OSError) as problem:
        return CheckResult(part, "failed", f"{problem} {advice}".strip())


async def _data_folder(settings: Settings) -> Outcome:
    folder = settings.data_dir.absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return "failed", f"Cannot write in {nearest}. Choose another --data-dir."
    free = shutil.disk_usage(nearest).free
    detail = f"{folder}, with {free / 2**30:,.1f} GiB free."
    return ("ok", detail) if free >= LEAST_FREE_BYTES else ("note", f"{detail} Make room.")


async def _postgres(settings: Settings) -> Outcome:
    url = settings.database_url.get_secret_value() or running_database(settings.data_dir)
    if not url:
        return "ok", "Peerage's own, which runs only while `peerage up` does."
    check_url(url)
    async with open_pool(url, 1) as pool:
        if missing := await missing_migrations(pool):
            return "note", f"It lacks {missing[0]}. Run `peerage migrate`, or restart `peerage up`."
        if unfinished := await why_unfinished(pool):
            return "note", unfinished
    return "ok", "It answers, and its schema is up to date."


async def _nats(settings: Settings) -> Outcome:
    if not settings.nats_url:
        return "ok", "Not set: `peerage up` uses an in-process bus."
    from peerage_bus.jetstream import open_jetstream

    url = settings.nats_url.get_secret_value()
    trusted = client_ssl_context(settings.nats_ca_file) if url.startswith("tls:") else None
    async with open_jetstream(url, trusted):
        return "ok", "JetStream answers."


async def _qdrant(settings: Settings) -> Outcome:
    if not settings.qdrant_url:
        return "ok", "Not set: Qdrant Edge keeps the index in the data folder."
    from peerage_context.index.qdrant_server import ServerStore

    await (await ServerStore.connect(settings)).close()
    return "ok", "It answers."


async def _embedder(settings: Settings) -> Outcome:
    cache = settings.cache_dir / "models"
    if endpoint := embedding_endpoint(settings):
        from peerage_context.embedders.remote import RemoteEmbedder

        embedder: Embedder = RemoteEmbedder(endpoint)
    elif local.is_on_disk(cache, settings.embedding_model):
        embedder = await local.LocalEmbedder.load(cache, settings.embedding_model)
    else:
        return "note", "Not downloaded yet. The first `peerage up` needs huggingface.co once."
    try:
        (vector,) = await embedder.embed([PROBE])
    finally:
        await embedder.close()
    return "ok", f"{embedder.name} gives {len(vector)} dimensions."


async def _reranker(settings: Settings) -> Outcome:
    if not settings.rerank_base_url:
        return "ok", "Not set; search needs none."
    key = settings.rerank_api_key.get_secret_value()
    reranker = Reranker(Endpoint(settings.rerank_base_url, settings.rerank_model, key, 30))
    try:
        await reranker.relevance(PROBE, [PROBE])
    finally:
        await reranker.close()
    return "ok", f"{reranker.name} answers."


async def _server(url: str | None, workspace: str | None) -> Outcome:
    async with peerage.AsyncClient(url, workspace=workspace, timeout=10, retries=0) as client:
        try:
            queue = await client.queue_status()
        except peerage.NotFound:
            return "ok", f"{client.address} answers. Workspace {client.workspace} is not made yet."
        except peerage.Unavailable as problem:
            return "note", str(problem)
        except (peerage.Unauthenticated, peerage.PermissionDenied) as problem:
            return "failed", f"{problem} Set PEERAGE_API_KEY to a key for this workspace."
    if queue.failures:
        return "failed", f"Work is failing: {queue.failures[0].cause} See `peerage status`."
    if queue.upgrade_unfinished:
        return "note", f"{client.address} answers, but its upgrade from 0.1.0 is not finished."
    return "ok", f"{client.address} answers, and no work is failing."
