"""Registers the commands. Each imports its heavy parts when it runs, so that --help is quick."""

import io
import sys

import typer

from peerage_cli.commands import (
    add,
    backups,
    edits,
    forget,
    hermes,
    keys,
    mcp,
    queue,
    recall,
    rederive,
    servers,
    show,
    usage,
)
from peerage_cli.connect.command import connect
from peerage_cli.demo.command import demo
from peerage_cli.doctor.command import doctor
from peerage_cli.evaluation.command import evaluate
from peerage_cli.imports.commands import export, import_history
from peerage_cli.init.command import init

app = typer.Typer(
    help="Peerage: memory for AI agents that is immediate, cited, correctable and erasable.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


@app.callback()
def escape_what_the_terminal_cannot_encode() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


PANELS = {
    "Run": (init, demo, servers.up, servers.serve, servers.migrate),
    "Use": (
        add.add,
        add.upload,
        recall.brief,
        recall.ask,
        recall.search,
        recall.context,
        show.show,
        show.entities,
    ),
    "Inspect and edit": (
        edits.explain,
        edits.correct,
        edits.undo,
        forget.forget,
        rederive.rederive,
    ),
    "Operate": (
        queue.status,
        usage.usage,
        queue.reindex,
        backups.backup,
        backups.restore,
        doctor,
    ),
    "Connect": (connect, mcp.mcp),
}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.command("import", rich_help_panel="Connect")(import_history)
app.command(rich_help_panel="Connect")(export)
app.command("eval", rich_help_panel="Operate")(evaluate)
app.add_typer(hermes.app, name="hermes", rich_help_panel="Connect")
app.add_typer(keys.app, name="keys", rich_help_panel="Connect")
