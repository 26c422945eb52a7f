"""Runs a command's coroutine, and shows an expected failure as one line."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerage_domain.errors import StartupError

if TYPE_CHECKING:
    from peerage_runtime.settings import Settings

Say = Callable[[str], None]

ConfigOption = Annotated[
    Path | None,
    typer.Option(help="A TOML file of settings.", show_default="~/.config/peerage/config.toml"),
]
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


def run_until_stopped(main: Coroutine[Any, Any, None], service: str, settings: "Settings") -> None:
    if os.name != "posix":
        main.close()
        raise StartupError("The server does not run on Windows; use WSL. Client commands do.")
    import uvloop

    from peerage_runtime.telemetry.exporters import exported_telemetry
    from peerage_runtime.telemetry.logs import configure_logging

    # A service on its own is read by a collector; `up` is read by a person.
    log_format = settings.log_format or ("text" if service == "peerage" else "json")
    configure_logging(service, settings.log_level, as_json=log_format == "json")
    with closing(main), exported_telemetry(service, settings), suppress(asyncio.CancelledError):
        uvloop.run(main)
