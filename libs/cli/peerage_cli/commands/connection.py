"""The options, connection and prompts that the client commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from peerage_cli.runner import say
from peerage_cli.terminal import printable

if TYPE_CHECKING:
    from peerage import Client

UrlOption = Annotated[
    str | None,
    typer.Option(help="The gRPC address.", show_default="PEERAGE_URL, or 127.0.0.1:50051"),
]
WorkspaceOption = Annotated[
    str | None,
    typer.Option(
        "--workspace", "-w", help="The workspace.", show_default="PEERAGE_WORKSPACE, or default"
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
ObserverOption = Annotated[
    str | None, typer.Option("--as", help="Read this observer's memory.", metavar="PEER")
]
AboutOption = Annotated[str | None, typer.Option(help="The peer it is about.", metavar="PEER")]
SessionOption = Annotated[str | None, typer.Option("--session", "-s", help="Only this session.")]


def fail(line: str) -> NoReturn:
    say(f"peerage: {printable(line)}")
    raise typer.Exit(1)


@contextmanager
def refusals_as_one_line() -> Iterator[None]:
    from peerage import PeerageError

    try:
        yield
    except PeerageError as problem:
        hint = " Set PEERAGE_API_KEY to a valid key." if problem.status == "UNAUTHENTICATED" else ""
        if problem.reason == "WORKSPACE_NOT_FOUND":
            hint = " The first `peerage add` or `peerage import` creates it."
        fail(f"{problem}{hint}")


@contextmanager
def connected(url: str | None, workspace: str | None) -> Iterator["Client"]:
    """The key comes only from PEERAGE_API_KEY: a flag would show in `ps`."""
    from peerage import Client

    with refusals_as_one_line(), Client(url, workspace=workspace, retries=2) as client:
        yield client


def confirm(summary: str) -> None:
    if not sys.stdin.isatty():
        fail(f"{summary} Pass --yes to go ahead.")
    typer.confirm(f"{printable(summary)} Go ahead?", abort=True, err=True)
