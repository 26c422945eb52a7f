"""Keeps Qdrant Edge off a full disk. It writes through mapped files, so it would die of SIGBUS."""

import shutil
from pathlib import Path

from peerage_domain.errors import Unavailable

MEGABYTE = 1 << 20
# Indexing stops while this much is still free, which leaves room for erasure and for Postgres.
ROOM_TO_WRITE = 128 * MEGABYTE
ROOM_TO_DELETE = 8 * MEGABYTE


def require_room(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise Unavailable(
            f"The disk that holds {folder} is full: {free // MEGABYTE} MB are free, and the index "
            f"needs {needed // MEGABYTE} MB. It goes on by itself when there is room."
        )
