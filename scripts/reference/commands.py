"""commands.md, from the Typer app."""

from collections.abc import Iterator
from enum import Enum
from typing import Any

import typer
from typer.core import TyperGroup

from peerage_cli.main import app
from reference.markdown import first_sentence, page, prose, table

INTRODUCTION = """\
These are all of the `peerage` commands, as `--help` describes them. [The command line](cli.md) has
examples, and explains how a command finds the server."""


def commands_page() -> str:
    root = typer.main.get_command(app)
    panels: dict[str, list[tuple[str, Any]]] = {}
    for name, command in root.commands.items():
        panels.setdefault(command.rich_help_panel, []).extend(_leaves(f"peerage {name}", command))
    contents = (
        (f"[`{name}`](#{name.replace(' ', '-')})", prose(first_sentence(command.help)))
        for commands in panels.values()
        for name, command in commands
    )
    parts = [INTRODUCTION, table(("Command", "Description"), contents)]
    for panel, commands in panels.items():
        parts += [f"## {panel}", *(part for named in commands for part in _section(*named))]
    parts += ["## Options of `peerage` itself", _parameters(root, typer.Context(root))]
    return page("Commands", "the help texts in libs/cli", parts)


def _leaves(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(command, TyperGroup):
        for inner_name, inner in command.commands.items():
            yield from _leaves(f"{name} {inner_name}", inner)
    elif not command.hidden:
        yield name, command


def _section(name: str, command: Any) -> Iterator[str]:
    context = typer.Context(command)
    yield f"### {name}"
    yield prose(command.help)
    yield f"```text\n{' '.join([name, *command.collect_usage_pieces(context)])}\n```"
    yield _parameters(command, context)
    yield prose(command.epilog or "")


def _parameters(command: Any, context: typer.Context) -> str:
    rows = (
        (f"`{record[0]}`", _default(parameter), _description(parameter))
        for parameter in command.params
        if (record := parameter.get_help_record(context))
    )
    return table(("Argument or option", "Default", "Description"), rows)


def _default(parameter: Any) -> str:
    value = parameter.default.value if isinstance(parameter.default, Enum) else parameter.default
    if parameter.required:
        return "required"
    if isinstance(parameter.show_default, str):
        return prose(parameter.show_default)
    if value is None or value is False or value == "" or not parameter.show_default:
        return ""
    return "on" if value is True else f"`{value}`"


def _description(parameter: Any) -> str:
    variable = f" Also read from `{parameter.envvar}`." if parameter.envvar else ""
    return prose(parameter.help or "") + variable
