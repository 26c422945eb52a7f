"""Reads the user's own conversation for the demo."""

from pathlib import Path

from peerage_domain.errors import StartupError
from peerage_importer.sample_story import StorySession, parse_transcript

MAX_BYTES = 1 << 20


def read_transcript(path: Path) -> list[StorySession]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as problem:
        raise StartupError(f"Cannot read {path}: {problem.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise StartupError(f"{path} is over 1 MiB, which is more than the demo takes.")
    return parse_transcript(data, str(path))
