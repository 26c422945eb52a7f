"""Reads a conversation that was typed as `name: words`, or exported by WhatsApp."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from unicodedata import normalize

from peerage_domain.text.words import FUNCTION_WORDS
from peerage_importer.records import (
    ImportOptions,
    Record,
    Skip,
    Turn,
    UnreadableSource,
    is_assistant,
    legal_id,
)
from peerage_importer.times import moment

FORM = "write each turn as `name: words`"

# Not \w, which leaves out the vowel signs of many scripts.
_WORD = r"[^\s\x00-\x1f:：/*`,;!?=()\[\]{}<>\"，。]{1,30}"
_NAME = rf"(?=[^\W\d]){_WORD}(?:\s{_WORD}){{0,5}}"
# Pronouns, a role or a time.
_ASIDE = r"(?:\s?[(\[][^()\[\]]{1,40}[)\]])?"
_CLOCK = r"(?:\[[\d\s:.,/APMTZapm+-]{4,40}\]\s{0,9})?"
_TYPED = re.compile(
    rf"{_CLOCK}\**(?P<name>{_NAME})\**{_ASIDE}\**\s?[:：](?!//)(?:\*\*)?(?P<words>.*)"
)
_DAY = r"\d{1,4}[./-]\s?\d{1,2}[./-]\s?\d{1,4}\.?"
# "PM", "p. m.", "nachm." or "da tarde".
_HALF = r"\s?[APap]\.?\s?[Mm]\.?|\s?[^\W\d][\w. ]{0,10}(?=\]|\s[-–]\s)"
_TIME = rf"\d{{1,2}}[:.]\d\d(?:[:.]\d\d)?(?:{_HALF})?(?:Z|\s?[+-]\d\d:?\d\d)?"
_SPACED_HALF = re.compile(r"([ap])\.\s?m\.")
_STAMPED = re.compile(
    rf"\[?(?P<day>{_DAY}),?[\sT](?P<time>{_TIME})(?:\]\s?|\s[-–]\s|\s)"
    r"(?:(?:~\s)?\**(?P<name>[^:：\"“„«]{1,60}?)\**[:：](?:\*\*)?(?:\s|$))?(?P<words>.*)"
)
_DOT_IN_TIME = re.compile(r"\.(?=\d)")
_BREAK = re.compile(r"(?:\#{1,6}\s(?P<title>.*)|-{3,})")
# A chat that was saved from a terminal has these.
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_DIRECTION_MARKS = dict.fromkeys(map(ord, "\u200e\u200f\u202a\u202c"))
# WhatsApp's own words in a person's place. On an iPhone they follow a direction mark.
_NOTICE = re.compile(r"[:：] (?:\u200e|<Media omitted>$|This message was deleted$)")


@dataclass(slots=True)
class TranscriptTurn:
    line: int
    session: str
    # None for a notice from the chat program.
    speaker: str | None
    stamp: str
    lines: list[str]
    # The numbers of its lines that open with something like a name.
    doubtful: list[int] = field(default_factory=list)

    @property
    def words(self) -> str:
        return "\n".join(self.lines).strip()


def read(lines: Iterable[str], stem: str, options: ImportOptions) -> Iterator[Record]:
    known = {"user": options.user, "assistant": options.assistant or "assistant"}
    for turn in transcript_turns(lines, options.session or stem):
        where = f"line {turn.line}"
        if turn.speaker is None or not turn.words:
            yield Skip("no spoken text" if turn.speaker else "written by the program", 1, where)
            continue
        try:
            at = moment(turn.stamp, options)
        except UnreadableSource as problem:
            raise UnreadableSource(f"{where}: {problem}") from None
        peer = known.get(turn.speaker.casefold(), turn.speaker)
        yield Turn(turn.session, peer, turn.words, at, {}, is_assistant(turn.speaker))
        reason = "label taken for no speaker (its line is kept in the turn above)"
        yield from (Skip(reason, 1, f"line {number}") for number in turn.doubtful)


def resembles(opening: Sequence[str], delimiter: str) -> bool:
    """Whether a text is a transcript, although one of its lines could be a table's header."""
    lines = [line.translate(_DIRECTION_MARKS).strip() for line in opening if line.strip()]
    turns = sum(bool(_TYPED.match(line)) for line in lines if delimiter not in line)
    return turns > 1 or bool(_STAMPED.match(lines[0]))


def transcript_turns(lines: Iterable[str], stem: str = "") -> Iterator[TranscriptTurn]:
    """`# Title` or `---` starts a session. A line with no name goes on with the turn above it."""
    state, turn, fenced = _ParserState(stem), None, False
    for number, line in enumerate((_plain(line) for line in lines), start=1):
        bare = line.translate(_DIRECTION_MARKS).strip()
        fenced = fenced and not state.knows(bare)  # A fence may have been left open.
        heading = None if fenced or state.stamped else _BREAK.fullmatch(bare)
        opened = None if fenced and not state.stamped else state.opened(number, line, bare)
        if heading or opened:
            yield from filter(None, [turn])
            turn = opened
            if heading:
                state.start_session(heading["title"] or "")
        elif turn:
            turn.lines.append(line)
            if not (fenced or state.stamped) and _TYPED.match(bare):
                turn.doubtful.append(number)
        elif bare:
            raise UnreadableSource(f"line {number} names no speaker; {FORM}")
        fenced ^= line.count("```") % 2 == 1
    yield from filter(None, [turn])


def _plain(line: str) -> str:
    return normalize("NFC", _COLOUR.sub("", line).rstrip())


@dataclass(slots=True)
class _ParserState:
    """What the lines so far have shown about the format, the speakers and the sessions."""

    stem: str
    # Its first turn had a date, so only a line with a date starts another.
    stamped: bool = False
    _title: str = ""
    _session: str = ""
    _sessions: set[str] = field(default_factory=set)
    _spellings: dict[str, str] = field(default_factory=dict)

    def start_session(self, title: str) -> None:
        self._title, self._session = re.sub(r"[\x00-\x1f\x7f/]", "-", title.strip())[:80], ""

    def opened(self, number: int, line: str, bare: str) -> TranscriptTurn | None:
        if (self.stamped or not self._spellings) and (found := _STAMPED.match(bare)):
            self.stamped = True
            name = None if _NOTICE.search(line) else found["name"]
            time = _SPACED_HALF.sub(r"\1m", _DOT_IN_TIME.sub(":", found["time"]))
            stamp = f"{found['day']} {time}"
        elif not self.stamped and (found := _TYPED.match(bare)) and self._is_speaker(found):
            name, stamp = found["name"], ""
        else:
            return None
        name = name and " ".join(name.split())
        speaker = name and self._spellings.setdefault(name.casefold(), legal_id(name))
        return TranscriptTurn(number, self._session_name(), speaker, stamp, [found["words"]])

    def _is_speaker(self, found: re.Match[str]) -> bool:
        """Not "For example:", nor "Ingredients:" above a list once two people have spoken."""
        words = found["name"].split()
        if found["name"].casefold() in self._spellings:
            return True
        if not found["words"].strip() and len(self._spellings) > 1:
            return False
        if len(words) > 3:
            return 2 * sum(word.islower() for word in words) <= len(words)
        return (
            len(words) == 1
            or words[-1].istitle()
            or FUNCTION_WORDS.isdisjoint(map(str.lower, words))
        )

    def knows(self, bare: str) -> bool:
        """Whether someone who has spoken starts a turn here."""
        found = _TYPED.match(bare)
        return bool(found and found["name"].casefold() in self._spellings)

    def _session_name(self) -> str:
        if not self._session:
            number = len(self._sessions) + 1
            title = self._title or ("" if self.stem and number == 1 else f"session {number}")
            name = legal_id(": ".join(filter(None, (self.stem, title))))
            self._session = f"{name} ({number})" if name in self._sessions else name
            self._sessions.add(self._session)
        return self._session
