"""Generates the reference for settings, commands and RPCs. With --check, reports stale pages."""

import sys
from pathlib import Path

from reference.commands import commands_page
from reference.rpcs import rpc_pages
from reference.settings import settings_page

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "docs" / "reference"


def main() -> None:
    fresh = {"settings.md": settings_page(), "commands.md": commands_page()}
    fresh |= rpc_pages(ROOT / "protos")
    names = {*fresh, *(f"rpcs/{file.name}" for file in FOLDER.glob("rpcs/*"))}
    stale = sorted(name for name in names if fresh.get(name) != committed(name))
    if stale and "--check" in sys.argv:
        sys.exit(f"Stale reference pages: {', '.join(stale)}. Run `make docs`.")
    (FOLDER / "rpcs").mkdir(exist_ok=True)
    for name in stale:
        if name in fresh:
            (FOLDER / name).write_text(fresh[name], encoding="utf-8")
        else:
            (FOLDER / name).unlink()


def committed(name: str) -> str | None:
    file = FOLDER / name
    return file.read_text(encoding="utf-8") if file.exists() else None


if __name__ == "__main__":
    main()
