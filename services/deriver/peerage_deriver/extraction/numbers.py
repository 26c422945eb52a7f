"""Checks a note's numbers and units against the words that it came from."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache
from itertools import product

from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

MAX_SPELLED = 10**9

_LANGUAGES = "en es de fr pt it nl sv da no pl cs ru uk tr el he ar fa hi zh ja ko id vi th".split()  # noqa: SIM905
_IDIOMS = {
    1: ("a", "an", "once"),
    2: ("twice", "both", "couple", "twins", "两"),
    12: ("dozen", "noon", "midday"),
}
_NUMBER = re.compile(r"(?<!\d)\d{1,15}(?:[.,]\d{1,15}){0,5}")
_DIGITS = re.compile(r"\b\d+")
_GROUPED = re.compile(r"\d{1,3}(?:[.,]\d{3})+")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '’](?=\d{3}\b)")
_SCALE = re.compile(r" ?(?:(k|grand|thousand|mil)|m|million)\b")
_CLOCK = re.compile(r"\b(\d\d?)(?::|h)(\d\d)\b")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]")
_UNITS = {
    "mcg": "mcg|μg|ug|micro\\w+",
    "mg": "mgs?|mill?igram\\w*",
    "g": "g|gr|gram\\w*",
    "kg": "kgs?|kilos?|kilogram\\w*",
    "lb": "lbs?",
    "ml": "mls?|mill?ilit\\w+",
    "l": "l|lit(?:re|er|ro)s?",
    "mm": "mm",
    "cm": "cm|cent[ií]met\\w+",
    "km": "kms?|kil[oó]m[eè]t\\w+",
    "mile": "mi|miles?",
    "minute": "mins?|minut\\w+",
    "hour": "h|hrs?|hours?|horas?|heures?|stunden?",
    "day": "days?|d[ií]as?|jours?|tage?n?",
    "week": "wks?|weeks?|semanas?|semaines?|wochen?",
    "month": "months?|mes(?:es)?|mois|monate?n?",
    "year": "yrs?|years?|años?|anos?|ans?|jahre?n?",
    "%": "%|percent",
    "$": "\\$|usd|dollars?|bucks",
    "€": "€|eur|euros?",
    "£": "£|gbp|quid",
}
_UNIT = re.compile(rf"[ -]?(?:{'|'.join(f'({forms})' for forms in _UNITS.values())})(?![^\W\d])")
# A wrong one of these can do harm, so a note may not supply one that nobody gave.
_DOSES = frozenset({"mcg", "mg", "ml"})


def numbers_are_found(note: str, source: str) -> bool:
    """Whether the source has every number of the note, in digits or words, with the same unit."""
    note, source = _plain(note), _plain(source)
    said = list(_quantities(source))
    values = {value for readings, _ in said for value in readings}
    note = _CLOCK.sub(lambda time: _unless_said(time, values, source), note)
    for readings, unit in _quantities(note):
        given = {other for same, other in said if same & readings}
        year = any(1900 < value < 2100 and value % 100 in values for value in readings)
        if not (given or (year and not unit)) and not any(
            _is_spelled(value, source) for value in readings
        ):
            return False
        if unit and unit not in given and not _may_supply(unit, given, source):
            return False
    counts = {value for word, value in _english_counts().items() if _has_word(note, word)}
    return all(value in values or _is_spelled(value, source) for value in counts)


def numbers_in(text: str) -> set[str]:
    return set(_DIGITS.findall(text))


def _plain(text: str) -> str:
    return _SPACED_THOUSANDS.sub(",", unicodedata.normalize("NFKC", text).casefold())


def _quantities(text: str) -> Iterator[tuple[set[Decimal], str]]:
    """Each number's possible values, and its unit if it has one."""
    for found in _NUMBER.finditer(text):
        readings = _readings(found[0])
        if scale := _SCALE.match(text, found.end()):
            readings |= {value * (1000 if scale[1] else 10**6) for value in readings}
        sign = text[found.start() - 1 : found.start()] if found.start() else ""
        after = _UNIT.match(text, found.end())
        unit = list(_UNITS)[after.lastindex - 1] if after and after.lastindex else ""
        yield readings, sign if sign in ("$", "€", "£") else unit


def _readings(written: str) -> set[Decimal]:
    """ "1.200" is twelve hundred in Berlin and a little over one in Boston."""
    whole, _, fraction = written.replace(",", ".").rpartition(".")
    forms = [f"{whole.replace('.', '')}.{fraction}" if whole else fraction]
    if _GROUPED.fullmatch(written):
        forms.append(re.sub("[.,]", "", written))
    elif written.count(".") == 2:  # A date.
        forms += written.split(".")
    return set(map(Decimal, forms))


def _unless_said(time: re.Match[str], values: set[Decimal], source: str) -> str:
    """A note may write "half six" or "6pm" as 18:30 or 18:00."""
    hour, minute = int(time[1]), int(time[2])
    hours = {Decimal(hour), Decimal(hour % 12 or 12)}
    said = any(value in values or _is_spelled(value, source) for value in hours)
    whole = {value + Decimal(minute) / 100 for value in hours} & values
    return "" if whole or (said and (minute % 15 == 0 or minute in values)) else time[0]


def _may_supply(unit: str, given: set[str], source: str) -> bool:
    """Whether the source leaves the number's unit open."""
    if given and "" not in given:
        return False
    return unit not in _DOSES or bool(re.search(rf"(?<![^\W\d])(?:{_UNITS[unit]})\b", source))


def _is_spelled(value: Decimal, source: str) -> bool:
    if value < MAX_SPELLED and value % 1 == Decimal("0.5") and _has_word(source, "half"):
        return value < 1 or _is_spelled(value // 1, source)
    if value != value.to_integral_value() or value > MAX_SPELLED:
        return False
    text = source.replace("-", " ").replace("hundred and ", "hundred ")
    return any(_has_word(text, spelling) for spelling in _spellings(int(value)))


def _has_word(text: str, word: str) -> bool:
    if word not in text:
        return False
    return bool(_UNSPACED.match(word) or re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))


@lru_cache(maxsize=1024)
def _spellings(number: int) -> frozenset[str]:
    found = set(_IDIOMS.get(number, ()))
    for language, purpose in product(_LANGUAGES, (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL)):
        with suppress(RbnfError, ValueError):  # Not every language has ordinals.
            found.update(_engine(language).format_number(number, purpose).text_by_ruleset.values())
    plain = (_plain(word).replace("-", " ").replace("\u200b", "") for word in found)
    return frozenset(plain) | {word.removeprefix("one ") for word in found}


@cache
def _english_counts() -> dict[str, Decimal]:
    """Spelled numbers in a note. In other languages too many of them are ordinary words too."""
    return {_engine("en").format_number(n).text: Decimal(n) for n in range(2, 13)}


@cache
def _engine(language: str) -> RbnfEngine:
    return RbnfEngine.for_language(language)
