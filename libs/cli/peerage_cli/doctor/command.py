"""The `peerage doctor` command."""

import asyncio
from dataclasses import asdict

import typer

from peerage_cli.commands.connection import JsonOption, UrlOption, WorkspaceOption
from peerage_cli.doctor.results import any_failed, show_results, show_verdict
from peerage_cli.runner import ConfigOption, DataDirOption
from peerage_cli.terminal import console, show_json


def doctor(
    data_dir: DataDirOption = None,
    config: ConfigOption = None,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the settings, the stores, the server and the chat model. Exits 1 if a check fails."""
    from peerage_cli.doctor.checks import run_checks

    with console(stderr=True).status("Trying each part. A model on a CPU can take minutes."):
        results = asyncio.run(run_checks(config, data_dir, url, workspace))
    if as_json:
        show_json({"checks": [asdict(result) for result in results]})
    else:
        show_results(results)
        show_verdict(results)
    if any_failed(results):
        raise typer.Exit(1)
