"""The commands that run Peerage: `up`, `serve` and `migrate`."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from inspect import Signature, signature
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerage_cli.runner import ConfigOption, DataDirOption, one_line_errors, run_until_stopped, say

if TYPE_CHECKING:
    from peerage_cli.deriver_process import DeriverProcess
    from peerage_runtime.settings import Settings

NO_MODEL = "none, so memory is people's own sentences (`peerage init` sets one)"

HostOption = Annotated[
    str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")
]
HttpPortOption = Annotated[
    int | None, typer.Option(help="0 picks a free port.", show_default="8000")
]
GrpcPortOption = Annotated[
    int | None, typer.Option(help="0 picks a free port.", show_default="50051")
]
InsecureOption = Annotated[
    bool, typer.Option("--insecure", help="Serve beyond loopback with no authentication.")
]


class ServiceName(StrEnum):
    INGEST = "ingest"
    DERIVER = "deriver"
    CONTEXT = "context"
    DIALECTIC = "dialectic"
    GATEWAY = "gateway"


@dataclass
class ServerFlags:
    """The options that `up` and `serve` share."""

    data_dir: DataDirOption = None
    http_port: HttpPortOption = None
    grpc_port: GrpcPortOption = None
    host: HostOption = None
    insecure: InsecureOption = False
    config: ConfigOption = None

    def settings(self) -> "Settings":
        from peerage_runtime.settings import load_settings

        given: dict[str, Any] = vars(self) | {"insecure": self.insecure or None}
        return load_settings(**given)


def _with_server_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a command's options from its signature, so `**flags` is spelled out there."""
    *own, _ = signature(command).parameters.values()
    shared = signature(ServerFlags).parameters.values()
    vars(command)["__signature__"] = Signature([*own, *shared])
    return command


@_with_server_flags
def up(**flags: Any) -> None:
    """Run all five services together, with a private PostgreSQL and index."""
    with one_line_errors():
        settings = ServerFlags(**flags).settings()
        run_until_stopped(_up(settings, _deriver_process(settings)), "peerage", settings)


@_with_server_flags
def serve(
    service: Annotated[ServiceName, typer.Argument(help="The service to run.")], **flags: Any
) -> None:
    """Run one service, on your own PostgreSQL and NATS."""
    with one_line_errors():
        settings = ServerFlags(**flags).settings()
        run_until_stopped(_serve(settings, service), f"peerage-{service}", settings)


def migrate(
    data_dir: DataDirOption = None,
    wait: Annotated[float, typer.Option(help="Seconds to wait for Postgres to come up.")] = 0,
    finish: Annotated[
        bool, typer.Option("--finish", help="Finish the upgrade now, and shut version 0.1.0 out.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Bring the database's schema up to date. `up` does this by itself."""
    from peerage_cli.database import apply_migrations
    from peerage_runtime.settings import load_settings

    with one_line_errors():
        settings = load_settings(config, data_dir=data_dir)
        applied = asyncio.run(apply_migrations(settings, say, wait, finish=finish))
    typer.echo("\n".join(f"Applied {name}" for name in applied) or "The schema is up to date.")
    if finish:
        typer.echo("The upgrade is finished.")


def _deriver_process(settings: "Settings") -> "DeriverProcess | None":
    from peerage_cli.deriver_process import fork_deriver, wants_own_process

    if not wants_own_process(settings):
        return None
    from peerage_cli.launcher import run_deriver_process

    return fork_deriver(
        lambda sockets: run_until_stopped(
            run_deriver_process(settings, sockets), "peerage", settings
        )
    )


async def _up(settings: "Settings", deriver: "DeriverProcess | None") -> None:
    from peerage_cli.launcher import all_services
    from peerage_cli.shutdown import cancel_on_signals

    cancel_on_signals()
    async with all_services(settings, say, deriver) as ports:
        memory = settings.llm_model or NO_MODEL
        typer.echo(
            f"Peerage is ready.\n  HTTP   {ports.http_url}\n  gRPC   {ports.grpc_address}\n"
            f"  Data   {settings.data_dir}\n  Model  {memory}"
        )
        await asyncio.Event().wait()


async def _serve(settings: "Settings", service: str) -> None:
    from peerage_cli.launcher import health_port, one_service
    from peerage_cli.shutdown import cancel_on_signals

    cancel_on_signals()
    async with one_service(settings, service, say) as addresses, health_port(settings):
        typer.echo(f"Peerage {service} is ready on {addresses}")
        await asyncio.Event().wait()
