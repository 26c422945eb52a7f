"""`peerage import` and `peerage export`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerage_cli import estimates
from peerage_cli.commands.connection import (
    JsonOption,
    UrlOption,
    WorkspaceOption,
    YesOption,
    connected,
    fail,
    refusals_as_one_line,
)
from peerage_cli.terminal import printable, show, show_json, table
from peerage_domain.display import counted
from peerage_importer.outcomes import OUTCOMES
from peerage_importer.records import (
    DEFAULT_USER,
    DateOrder,
    ImportOptions,
    Json,
    UnreadableSource,
)

if TYPE_CHECKING:
    from peerage import Client
    from peerage.v1.control_pb2 import EstimateRederiveResponse
    from peerage_importer.sources import Source


def import_history(
    sources: Annotated[
        list[str], typer.Argument(help="Files, folders or zips, or the URL of a Honcho server.")
    ],
    user: Annotated[
        str, typer.Option(help="Your peer id, where the source has none.")
    ] = DEFAULT_USER,
    assistant: Annotated[
        str | None, typer.Option(help="The assistant's peer id.", show_default="the source's name")
    ] = None,
    session: Annotated[
        str | None,
        typer.Option(
            "--session", "-s", help="The session for rows that name none.", show_default="file name"
        ),
    ] = None,
    from_workspace: Annotated[
        str | None, typer.Option(help="Honcho's workspace.", show_default="the same id")
    ] = None,
    time_zone: Annotated[
        str | None,
        typer.Option(help="The zone of times that have no offset.", show_default="this machine's"),
    ] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2024.")] = None,
    encoding: Annotated[
        str, typer.Option(help="The encoding of a file with no byte order mark.")
    ] = "utf-8",
    learn: Annotated[bool, typer.Option(help="Draw conclusions from the messages.")] = True,
    reuse_ids: Annotated[
        bool,
        typer.Option(
            "--reuse-forgotten-ids",
            help="Import facts and undated messages even for an erased peer or session.",
        ),
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count and estimate.")] = False,
    printing: Annotated[
        bool, typer.Option("--print", help="A dry run that prints each record as a line of JSON.")
    ] = False,
    yes: YesOption = False,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import ChatGPT, Claude, Claude Code, Hermes, Mem0, Honcho, JSONL, CSV or an export."""
    from peerage_cli.imports import estimate, export_file, history
    from peerage_importer.options import options_from

    with _problems_as_one_line(), connected(url, workspace) as client:
        options = options_from(
            user=user,
            assistant=assistant,
            session=session,
            encoding=encoding,
            time_zone=time_zone,
            date_order=date_order,
        )
        if exports := [s for s in sources if export_file.is_export(Path(s).expanduser())]:
            if len(sources) > 1 or printing:
                fail("Import a Peerage export by itself, and without --print.")
            return _restore(client, Path(exports[0]).expanduser(), dry_run, yes, as_json)
        source = _source(sources, from_workspace or client.workspace, options)
        stats = history.read_stats(source, printing=printing)
        if printing:
            return typer.echo(stats.as_line(), err=True)
        settings = estimate.estimate_settings(client, url, dry_run=dry_run)
        cost = estimate.estimate_import(source, stats, settings, learn=learn)
        if not as_json:
            history.show(stats)
            _show_estimate(cost)
        _warn_of_another_workspace(sources, client.workspace)
        outcome = {}
        if not dry_run:
            if not yes:
                history.confirm(client)
            outcome = history.send(client, source, stats, learn=learn, reuse_ids=reuse_ids)
        _report(stats.as_json() | {"learning": cost}, outcome, as_json)


def export(
    file: Annotated[Path, typer.Argument(help="Where to write it. A .gz name is compressed.")],
    peer: Annotated[str | None, typer.Option(help="Only this peer's part.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a workspace, or one peer, to a file that `peerage import` restores."""
    from peerage import Client
    from peerage_cli.imports import export_file
    from peerage_cli.imports.progress import counting

    if not file.parent.is_dir():
        fail(f"There is no folder {file.parent}.")
    if file.exists() and not (force and file.is_file()):
        fail(f"{file} exists; choose another name, or pass --force to replace a file.")
    with (
        _problems_as_one_line(),
        refusals_as_one_line(),
        Client(url, workspace=workspace, timeout=None) as client,
    ):
        replies = client.stream("ExportWorkspace", peer_id=peer)
        entries = (entry for reply in replies for entry in reply.entries)
        counts = export_file.write(file, counting("Exporting", entries))
    del counts["peerage_export"], counts["end"]
    if as_json:
        return show_json(counts)
    show(f"Exported {_contents(counts)} to {file}.")


def _restore(client: "Client", path: Path, dry_run: bool, yes: bool, as_json: bool) -> None:
    from peerage_cli.imports import export_file, history, restore
    from peerage_cli.imports.progress import counting

    counts = Counter(map(export_file.kind_of, counting("Checking", export_file.read(path))))
    if not as_json:
        show(f"Found {_contents(counts)}. What a model had read is not read again.")
    if dry_run:
        return show_json(counts) if as_json else None
    if not yes:
        history.confirm(client)
    outcomes_by_kind = restore.restore(client, path, counts.total())
    if as_json:
        return show_json(outcomes_by_kind)
    names = sorted({name for outcomes in outcomes_by_kind.values() for name in outcomes})
    headers = "Entries", *(name.replace("_", " ").capitalize() for name in names)
    show(
        table(
            headers,
            ((kind, *(f"{n[name]:,}" for name in names)) for kind, n in outcomes_by_kind.items()),
        )
    )


def _contents(counts: Counter[str]) -> str:
    kinds = "peer", "session", "message", "conclusion", "summary"
    return ", ".join(counted(counts[kind], kind) for kind in kinds)


def _source(given: list[str], honcho_workspace: str, options: ImportOptions) -> "Source":
    from peerage_importer.sources import Source

    if not any(source.startswith(("http://", "https://")) for source in given):
        return Source.of_paths([Path(source).expanduser() for source in given], options)
    if len(given) > 1:
        fail("Import a Honcho server by itself.")
    return Source.of_honcho(given[0], honcho_workspace, options)


def _show_estimate(estimate: "EstimateRederiveResponse") -> None:
    if estimate.tasks:
        show(f"If the server has a chat model, learning this takes {estimates.in_words(estimate)}.")
        show("", estimates.by_task(estimate), "")


def _report(found: Json, outcome: Json, as_json: bool) -> None:
    if as_json:
        show_json(found | outcome)
    elif outcome:
        parts = (f"{n:,} {OUTCOMES[name]}" for name, n in outcome.items() if n or name == "added")
        show(f"Imported: {', '.join(parts)}. `peerage status` shows the work that follows.")
        if outcome["under_forgotten_id"]:
            show("If those are new, and not what was forgotten, pass --reuse-forgotten-ids.")


def _warn_of_another_workspace(sources: list[str], workspace: str) -> None:
    from peerage_importer.readers import hermes

    for path in (Path(source).expanduser() for source in sources):
        home = hermes.home_of(path / "state.db" if path.is_dir() else path)
        if home and (used := hermes.provider_config(home).workspace) != workspace:
            warning = (
                f"This Hermes recalls from workspace {used}, not {workspace}; see --workspace."
            )
            typer.echo(printable(warning), err=True)


@contextmanager
def _problems_as_one_line() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as problem:
        fail(f"{problem.filename or 'The file'}: {problem.strerror or problem}.")
    except UnreadableSource as problem:
        fail(f"{problem}.")
