"""The commands that run Peerage."""

import asyncio
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from peerage_cli.running import ConfigOption, DataDirOption, one_line_errors, run_until_stopped, say

if TYPE_CHECKING:
    from peerage_runtime.settings import Settings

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


def up(
    data_dir: DataDirOption = None,
    http_port: HttpPortOption = None,
    grpc_port: GrpcPortOption = None,
    host: HostOption = None,
    insecure: InsecureOption = False,
    config: ConfigOption = None,
) -> None:
    """Run all five services in one process, with a private PostgreSQL and index."""
    from peerage_runtime.settings import load_settings

    with one_line_errors():
        flags = {
            "host": host,
            "http_port": http_port,
            "grpc_port": grpc_port,
            "insecure": insecure or None,
        }
        settings = load_settings(config, data_dir=data_dir, **flags)
        run_until_stopped(_up(settings), "peerage", settings)


def serve(
    service: ServiceName,
    data_dir: DataDirOption = None,
    http_port: HttpPortOption = None,
    grpc_port: GrpcPortOption = None,
    host: HostOption = None,
    insecure: InsecureOption = False,
    config: ConfigOption = None,
) -> None:
    """Run one service, on your own PostgreSQL and NATS."""
    from peerage_runtime.settings import load_settings

    with one_line_errors():
        flags = {
            "host": host,
            "http_port": http_port,
            "grpc_port": grpc_port,
            "insecure": insecure or None,
        }
        settings = load_settings(config, data_dir=data_dir, **flags)
        run_until_stopped(_serve(settings, service), f"peerage-{service}", settings)


def migrate(
    data_dir: DataDirOption = None,
    wait: Annotated[float, typer.Option(help="Seconds to wait for Postgres to come up.")] = 0,
    config: ConfigOption = None,
) -> None:
    """Bring the database's schema up to date. `up` does this by itself."""
    from peerage_cli.launcher import apply_migrations
    from peerage_runtime.settings import load_settings

    with one_line_errors():
        applied = asyncio.run(apply_migrations(load_settings(config, data_dir=data_dir), say, wait))
    typer.echo("\n".join(f"Applied {name}" for name in applied) or "The schema is up to date.")


async def _up(settings: "Settings") -> None:
    from peerage_cli.launcher import cancel_on_signals, whole_stack

    cancel_on_signals()
    async with whole_stack(settings, say) as ports:
        memory = (
            settings.llm_model
            or "none, so memory is verbatim (set PEERAGE_LLM_BASE_URL and PEERAGE_LLM_MODEL)"
        )
        typer.echo(
            f"Peerage is ready.\n  HTTP   {ports.http_url}\n  gRPC   {ports.grpc_address}\n"
            f"  Data   {settings.data_dir}\n  Model  {memory}"
        )
        await asyncio.Event().wait()


async def _serve(settings: "Settings", service: str) -> None:
    from peerage_cli.launcher import cancel_on_signals, health_port, one_service

    cancel_on_signals()
    async with one_service(settings, service, say) as addresses, health_port(settings):
        typer.echo(f"Peerage {service} is ready on {addresses}")
        await asyncio.Event().wait()
