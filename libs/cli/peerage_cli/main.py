"""The commands. Each imports its heavy parts only when it runs, so that --help is quick."""

import typer

from peerage_cli import servers

app = typer.Typer(
    help="Peerage: memory for AI agents that is immediate, cited, correctable and erasable.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.command()(servers.up)
app.command()(servers.serve)
app.command()(servers.migrate)
