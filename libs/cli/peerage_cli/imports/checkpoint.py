"""Records how far an import got, so that it can resume. The server ignores replays anyway."""

import hashlib
from contextlib import suppress
from pathlib import Path

import typer


class Checkpoint:
    def __init__(self, *identity: object) -> None:
        name = hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]
        self._path = Path(typer.get_app_dir("peerage")) / "imports" / name

    def load(self) -> int:
        try:
            return int(self._path.read_text("ascii"))
        except (OSError, ValueError):
            return 0

    def save(self, done: int) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(str(done), "ascii")

    def clear(self) -> None:
        with suppress(OSError):
            self._path.unlink()
