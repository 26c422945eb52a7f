"""`peerage connect AGENT`: shows the change to the agent's settings, and makes it."""

import difflib
import os
import shlex
import shutil
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from peerage_cli.commands.connection import DryRunOption, YesOption, fail
from peerage_cli.terminal import printable


class Agent(StrEnum):
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"


# The variable that moves its folder, the folder, and the file in it that holds hooks.
SETTINGS_FILES = {
    Agent.CLAUDE_CODE: ("CLAUDE_CONFIG_DIR", "~/.claude", "settings.json"),
    Agent.CODEX: ("CODEX_HOME", "~/.codex", "hooks.json"),
}
NEXT_STEPS = {
    Agent.CLAUDE_CODE: "Claude Code uses Peerage from its next session.",
    Agent.CODEX: "To finish, start Codex, run /hooks and trust the three hooks.",
}


def connect(
    agent: Annotated[Agent, typer.Argument(help="The coding agent.")],
    url: Annotated[
        str, typer.Option(envvar="PEERAGE_HTTP_URL", help="Peerage's HTTP address.")
    ] = "http://127.0.0.1:8000",
    workspace: Annotated[
        str, typer.Option("--workspace", "-w", envvar="PEERAGE_WORKSPACE", help="The workspace.")
    ] = "default",
    user: Annotated[str, typer.Option(help="Your peer id.")] = "user",
    wait_ms: Annotated[
        int, typer.Option(min=1, max=20_000, help="How long a hook waits for a briefing.")
    ] = 100,
    undo: Annotated[bool, typer.Option("--undo", help="Take the hooks out again.")] = False,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
) -> None:
    """Give Claude Code or Codex memory, by adding hooks to its settings."""
    variable, default, name = SETTINGS_FILES[agent]
    home = Path(os.environ.get(variable) or default).expanduser().absolute()
    if not home.is_dir():
        fail(f"There is no {agent} at {home}; start it once, or set {variable}.")
    path, folder = home / name, home / "peerage"
    hook = None if undo else _hook(agent, url, workspace, user, wait_ms, folder)
    old, new = _edited(path, hook)
    if old == new:
        typer.echo(printable(f"Nothing to change in {path}."))
        return
    change = difflib.unified_diff(old.splitlines(), new.splitlines(), str(path), str(path), n=1)
    typer.echo(printable("\n".join(line.rstrip("\n") for line in change)))
    if dry_run:
        return
    if sys.stdin.isatty() and not yes:
        typer.confirm("Make this change?", True, abort=True, err=True)
    _write(path, new)
    typer.echo(printable(_clean_up(folder) if undo else NEXT_STEPS[agent]))


def _hook(
    agent: Agent, url: str, workspace: str, user: str, wait_ms: int, folder: Path
) -> dict[str, Any]:
    from peerage_domain.errors import InvalidArgument
    from peerage_domain.validation import check_id
    from peerage_hermes.config import Config
    from peerage_hooks.settings import Settings

    try:
        Config().changed({"url": url})
        check_id("--workspace", workspace)
        check_id("--user", user)
    except (ValueError, InvalidArgument) as problem:
        fail(f"{str(problem).rstrip('.')}.")
    if user == agent:
        fail(f"{user} is the agent's own peer; give --user another id.")
    settings = Settings(agent, url, workspace, user, str(wait_ms), str(folder))
    command = shlex.join(settings.command("peerage_hooks"))
    return {"type": "command", "command": command, "timeout": 5 + wait_ms // 1000}


def _edited(path: Path, hook: dict[str, Any] | None) -> tuple[str, str]:
    from peerage_cli.connect.hook_file import with_hooks

    try:
        old = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        new = with_hooks(old, hook)
    except (OSError, ValueError, RecursionError) as problem:
        fail(f"Cannot use {path}, so it is left as it is: {problem}.")
    # Half of a surrogate pair can only be written as the escape that it was read from.
    return old, new.encode("utf-8", "backslashreplace").decode()


def _write(path: Path, text: str) -> None:
    from peerage_cli.files import replace_file
    from peerage_domain.errors import StartupError

    # A link is followed, so that a file kept among dotfiles stays where it is.
    path = path.resolve()
    mode = path.stat().st_mode if path.exists() else 0o600
    try:
        replace_file(path, text)
    except StartupError as problem:
        fail(str(problem))
    path.chmod(mode)


def _clean_up(folder: Path) -> str:
    if any((folder / "spool").glob("*")):
        return f"The hooks are gone. Turns that never reached Peerage stay in {folder / 'spool'}."
    shutil.rmtree(folder, ignore_errors=True)
    return "The hooks are gone. What Peerage remembers stays."
