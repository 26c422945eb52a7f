"""The command."""

import asyncio
from dataclasses import asdict

import typer

from peerage_cli.commands.connection import JsonOption, UrlOption, WorkspaceOption
from peerage_cli.doctor.findings import any_failed, show_findings
from peerage_cli.runner import ConfigOption, DataDirOption
from peerage_cli.terminal import console, show_json


def doctor(
    data_dir: DataDirOption = None,
    config: ConfigOption = None,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Try each store and the server, and see how well the model remembers. Exits 1 if any fails."""
    from peerage_cli.doctor.checks import examine

    with console(stderr=True).status("Trying each part. A model on a CPU can take minutes."):
        findings = asyncio.run(examine(config, data_dir, url, workspace))
    if as_json:
        show_json({"checks": [asdict(finding) for finding in findings]})
    else:
        show_findings(findings)
    if any_failed(findings):
        raise typer.Exit(1)
