"""`peerage hermes install`: makes Peerage the memory of a Hermes Agent."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Annotated

import typer

from peerage_cli.commands.connection import fail
from peerage_cli.terminal import show

SELECT_PROVIDER = ("config", "set", "memory.provider", "peerage")

app = typer.Typer(help="Connect Hermes Agent.", no_args_is_help=True)


@app.command()
def install(
    hermes_home: Annotated[
        Path, typer.Option(envvar="HERMES_HOME", help="Hermes's folder, or one profile's.")
    ] = Path("~/.hermes"),
    url: Annotated[
        str | None,
        typer.Option(help="Peerage's HTTP address.", show_default="http://127.0.0.1:8000"),
    ] = None,
    workspace: Annotated[
        str | None,
        typer.Option(
            "--workspace",
            "-w",
            envvar="PEERAGE_WORKSPACE",
            help="The workspace.",
            show_default="default",
        ),
    ] = None,
    user: Annotated[str | None, typer.Option(help="Your peer id.", show_default="user")] = None,
) -> None:
    """Install the memory provider into Hermes, or upgrade it, and select it."""
    import peerage_hermes
    from peerage_hermes.config import Config

    home = hermes_home.expanduser()
    if not home.is_dir():
        fail(f"There is no Hermes at {home}; run `hermes` once, or pass --hermes-home.")
    given = {"url": url, "workspace": workspace, "user": user}
    target = home / "plugins" / "peerage"
    try:
        config = Config.load(home).changed({k: v for k, v in given.items() if v is not None})
        if target.exists():
            shutil.rmtree(target)
        source = Path(peerage_hermes.__file__).parent
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
        config.save(home)
    except (OSError, ValueError) as problem:
        fail(f"{problem}.")
    show(f"Installed {target}, for workspace {config.workspace} at {config.url}.")
    if _select_provider(home):
        show("Hermes uses Peerage from its next start.")
    else:
        show(f"To finish, run: hermes {' '.join(SELECT_PROVIDER)}")


def _select_provider(home: Path) -> bool:
    """Has Hermes edit its own config.yaml, so that Peerage need not know that format."""
    if not (hermes := shutil.which("hermes")):
        return False
    environment = os.environ | {"HERMES_HOME": str(home)}
    done = subprocess.run([hermes, *SELECT_PROVIDER], env=environment, capture_output=True)
    return done.returncode == 0
