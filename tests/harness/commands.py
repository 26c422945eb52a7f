"""Runs a client command in this process, which is much quicker than starting one."""

from typer.testing import CliRunner

from peerage_cli.main import app


def invoke(*arguments, stdin=None, **variables):
    """It blocks, so a test whose loop serves the command calls it in a thread."""
    return CliRunner().invoke(app, [*map(str, arguments)], stdin, variables, catch_exceptions=False)
