"""Reads one sentence: which parts of it tell something, and of what kind."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby, pairwise

from peerage_domain.cues import english
from peerage_domain.cues.languages import IN_LATIN_SCRIPT, IN_OTHER_SCRIPTS, Language
from peerage_domain.memory import Kind, Standing
from peerage_domain.words import content_words

# A longer third-person sentence explains something; it is not news.
MAX_WORLD_CHARS = 140

_PLAIN = str.maketrans({"’": "'", "‘": "'", "İ": "i", "\u00a0": " ", "\t": " "})
_WORD = re.compile(r"[\w']+")
_OTHER_SCRIPT = re.compile(r"[\u0400-\u0e7f\u3040-\u9fff\uac00-\ud7af]")
_ASKS = re.compile(r"[?？؟]\W*$")
_OTHER_CLAUSE_BREAK = re.compile(r"[,;:]\s+|[，；、،]\s*|\s(?=¿)")
_EMPTY = content_words(english.EMPTY_WORDS)
_TRAILING = " ,;:，；、،-–—?"


class About(Enum):
    SELF = auto()
    WORLD = auto()
    HOW_TO_ACT = auto()


def plain(text: str) -> str:
    """In lower case, and of the same length."""
    return text.translate(_PLAIN).lower()


def telling_parts(sentence: str) -> Iterator[tuple[int, int, About]]:
    """The whole sentence or, where it also asks or thanks, the clauses that do neither."""
    text = plain(sentence)
    language = _language_of(text)
    return _other_parts(text, language) if language else _english_parts(text)


def kind_in(text: str) -> Kind:
    language = _language_of(text := plain(text))
    if language:
        if language.directive.search(text):
            return Kind.DIRECTIVE
        return Kind.PREFERENCE if language.preference.search(text) else Kind.FACT
    text = text[_after_lead_in(text, 0) :]
    for cue, kind in (
        (english.LESSON, Kind.LESSON),
        (english.DIRECTIVE, Kind.DIRECTIVE),
        (english.PREFERENCE, Kind.PREFERENCE),
        (english.WHEN, Kind.EVENT),
        (english.DEED, Kind.EVENT),
    ):
        if cue.search(text):
            return kind
    return Kind.FACT


def standing_in(kind: Kind, text: str) -> Standing:
    language = _language_of(text := plain(text))
    strong = language.strong if language else english.STRONG
    if kind in (Kind.DIRECTIVE, Kind.LESSON):
        return Standing.GUIDANCE
    if kind is Kind.PREFERENCE:
        return Standing.GUIDANCE if strong.search(text) else Standing.PROFILE
    if kind is Kind.EVENT:
        return Standing.NONE
    if english.VITAL.search(text):
        return Standing.GUIDANCE
    identity = language.identity if language else english.IDENTITY
    return Standing.PROFILE if identity.search(text[_after_lead_in(text, 0) :]) else Standing.NONE


def _language_of(text: str) -> Language | None:
    """None for English, and for a language that has no cues."""
    words = _WORD.findall(text)
    in_english = sum(word in english.COMMON_WORDS for word in words)
    if in_english >= 3 or 3 * in_english > len(words):
        return None
    if _OTHER_SCRIPT.search(text) and in_english < 2:
        return next((each for each in IN_OTHER_SCRIPTS if each.signs.search(text)), None)
    signs = {each: each.signs.findall(text) for each in IN_LATIN_SCRIPT}
    best = max(signs, key=lambda each: (len(signs[each]), sum(map(len, signs[each]))))
    count = len(signs[best])
    enough = count > in_english and (5 * count >= len(words) or not text.isascii())
    return best if enough else None


def _clauses(text: str, breaks: re.Pattern[str]) -> list[tuple[int, int]]:
    starts = sorted({0, len(text), *(found.end() for found in breaks.finditer(text))})
    return list(pairwise(starts))


def _runs(text: str, clauses: list[tuple[int, int]], news: list[bool]) -> Iterator[tuple[int, int]]:
    for is_news, group in groupby(zip(clauses, news, strict=True), key=lambda pair: pair[1]):
        if is_news:
            spans = [span for span, _ in group]
            yield spans[0][0], len(text[: spans[-1][1]].rstrip(_TRAILING))


def _other_parts(text: str, language: Language) -> Iterator[tuple[int, int, About]]:
    asks = bool(_ASKS.search(text))
    if not asks and language.directive.search(text):
        yield 0, len(text), About.HOW_TO_ACT
        return
    clauses = _clauses(text, _OTHER_CLAUSE_BREAK)
    news = [
        not (text[start] == "¿" or language.no_news.match(text[start:end]))
        for start, end in clauses
    ]
    news[-1] &= not asks
    for start, end in _runs(text, clauses, news):
        if len(content_words(part := text[start:end])) < 2:
            continue
        if language.speaker.search(part):
            yield start, end, About.SELF
        elif all(news) and language.world.search(part):
            yield start, end, About.WORLD


def _english_parts(text: str) -> Iterator[tuple[int, int, About]]:
    body = text[_after_lead_in(text, 0) :]
    if _instructs(body):
        yield 0, len(text), About.HOW_TO_ACT
        return
    if english.SUPPOSING.match(body) or (text.endswith(":") and text.count(" ") < 5):
        return
    clauses = _clauses(text, english.CLAUSE_BREAK)
    news = _which_are_news(text, clauses)
    told = False
    for start, end in _runs(text, clauses, news):
        opening = _after_lead_in(text, start)
        if start and (reason := english.REASON.match(text, opening)):
            opening = reason.end()
        if about := _about(text[opening:end], whole=all(news)):
            if english.ROLE.match(text, opening) and not english.SINGULAR.search(text):
                continue  # "As a beginner, you should..."
            told = True
            yield (opening if start else 0), end, about
    if not told and not all(news) and (given := english.PRESUPPOSED.search(text)):
        yield given.start(), given.end(), About.SELF


def _instructs(text: str) -> bool:
    if _ASKS.search(text) and not text.startswith(("can you", "could you", "would you")):
        return False
    cued = english.DIRECTIVE.search(text) or english.LESSON.search(text)
    return bool(cued) and not english.ADVICE.search(text)


def _which_are_news(text: str, clauses: list[tuple[int, int]]) -> list[bool]:
    """A clause that has no subject of its own goes the way of the one before it."""
    news: list[bool] = []
    current, asked = True, False
    for start, end in clauses:
        clause = text[_after_lead_in(text, start) : end]
        goes_on = bool(start) and current and bool(news) and _is_told(text[:start])
        if english.QUESTION.match(clause) and not (goes_on and clause.startswith(("which", "who"))):
            current, asked = False, True
        elif english.FILLER.match(clause) or english.SUPPOSING.match(clause):
            current = goes_on and clause.startswith(("if", "unless", "for "))
        elif english.REQUEST.match(clause):
            # In "I cook, read and write", the verbs after the first are no commands.
            current = goes_on and not _ASKS.search(text) and not _is_for_the_listener(clause)
        elif english.SELF.match(clause) or english.REASON.match(clause):
            current = True
        news.append(current)
    if _ASKS.search(text) and not asked and all(news):
        news[-1] = False
    return news


def _is_told(text: str) -> bool:
    return bool(english.SELF.search(text))


def _is_for_the_listener(clause: str) -> bool:
    words = _WORD.findall(clause)
    return bool({"me", "please", "pls", "you", "i", "i'm", "i'd", "let's", "some"} & set(words))


def _about(text: str, *, whole: bool) -> About | None:
    if not content_words(text) - _EMPTY or english.PROGRESS.search(text):
        return None
    if english.DISCLAIMER.search(text):
        return None
    if english.INTENTION.match(text) and not (
        english.WHEN.search(text) or english.ABILITY.match(text)
    ):
        return None
    if english.EXPLAINING.search(text) and not english.SINGULAR.search(text):
        return None
    if english.SELF.search(text) or english.ME.search(text) or english.NO_SUBJECT.match(text):
        return About.SELF
    if not whole:
        return About.SELF if english.ROLE.match(text) else None
    if len(text) > MAX_WORLD_CHARS or english.NO_TOPIC.match(text) or english.OPINION.search(text):
        return None
    return About.WORLD if english.WORLD.match(text) else None


def _after_lead_in(text: str, start: int) -> int:
    found = english.LEAD_IN.match(text, start)
    return found.end() if found else start
