"""Reads a conversation typed as `name: words`, one turn a line."""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from unicodedata import normalize

from peerage_domain.errors import StartupError

MAX_BYTES = 1 << 20
FORM = "write each turn as `name: words`"

# Not \w, which leaves out the vowel signs of many scripts.
_WORD = r"[^\s\x00-\x1f:：/*`,;!?=()\[\]{}<>\"，。]{1,30}"
_LOG_TIME = r"(?:\[[\d\s:.,/APMTZapm+-]{4,40}\]\s{0,9})?"
_NAME = rf"(?=[^\W\d]){_WORD}(?:\s{_WORD}){{0,2}}"
_TURN = re.compile(rf"{_LOG_TIME}\**(?P<name>{_NAME})\**\s?[:：](?!//)(?:\*\*)?(?P<words>.*)")
_BREAK = re.compile(r"(?:\#{1,6}\s(?P<title>.*)|-{3,})")
_AGE = re.compile(r"\b(\d{1,4}) days? ago\b")


@dataclass(slots=True)
class Turn:
    speaker: str
    lines: list[str]

    @property
    def words(self) -> str:
        return "\n".join(self.lines).strip()

    @property
    def by_assistant(self) -> bool:
        return self.speaker.casefold() in ("assistant", "ai", "bot", "system")


@dataclass(slots=True)
class Scene:
    title: str
    turns: list[Turn] = field(default_factory=list)

    @property
    def age(self) -> timedelta | None:
        """A title such as "12 days ago" dates its session."""
        found = _AGE.search(self.title)
        return timedelta(int(found[1])) if found else None


def read_transcript(path: Path) -> list[Scene]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise StartupError(f"{path} is over 1 MiB, which is more than the demo takes.")
        return parse_transcript(data.decode("utf-8-sig"), str(path))
    except OSError as problem:
        raise StartupError(f"Cannot read {path}: {problem.strerror}.") from None
    except UnicodeDecodeError:
        raise StartupError(f"{path} is not UTF-8 text; save it as UTF-8.") from None


def parse_transcript(text: str, source: str) -> list[Scene]:
    """`# Title` or `---` starts a session. A line with no name goes on with the turn above it."""
    scenes, fenced = [Scene("")], False
    spellings: dict[str, str] = {}
    for number, line in enumerate(normalize("NFC", text).splitlines(), 1):
        turns, bare = scenes[-1].turns, line.strip()
        if not fenced and (heading := _BREAK.fullmatch(bare)):
            scenes.append(Scene(heading["title"] or ""))
        elif not fenced and (turn := _TURN.match(bare)):
            speaker = spellings.setdefault(turn["name"].casefold(), turn["name"])
            turns.append(Turn(speaker, [turn["words"]]))
        elif turns:
            turns[-1].lines.append(line.rstrip())
        elif bare:
            raise StartupError(f"Line {number} of {source} names no speaker; {FORM}.")
        fenced ^= line.count("```") % 2 == 1
    if not (told := [scene for scene in scenes if scene.turns]):
        raise StartupError(f"{source} has no turns; {FORM}.")
    return _titled(told)


def _titled(scenes: list[Scene]) -> list[Scene]:
    """Titles become session ids, so each must be legal and its own."""
    taken: set[str] = set()
    for number, scene in enumerate(scenes, 1):
        title = re.sub(r"[\x00-\x1f\x7f/]", "-", scene.title.strip())[:80] or f"session {number}"
        scene.title = f"{title} ({number})" if title in taken else title
        taken.add(scene.title)
    return scenes
