"""Starts the services, together or one at a time. Only this module knows all of them."""

import asyncio
import gc
import importlib
import secrets
import socket
import sys
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    nullcontext,
)
from functools import partial

from pydantic import SecretStr

from peerage_bus.bus import Bus
from peerage_bus.memory import MemoryBus
from peerage_bus.shared import open_shared_bus
from peerage_cli.database import database_url
from peerage_cli.deriver_process import DeriverProcess, Sockets, open_control
from peerage_cli.folder_lock import folder_lock
from peerage_cli.runner import Say
from peerage_cli.shutdown import running_loops
from peerage_context.embedders.local import MODEL, is_on_disk
from peerage_domain.errors import StartupError
from peerage_gateway.service import Ports, open_gateway
from peerage_models.tokens import count_tokens
from peerage_queue import upgrade
from peerage_runtime.models.chat_models import ChatModels
from peerage_runtime.offload import GIL_SWITCH_SECONDS
from peerage_runtime.periodic import every
from peerage_runtime.rpc.client import ServiceClient
from peerage_runtime.rpc.methods import all_methods
from peerage_runtime.rpc.server import RpcServer
from peerage_runtime.rpc.tls import Tls, client_ssl_context
from peerage_runtime.service import InternalHandler, Resources, Service, Servicers
from peerage_runtime.settings import Settings
from peerage_store.database import check_url, open_pool
from peerage_store.migrator import migrate, missing_migrations
from peerage_store.upgrade import why_unfinished

INTERNAL = ("ingest", "deriver", "context", "dialectic")
# Above what one batch allocates, so that most objects are gone before the collector looks.
YOUNG_OBJECTS = 20_000
# More than there are workers, so that a tenant's slow texts cannot hold every thread.
MOST_THREADS = 128
UPGRADE_CHECK_SECONDS = 1


@asynccontextmanager
async def all_services(
    settings: Settings, say: Say, deriver: DeriverProcess | None = None
) -> AsyncIterator[Ports]:
    """Runs all five services. If `deriver` is given, the deriver runs in that process."""
    check_url(settings.database_url.get_secret_value())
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
        settings = _with_links(settings, links, processes=2 if deriver else 1)
        resources = await stack.enter_async_context(_resources(settings, bus, None))
        await stack.enter_async_context(_internal_services(resources, names, internal, say))
        if deriver:
            stack.push_async_callback(deriver.stop, control)
            await stack.enter_async_context(running_loops([partial(deriver.serve_bus, bus)]))
            control.send(links)
            await control.receive()
        await stack.enter_async_context(_gateway(resources, ports))
        _tune_process()
        yield ports


async def run_deriver_process(settings: Settings, sockets: Sockets) -> None:
    """Runs the deriver in the second process of `peerage up`, until the first one hangs up."""
    async with AsyncExitStack() as stack:
        control = await stack.enter_async_context(open_control(sockets))
        server = RpcServer("127.0.0.1", 0)
        control.send(server.port)
        settings = _with_links(settings, await control.receive(), processes=2)
        bus = await stack.enter_async_context(_bus(settings, sockets.bus))
        resources = await stack.enter_async_context(_resources(settings, bus, None))
        await stack.enter_async_context(
            _internal_services(resources, ["deriver"], server, lambda _: None)
        )
        _tune_process()
        control.send("ready")
        await control.receive()


def _with_links(settings: Settings, links: dict[str, str], processes: int) -> Settings:
    """Adds the database URL, the token and the addresses that were chosen at this start."""
    given: dict[str, object] = dict(links)
    given |= {name: SecretStr(links[name]) for name in ("database_url", "internal_token")}
    if settings.database_url:  # The pool's size may be all that the user's Postgres allows.
        given["database_pool_size"] = settings.database_pool_size // processes
    return settings.model_copy(update=given)


@asynccontextmanager
async def one_service(settings: Settings, name: str, say: Say) -> AsyncIterator[str]:
    """Runs one service, and yields the addresses that it serves."""
    for needed in ("database_url", "nats_url"):
        if not getattr(settings, needed):
            raise StartupError(
                f"`peerage serve` needs PEERAGE_{needed.upper()}; `peerage up` does not."
            )
    check_url(settings.database_url.get_secret_value())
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
    """Serves only gRPC health, without TLS, which Kubernetes' probes cannot use."""
    async with AsyncExitStack() as stack:
        if settings.health_port:
            server = RpcServer(settings.host, settings.health_port)
            await server.start()
            stack.push_async_callback(server.stop)
        yield


def _bus(
    settings: Settings, shared: socket.socket | None = None
) -> AbstractAsyncContextManager[Bus]:
    if not (nats := settings.nats_url.get_secret_value()):
        return open_shared_bus(shared) if shared else nullcontext(MemoryBus())
    from peerage_bus.jetstream import open_jetstream

    return open_jetstream(
        nats, client_ssl_context(settings.nats_ca_file) if nats.startswith("tls:") else None
    )


@asynccontextmanager
async def _resources(settings: Settings, bus: Bus, tls: Tls | None) -> AsyncIterator[Resources]:
    async with AsyncExitStack() as stack:
        url = settings.database_url.get_secret_value()
        pool = await stack.enter_async_context(open_pool(url, settings.database_pool_size))
        addresses = {name: getattr(settings, f"{name}_address") for name in INTERNAL}
        services = ServiceClient(addresses, settings.internal_token.get_secret_value(), tls)
        stack.push_async_callback(services.close)
        models = ChatModels(settings)
        stack.push_async_callback(models.close)
        yield Resources(settings, pool, bus, services, models)


def _tune_process() -> None:
    # What was loaded at the start stays for good, and walking it again would stall requests.
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
    sys.setswitchinterval(GIL_SWITCH_SECONDS)
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MOST_THREADS))


def _internal_server(settings: Settings, name: str) -> RpcServer:
    """Listens on --grpc-port if it is given, and else on the port that the others call."""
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
            resources.services.serve_locally(methods, servicers)
            loops += service.loops
        await server.start()
        stack.push_async_callback(server.stop)
        async with running_loops(loops):
            yield


@asynccontextmanager
async def _gateway(resources: Resources, ports: Ports) -> AsyncIterator[None]:
    async with open_gateway(resources, ports) as loops, running_loops(loops):
        yield
