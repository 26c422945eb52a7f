"""Starts the services, together or one at a time. Only this module knows all of them."""

import asyncio
import gc
import importlib
import secrets
import signal
import socket
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
    nullcontext,
)
from functools import partial
from pathlib import Path

import filelock
from pydantic import SecretStr

from peerage_bus.bus import Bus
from peerage_bus.memory import MemoryBus
from peerage_bus.shared import open_shared_bus
from peerage_cli.deriver_process import DeriverProcess, Sockets, open_control
from peerage_cli.local_postgres import local_postgres
from peerage_context.embedders.local import MODEL, is_on_disk
from peerage_domain.errors import StartupError
from peerage_gateway.service import Ports, open_gateway
from peerage_models.tokens import count_tokens
from peerage_queue import upgrade
from peerage_runtime.models.chat_models import ChatModels
from peerage_runtime.periodic import Loop, every
from peerage_runtime.rpc.client import Backend
from peerage_runtime.rpc.methods import all_methods
from peerage_runtime.rpc.server import RpcServer
from peerage_runtime.rpc.tls import Tls, trusting
from peerage_runtime.service import InternalHandler, Resources, Service, Servicers
from peerage_runtime.settings import Settings
from peerage_store.database import open_pool
from peerage_store.migrator import migrate, missing_migrations
from peerage_store.upgrade import why_unfinished

INTERNAL = ("ingest", "deriver", "context", "dialectic")
# Above what one batch allocates, so that most objects are gone before the collector looks.
YOUNG_OBJECTS = 20_000
# More than there are workers, so that a tenant's slow texts cannot hold every thread.
MOST_THREADS = 128
UPGRADE_CHECK_SECONDS = 1

Say = Callable[[str], None]


@asynccontextmanager
async def whole_stack(
    settings: Settings, say: Say, deriver: DeriverProcess | None = None
) -> AsyncIterator[Ports]:
    """All five services. They meet only through their RPCs, so `deriver` can run one of them."""
    async with AsyncExitStack() as stack:
        stack.enter_context(folder_lock(settings.data_dir))
        ports = Ports.take(settings)
        internal = RpcServer("127.0.0.1", 0)
        url = await stack.enter_async_context(database_url(settings, say))
        await migrate(url, say)
        links = {"database_url": url, "internal_token": secrets.token_urlsafe()}
        links |= {f"{name}_address": f"127.0.0.1:{internal.port}" for name in INTERNAL}
        bus = await stack.enter_async_context(_bus(settings))
        names = [name for name in INTERNAL if not (deriver and name == "deriver")]
        if deriver:
            control = await stack.enter_async_context(open_control(deriver.sockets))
            links["deriver_address"] = f"127.0.0.1:{await control.receive()}"
        settings = _linked(settings, links, processes=2 if deriver else 1)
        resources = await stack.enter_async_context(_resources(settings, bus, None))
        await stack.enter_async_context(_internal_services(resources, names, internal, say))
        if deriver:
            stack.push_async_callback(deriver.stop, control)
            await stack.enter_async_context(_running([partial(deriver.serve_bus, bus)]))
            control.send(links)
            await control.receive()
        await stack.enter_async_context(_gateway(resources, ports))
        _tune_process()
        yield ports


async def deriver_of_stack(settings: Settings, sockets: Sockets) -> None:
    """The second process of `whole_stack`. It runs until the first one hangs up."""
    async with AsyncExitStack() as stack:
        control = await stack.enter_async_context(open_control(sockets))
        server = RpcServer("127.0.0.1", 0)
        control.send(server.port)
        settings = _linked(settings, await control.receive(), processes=2)
        bus = await stack.enter_async_context(_bus(settings, sockets.bus))
        resources = await stack.enter_async_context(_resources(settings, bus, None))
        await stack.enter_async_context(
            _internal_services(resources, ["deriver"], server, lambda _: None)
        )
        _tune_process()
        control.send("ready")
        await control.receive()


def _linked(settings: Settings, links: dict[str, str], processes: int) -> Settings:
    """With the database, the token and the addresses that this start has made."""
    given: dict[str, object] = dict(links)
    given |= {name: SecretStr(links[name]) for name in ("database_url", "internal_token")}
    if "database_pool_size" in settings.model_fields_set:  # It may be all that Postgres allows.
        given["database_pool_size"] = max(2, settings.database_pool_size // processes)
    return settings.model_copy(update=given)


@asynccontextmanager
async def one_service(settings: Settings, name: str, say: Say) -> AsyncIterator[str]:
    """Yields the addresses that it serves."""
    for needed in ("database_url", "nats_url"):
        if not getattr(settings, needed):
            raise StartupError(
                f"`peerage serve` needs PEERAGE_{needed.upper()}; `peerage up` does not."
            )
    async with AsyncExitStack() as stack:
        bus = await stack.enter_async_context(_bus(settings))
        resources = await stack.enter_async_context(_resources(settings, bus, Tls.of(settings)))
        if missing := await missing_migrations(resources.pool):
            raise StartupError(f"The database lacks {missing[0]}; run `peerage migrate` first.")
        if name == "gateway":
            ports = Ports.take(settings)
            await stack.enter_async_context(_gateway(resources, ports))
            _tune_process()
            yield f"{ports.http_url} and gRPC {ports.grpc_address}"
            return
        if name == "context" and not settings.qdrant_url:
            stack.enter_context(folder_lock(settings.data_dir))
        server = _internal_server(settings, name)
        await stack.enter_async_context(_internal_services(resources, [name], server, say))
        _tune_process()
        yield f"gRPC {server.host}:{server.port}"


@asynccontextmanager
async def health_port(settings: Settings) -> AsyncIterator[None]:
    """gRPC health alone, never under TLS, because Kubernetes' probes cannot speak it."""
    async with AsyncExitStack() as stack:
        if settings.health_port:
            server = RpcServer(settings.host, settings.health_port)
            await server.start()
            stack.push_async_callback(server.stop)
        yield


async def apply_migrations(
    settings: Settings, say: Say, wait_seconds: float, *, finish: bool
) -> list[str]:
    give_up, told = time.monotonic() + wait_seconds, ""
    while True:
        try:
            return await _migrate_once(settings, say, finish=finish)
        except StartupError as problem:
            if time.monotonic() >= give_up:
                raise
            if str(problem) != told:
                told = str(problem)
                say(f"Waiting. {told}")
            await asyncio.sleep(1)


async def _migrate_once(settings: Settings, say: Say, *, finish: bool) -> list[str]:
    async with AsyncExitStack() as stack:
        if not settings.database_url:
            stack.enter_context(folder_lock(settings.data_dir))
        url = await stack.enter_async_context(database_url(settings, say))
        applied = await migrate(url, say)
        if finish:
            await upgrade.finish(await stack.enter_async_context(open_pool(url, 1)))
        return applied


@asynccontextmanager
async def database_url(settings: Settings, say: Say) -> AsyncIterator[str]:
    if settings.database_url:
        yield settings.database_url.get_secret_value()
        return
    async with local_postgres(settings.data_dir, settings.cache_dir, say) as url:
        yield url


def cancel_on_signals() -> None:
    """Ctrl-C or SIGTERM unwinds the current task, once, so that all is closed in order."""
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    assert task is not None
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, lambda: task.cancelling() or task.cancel())


def _bus(
    settings: Settings, shared: socket.socket | None = None
) -> AbstractAsyncContextManager[Bus]:
    if not (nats := settings.nats_url.get_secret_value()):
        return open_shared_bus(shared) if shared else nullcontext(MemoryBus())
    from peerage_bus.jetstream import open_jetstream

    return open_jetstream(
        nats, trusting(settings.nats_ca_file) if nats.startswith("tls:") else None
    )


@asynccontextmanager
async def _resources(settings: Settings, bus: Bus, tls: Tls | None) -> AsyncIterator[Resources]:
    async with AsyncExitStack() as stack:
        url = settings.database_url.get_secret_value()
        pool = await stack.enter_async_context(open_pool(url, settings.database_pool_size))
        addresses = {name: getattr(settings, f"{name}_address") for name in INTERNAL}
        backend = Backend(addresses, settings.internal_token.get_secret_value(), tls)
        stack.push_async_callback(backend.close)
        models = ChatModels(settings)
        stack.push_async_callback(models.close)
        yield Resources(settings, pool, bus, backend, models)


def _tune_process() -> None:
    # What was loaded at the start stays for good, and walking it again would stall requests.
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MOST_THREADS))


def _internal_server(settings: Settings, name: str) -> RpcServer:
    """On --grpc-port if it is given, else on the port by which the others call it."""
    if not (settings.is_loopback or settings.internal_token or settings.insecure):
        raise StartupError(
            f"Refusing to serve {settings.host} to any caller. "
            "Set PEERAGE_INTERNAL_TOKEN, or pass --insecure."
        )
    if "grpc_port" in settings.model_fields_set:
        return RpcServer(settings.host, settings.grpc_port, Tls.of(settings))
    port = getattr(settings, f"{name}_address").rpartition(":")[2]
    if not port.isdigit():
        raise StartupError(f"PEERAGE_{name.upper()}_ADDRESS must be host:port.")
    return RpcServer(settings.host, int(port), Tls.of(settings))


@asynccontextmanager
async def _internal_services(
    resources: Resources, names: Sequence[str], server: RpcServer, say: Say
) -> AsyncIterator[None]:
    settings = resources.settings
    if "context" in names and not (
        settings.embedding_base_url
        or settings.embedding_provider
        or is_on_disk(settings.cache_dir / "models", settings.embedding_model)
    ):
        named = settings.embedding_model or f"{MODEL}, about 23 MB"
        say(f"Downloading the embedder {named} (first run only)")
    count_tokens("")  # Loads the vocabulary now, not during the first request.
    async with AsyncExitStack() as stack:
        if not await upgrade.finish_if_alone(resources.pool):
            say(await why_unfinished(resources.pool))
        loops = [every(UPGRADE_CHECK_SECONDS, partial(upgrade.finish_if_alone, resources.pool))]
        for name in names:
            opener = importlib.import_module(f"peerage_{name}.service").open_service
            service: Service = await stack.enter_async_context(opener(resources))
            methods = [method for method in all_methods().values() if method.owner == name]
            token = settings.internal_token.get_secret_value()
            servicers = Servicers(methods, service.servicers)
            server.add(methods, InternalHandler(servicers, token))
            resources.backend.serve_locally(methods, servicers)
            loops += service.loops
        await server.start()
        stack.push_async_callback(server.stop)
        async with _running(loops):
            yield


@asynccontextmanager
async def _gateway(resources: Resources, ports: Ports) -> AsyncIterator[None]:
    async with open_gateway(resources, ports) as loops, _running(loops):
        yield


@asynccontextmanager
async def _running(loops: Sequence[Loop]) -> AsyncIterator[None]:
    """A loop that dies takes the process with it, which is better than work left undone."""
    owner = asyncio.current_task()
    assert owner is not None
    tasks = [asyncio.ensure_future(loop()) for loop in loops]
    for task in tasks:
        task.add_done_callback(
            lambda done: done.cancelled() or owner.cancelling() or owner.cancel()
        )
    try:
        yield
    finally:
        # Asked again and again, because a library's timeout can swallow a cancellation.
        while running := [task for task in tasks if task.cancel()]:
            await asyncio.wait(running, timeout=3)
        for task in tasks:
            if not task.cancelled():
                task.result()


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    lock = filelock.FileLock(folder / "lock", blocking=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise StartupError(
            f"Another Peerage is using {folder}. Stop it, or choose another --data-dir."
        ) from None
    except OSError as problem:
        raise StartupError(f"Cannot use {folder} for data: {problem.strerror}.") from None
    try:
        yield
    finally:
        lock.release()
