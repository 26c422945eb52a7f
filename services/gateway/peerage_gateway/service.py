"""Assembles the gateway, and opens its two ports."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

import uvicorn
from grpc_reflection.v1alpha import reflection
from starlette.types import ASGIApp

from peerage_domain.errors import StartupError
from peerage_gateway.auth.http_guard import guarded
from peerage_gateway.auth.keyring import Keyring
from peerage_gateway.auth.keys import Keys
from peerage_gateway.auth.policy import AccessPolicy
from peerage_gateway.auth.rate_limit import rate_limiter
from peerage_gateway.authorizer import Authorizer
from peerage_gateway.console.drafts import Drafts
from peerage_gateway.console.endpoint import ConsoleEndpoint
from peerage_gateway.documents import Documents
from peerage_gateway.events import EventWatcher
from peerage_gateway.files.readers import FileReaders
from peerage_gateway.http_app import build_app
from peerage_gateway.mcp.endpoint import McpEndpoint
from peerage_gateway.overload import Capacities
from peerage_gateway.proxy.endpoint import proxy_route
from peerage_gateway.stubs import AuthorizedClient, Stubs
from peerage_gateway.webhooks.servicer import Webhooks
from peerage_gateway.webhooks.worker import delivery_loops
from peerage_runtime.periodic import Loop, every
from peerage_runtime.rpc.methods import public_methods
from peerage_runtime.rpc.server import DRAIN_SECONDS, RpcServer, bind
from peerage_runtime.rpc.tls import Tls
from peerage_runtime.service import Resources, Servicers
from peerage_runtime.settings import Settings


@dataclass(frozen=True, slots=True)
class Ports:
    """The listening sockets. They are bound first, so that a port in use is reported at once."""

    http: socket.socket
    grpc: RpcServer
    scheme: str

    @classmethod
    def take(cls, settings: Settings) -> "Ports":
        protected = settings.auth_secret.get_secret_value() or settings.insecure
        if not (protected or settings.is_loopback):
            raise StartupError(
                f"Refusing to serve {settings.host} with no authentication. "
                "Set PEERAGE_AUTH_SECRET, or pass --insecure."
            )
        tls = Tls.of(settings)
        return cls(
            bind(settings.host, settings.http_port, "HTTP"),
            RpcServer(settings.host, settings.grpc_port, tls),
            "https" if tls else "http",
        )

    @property
    def http_url(self) -> str:
        return f"{self.scheme}://{self.grpc.host}:{self.http.getsockname()[1]}"

    @property
    def grpc_address(self) -> str:
        return f"{self.grpc.host}:{self.grpc.port}"


@asynccontextmanager
async def open_gateway(resources: Resources, ports: Ports) -> AsyncIterator[Sequence[Loop]]:
    """Serves until the block ends, and yields the background loops to run meanwhile."""
    settings, pool, methods = resources.settings, resources.pool, public_methods()
    keyring = Keyring(pool, settings.auth_secret.get_secret_value())
    readers = FileReaders(settings.file_timeout_seconds)
    servicers = [
        Documents(resources.services, readers),
        EventWatcher(pool, resources.bus),
        Keys(pool, resources.services, keyring),
        Webhooks(resources),
    ]
    own = Servicers((m for m in methods if m.owner == "gateway"), servicers)
    capacities = Capacities.of(settings)
    authorizer = Authorizer(
        resources.services, own, keyring, AccessPolicy(pool), rate_limiter(settings), capacities
    )
    ports.grpc.add(methods, authorizer)
    services = {method.service for method in methods} | {
        "grpc.health.v1.Health",
        reflection.SERVICE_NAME,
    }
    reflection.enable_server_reflection(sorted(services), ports.grpc.server)
    await ports.grpc.start()
    api, drafts = Stubs(AuthorizedClient(authorizer)), Drafts(pool)
    try:
        async with proxy_route(authorizer, api, settings) as proxy:
            routes = build_app(api, resources.services, readers, proxy)
            app = McpEndpoint(ConsoleEndpoint(routes, api, drafts, readers), authorizer)
            async with _serving(
                guarded(app, authorizer, capacities, settings), ports.http, settings
            ):
                yield [app.run, every(600, drafts.drop_old), *delivery_loops(resources)]
    finally:
        await ports.grpc.stop()


@asynccontextmanager
async def _serving(
    app: ASGIApp, listener: socket.socket, settings: Settings
) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ssl_certfile=settings.tls_cert_file,
        ssl_keyfile=settings.tls_key_file,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    server = _Server(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await running


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The launcher handles signals, so that the services stop in order."""
        yield
