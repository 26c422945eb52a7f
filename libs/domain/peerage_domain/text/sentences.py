"""Splits a text into sentences, and keeps the offsets of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

MAX_SENTENCE_CHARS = 600

_BOUNDARY = re.compile(
    r"""[\n\r\u2028]+|[。！？؟।]+[」”]?|(?<![.!?…])[.!?…]+["'”’)*]{0,2}(?=\s|$)"""
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|prof|st|vs|jr|sr|e\.g|i\.e|[ap]\.m|u\.s|ph\.d|approx"
    r"|mt|sra|z\.b|jan|feb|aug|sept?|oct|nov|dec)"
    r"|(?<![^\s.])(?-i:[A-HJ-Z])|^\s*\d\d?)$",
    re.I,
)
# These also end sentences, so the next word decides.
_CLOSING_ABBREVIATION = re.compile(r"\b(?:Inc|Ltd|Corp|Co|etc|Rd|Ave|Blvd|Ln|Dept|Univ|usw|bzw)$")
_BEFORE_A_NUMBER = re.compile(
    r"(?:\b(?:No|(?:at|is|in) no|(?i:nr|núm|apt|ste|fl|fig|vol|ch|sec|art|pp?|tel|ext|ca|av|ul"
    r"|mar|apr|jun|jul))|[Ss]tr|\b(?:ул|д|кв))$"
)
# German, Danish, Czech and others write an ordinal with a full stop: "am 14. Februar".
_NUMBER = re.compile(r"(?<![\d.,:])\d\d?$")
_AFTER_AN_ARTICLE = re.compile(
    r"\b(?:[Dd]e[mnrs]|[Dd]ie|[Dd]as|zu[mr]|vom|beim|[Ii]hre?[mn]?) \d\d?$"
)
_AFTER_AN_ORDINAL = re.compile(
    r" (?:j[aä]n(?:uar|ner)|februar|märz|marts|mars|april|ma[ij]|ju[nl]i|august|september|oktober"
    r"|november|de[zcs]ember|\w+kuuta|ledna|února|března|dubna|května|června|července|srpna|září"
    r"|října|listopadu|prosince|stock|etage|klasse|semester|geburtstag|mal|woche|monat)\b"
    r"(?! (?:is|was|will)\b)",
    re.I,
)
# No English sentence ends with one of these, so the line after it goes on.
_UNFINISHED = re.compile(
    r"(?:\b(?:an?|the|of|and|or|but|because|if|whether|than|my|our|their|to|from|with|at"
    r"|(?:true|false|said|says|think|thought|believe|claims?|denied|deny|case|mean) that)|\w-)$"
)
_NEW_BLOCK = re.compile(r"\s*(?:[-*•>|#]|\d\d?[.)]\s|[\w ]{1,20}:\s|$)")
_FULL_STOP = re.compile(r"[.!?][\"'”’)]?(?:\s|$)")
# Text is wrapped at no fewer columns than this.
_LEAST_WIDTH = 40
_MOST_WIDTH = 200
_LIST_MARK = re.compile(r"[\s\ufeff]*(?:(?:[-*•]|\d\d?[.)])\s+(?:\[[ x]\]\s+)?)?")


@dataclass(frozen=True, slots=True)
class Sentence:
    start: int
    end: int
    text: str


def sentences(content: str) -> list[Sentence]:
    return list(sentences_between(content, 0, len(content)))


def sentences_between(content: str, start: int, end: int) -> Iterator[Sentence]:
    at = start
    for boundary in _BOUNDARY.finditer(content, start, end):
        before = content[max(at, boundary.start() - _MOST_WIDTH) : boundary.start()]
        after = content[boundary.end() : min(end, boundary.end() + MAX_SENTENCE_CHARS)]
        if boundary[0] == "." and _abbreviates(before[-10:], after[:20].replace("\n", " ")):
            continue
        if boundary[0] in ("\n", "\r\n") and _wraps(content, boundary.start(), before, after):
            continue
        yield from _trimmed(content, at, boundary.end())
        at = boundary.end()
    yield from _trimmed(content, at, end)


def _abbreviates(before: str, after: str) -> bool:
    """Whether a full stop ends only a word. "I code in C. My sister..." is two sentences."""
    if _CLOSING_ABBREVIATION.search(before):
        return after[1:2].islower()
    if _BEFORE_A_NUMBER.search(before) and after[1:2].isdecimal():
        return True
    if _AFTER_AN_ARTICLE.search(before) or (
        _NUMBER.search(before) and _AFTER_AN_ORDINAL.match(after)
    ):
        return True
    return bool(_ABBREVIATION.search(before)) and not after.startswith(
        (" I ", " I'", " My ", " We ")
    )


def _wraps(content: str, at: int, before: str, after: str) -> bool:
    """Whether the line break at `at` is only layout. In chat, one usually ends a thought."""
    before = before.rstrip()
    if not before or before.endswith(":") or _NEW_BLOCK.match(after):
        return False
    if _UNFINISHED.search(before[-20:]):
        return True
    line = content[max(0, at - _MOST_WIDTH) : at].rpartition("\n")[2]
    # Prose has full stops, which a list or a run of chat lines lacks.
    if line.startswith("#") or not _FULL_STOP.search(after.partition("\n\n")[0]):
        return False
    following = after.partition("\n")[0]
    if following[0].islower() and not before.islower():
        return True
    # The line was full: the next word would have taken it past the line that follows.
    width = len(line) + 1 + len(following.partition(" ")[0])
    return len(line) < _MOST_WIDTH and width >= max(_LEAST_WIDTH, len(following))


def _trimmed(content: str, start: int, end: int) -> Iterator[Sentence]:
    """Trims list marks and spaces, and cuts an overlong sentence so that it fits in a prompt."""
    while start < end:
        lead = _LIST_MARK.match(content, start, end)
        start = lead.end() if lead else start
        stop = min(end, start + MAX_SENTENCE_CHARS)
        if (
            stop < end
            and (space := content.rfind(" ", start, stop)) > start + MAX_SENTENCE_CHARS // 2
        ):
            stop = space
        text = content[start:stop].rstrip()
        if any(character.isalnum() for character in text):
            yield Sentence(start, start + len(text), text)
        start = stop
