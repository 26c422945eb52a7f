"""The conversation that the demo tells and the console's sample holds, session by session."""

import re
from dataclasses import dataclass
from datetime import timedelta
from importlib.resources import files
from io import BytesIO
from itertools import groupby
from pathlib import Path

from peerage_domain.errors import StartupError
from peerage_importer import streams
from peerage_importer.readers.transcript import FORM, speeches
from peerage_importer.records import Turn, Unreadable, is_assistant

MAX_BYTES = 1 << 20

_AGE = re.compile(r"\b(\d{1,4}) days? ago\b")


@dataclass(slots=True)
class Scene:
    title: str
    turns: list[Turn]

    @property
    def age(self) -> timedelta | None:
        """A title such as "12 days ago" dates its session."""
        found = _AGE.search(self.title)
        return timedelta(int(found[1])) if found else None


def sample_story() -> list[Scene]:
    return parse_transcript((files(__package__) / "story.txt").read_bytes(), "the story")


def read_transcript(path: Path) -> list[Scene]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as problem:
        raise StartupError(f"Cannot read {path}: {problem.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise StartupError(f"{path} is over 1 MiB, which is more than the demo takes.")
    return parse_transcript(data, str(path))


def parse_transcript(data: bytes, source: str) -> list[Scene]:
    try:
        turns = [
            Turn(s.session, s.speaker, s.words, None, {}, is_assistant(s.speaker))
            for s in speeches(streams.lines(streams.decoded(BytesIO(data), "utf-8")))
            if s.speaker and s.words
        ]
    except UnicodeError:
        raise StartupError(f"{source} is not UTF-8 text; save it as UTF-8.") from None
    except Unreadable as problem:
        raise StartupError(f"{source}: {problem}.") from None
    if not turns:
        raise StartupError(f"{source} has no turns; {FORM}.")
    return [Scene(title, list(run)) for title, run in groupby(turns, lambda turn: turn.session)]
