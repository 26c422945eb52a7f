"""Brings Hermes's own memory files into Peerage."""

import hashlib
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from . import writes
from .api import Json
from .config import Config

log = logging.getLogger(__name__)

_ENTRY_BREAK = re.compile(r"^[ \t]*§[ \t]*$", re.MULTILINE)
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*\n")


def pending_writes(home: Path, state: Path, config: Config) -> Iterator[Json]:
    """A file goes to a workspace once, so that what is retracted or forgotten there stays so."""
    workspace = hashlib.sha256(config.workspace.encode(errors="replace")).hexdigest()[:16]
    for name, peer, separator in (
        ("memories/USER.md", config.user, _ENTRY_BREAK),
        ("memories/MEMORY.md", config.assistant, _ENTRY_BREAK),
        ("SOUL.md", config.assistant, _PARAGRAPH_BREAK),
    ):
        path = home / name
        done = state / f"{path.name}.{workspace}.migrated"
        if done.exists():
            continue
        try:
            text = path.read_text("utf-8-sig") if path.exists() else ""
        except (OSError, UnicodeDecodeError) as problem:
            log.warning("%s is not migrated: it cannot be read as UTF-8 (%s).", path, problem)
            continue
        yield from writes.notes(
            writes.legal_id(peer), [part.strip() for part in separator.split(text)]
        )
        done.touch()
