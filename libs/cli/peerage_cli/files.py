"""Writes a file of settings safely."""

import os
from pathlib import Path
from tempfile import NamedTemporaryFile

from peerage_domain.errors import StartupError


def replace_file(path: Path, text: str) -> None:
    """Replaces the file atomically. Only its owner can read the new one."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as temporary:
            try:
                temporary.write(text)
                temporary.flush()
                os.fsync(temporary.fileno())
                Path(temporary.name).replace(path)
            finally:
                Path(temporary.name).unlink(missing_ok=True)
    except OSError as problem:
        raise StartupError(f"Cannot write {path}: {problem.strerror}.") from None
