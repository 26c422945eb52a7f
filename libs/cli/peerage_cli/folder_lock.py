"""Locks the data folder, so that only one Peerage uses it at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from peerage_domain.errors import StartupError


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    lock = filelock.FileLock(folder / "lock", blocking=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise StartupError(
            f"Another Peerage is using {folder}. Stop it, or choose another --data-dir."
        ) from None
    except OSError as problem:
        raise StartupError(f"Cannot use {folder} for data: {problem.strerror}.") from None
    try:
        yield
    finally:
        lock.release()
