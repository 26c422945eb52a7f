"""Runs a command's coroutine, and shows an expected failure as one line."""

import asyncio
import logging
import os
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from peerage_domain.errors import StartupError

ConfigOption = Annotated[Path | None, typer.Option(help="A TOML file of settings.")]
DataDirOption = Annotated[Path | None, typer.Option(help="Where the database and index are kept.")]


def say(line: str) -> None:
    typer.echo(line, err=True)


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except StartupError as problem:
        say(f"peerage: {problem}")
        raise typer.Exit(1) from None


def run_until_stopped(main: Coroutine[Any, Any, None], service: str, log_level: str) -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    import uvloop

    from peerage_runtime.tracing import exported_traces

    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    for package in ("ingest", "deriver", "context", "dialectic", "gateway", "runtime", "bus"):
        logging.getLogger(f"peerage_{package}").setLevel(log_level.upper())
    with exported_traces(service), suppress(asyncio.CancelledError):
        uvloop.run(main)
