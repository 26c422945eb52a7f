"""`peerage import` and `peerage export`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from peerage_cli.commands.connecting import JsonOption, UrlOption, WorkspaceOption, connected, fail
from peerage_cli.importing.records import DateOrder, Json, Options, Unreadable, legal_id
from peerage_cli.terminal import show, show_json

if TYPE_CHECKING:
    from peerage_cli.importing.history import Source

OUTCOMES = {
    "added": "added",
    "already_there": "already there",
    "sent_earlier": "sent before the interruption",
    "forgotten": "left out as forgotten",
    "without_session": "left out with their session",
}


def import_history(
    sources: Annotated[
        list[str], typer.Argument(help="Files, folders or zips, or the URL of a Honcho server.")
    ],
    user: Annotated[str, typer.Option(help="Your peer id, where the source has none.")] = "user",
    assistant: Annotated[
        str | None, typer.Option(help="The assistant's peer id.", show_default="the source's name")
    ] = None,
    session: Annotated[
        str | None,
        typer.Option("--session", "-s", help="For rows that name none.", show_default="file name"),
    ] = None,
    from_workspace: Annotated[
        str | None, typer.Option(help="Honcho's workspace.", show_default="the same id")
    ] = None,
    time_zone: Annotated[
        str | None, typer.Option(help="For times with no offset.", show_default="this machine's")
    ] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2024.")] = None,
    encoding: Annotated[str, typer.Option(help="For a file with no byte order mark.")] = "utf-8",
    learn: Annotated[bool, typer.Option(help="Draw conclusions from the messages.")] = True,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count, with no server.")] = False,
    printing: Annotated[
        bool, typer.Option("--print", help="A dry run that prints each record as a line of JSON.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before sending.")] = False,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import ChatGPT, Claude, Claude Code, Hermes, Mem0, Honcho, JSONL, CSV or an export."""
    from peerage_cli.importing import history

    names = (name and legal_id(name) for name in (assistant, session))
    options = Options(legal_id(user), next(names), next(names), _encoding(encoding))
    options = replace(options, zone=_zone(time_zone), date_order=date_order)
    with _problems_as_one_line(), connected(url, workspace) as client:
        source = _source(sources, from_workspace or client.workspace, options)
        survey = history.surveyed(source, printing=printing)
        if printing:
            return typer.echo(survey.as_line(), err=True)
        if not as_json:
            survey.show(learn=learn)
        outcome = {}
        if not dry_run:
            if not yes:
                history.confirm(client)
            outcome = history.send(client, source, survey, learn=learn)
        _report(survey.as_json(), outcome, as_json)


def _source(given: list[str], honcho_workspace: str, options: Options) -> "Source":
    from peerage_cli.importing.history import Source

    if not any(source.startswith(("http://", "https://")) for source in given):
        return Source.of_paths([Path(source).expanduser() for source in given], options)
    if len(given) > 1:
        fail("Import a Honcho server by itself.")
    return Source.of_honcho(given[0], honcho_workspace, options)


def _report(found: Json, outcome: Json, as_json: bool) -> None:
    if as_json:
        show_json(found | outcome)
    elif outcome:
        parts = (f"{n:,} {OUTCOMES[name]}" for name, n in outcome.items() if n or name == "added")
        show(f"Imported: {', '.join(parts)}. `peerage status` shows the work that follows.")


def _zone(name: str | None) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        fail(f"Unknown time zone {name!r}; use one like Europe/Oslo.")


def _encoding(name: str) -> str:
    import webencodings

    if not webencodings.lookup(name):
        fail(f"Unknown encoding {name!r}; use one like windows-1252 or shift_jis.")
    return name


@contextmanager
def _problems_as_one_line() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as problem:
        fail(f"{problem.filename or 'The file'}: {problem.strerror or problem}.")
    except Unreadable as problem:
        fail(f"{problem}.")
