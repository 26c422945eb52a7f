"""`peerage doctor`: tries each part, and says how to mend what fails."""

import asyncio
from dataclasses import asdict

import typer

from peerage_cli.commands.connecting import JsonOption, UrlOption, WorkspaceOption
from peerage_cli.running import ConfigOption, DataDirOption
from peerage_cli.terminal import plain, show, show_json, table

STYLES = {"ok": "green", "note": "yellow", "failed": "bold red"}


def doctor(
    data_dir: DataDirOption = None,
    config: ConfigOption = None,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Try each store and model, and the server. Exits with 1 if any fails."""
    from peerage_cli.commands.checks import examine

    findings = asyncio.run(examine(config, data_dir, url, workspace))
    if as_json:
        show_json({"checks": [asdict(finding) for finding in findings]})
    else:
        rows = ((f.part, plain(f.state, STYLES[f.state]), f.detail) for f in findings)
        show(table(("Part", "State", "Detail"), rows))
    if any(finding.state == "failed" for finding in findings):
        raise typer.Exit(1)
