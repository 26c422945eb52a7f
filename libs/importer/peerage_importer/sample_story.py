"""The sample conversation that `peerage demo` and the console use."""

import re
from dataclasses import dataclass
from datetime import timedelta
from importlib.resources import files
from io import BytesIO
from itertools import groupby

from peerage_domain.errors import StartupError
from peerage_importer import streams
from peerage_importer.readers.text_chat import FORM, transcript_turns
from peerage_importer.records import Turn, UnreadableSource, is_assistant

_AGE = re.compile(r"\b(\d{1,4}) days? ago\b")


@dataclass(slots=True)
class StorySession:
    title: str
    turns: list[Turn]

    @property
    def age(self) -> timedelta | None:
        """A title such as "12 days ago" dates its session."""
        found = _AGE.search(self.title)
        return timedelta(int(found[1])) if found else None


def sample_story() -> list[StorySession]:
    return parse_transcript((files(__package__) / "story.txt").read_bytes(), "the story")


def parse_transcript(data: bytes, source: str) -> list[StorySession]:
    try:
        turns = [
            Turn(s.session, s.speaker, s.words, None, {}, is_assistant(s.speaker))
            for s in transcript_turns(streams.lines(streams.decoded(BytesIO(data), "utf-8")))
            if s.speaker and s.words
        ]
    except UnicodeError:
        raise StartupError(f"{source} is not UTF-8 text; save it as UTF-8.") from None
    except UnreadableSource as problem:
        raise StartupError(f"{source}: {problem}.") from None
    if not turns:
        raise StartupError(f"{source} has no turns; {FORM}.")
    return [
        StorySession(title, list(run)) for title, run in groupby(turns, lambda turn: turn.session)
    ]
