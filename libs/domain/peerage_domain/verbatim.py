"""Memory without a model: which of a peer's sentences are worth keeping as they stand."""

import re
from dataclasses import dataclass

from peerage_domain.dates import day_spoken_of, expiry_of
from peerage_domain.memory import Finding, Kind, Level, Origin, Span, Standing, Statement, Turn
from peerage_domain.sentences import own_sentences
from peerage_domain.words import content_words

SELF_CONFIDENCE = 0.6
WORLD_CONFIDENCE = 0.4
# In a longer message, third-person sentences are an essay or an answer, not news.
MAX_SENTENCES_FOR_WORLD = 3


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


_QUESTION = _any_of(
    r"[?？]\W*$ | ^(?:what|why|how|who|can|could|would|do|does|is|are)\s(?:you|i|is|do)\b"
)
_PLEASANTRY = _any_of(
    r"""^\W*(?:thanks|thank\syou|sorry|good\s(?:morning|night|luck)|you're\swelcome
    | i(?:'m|\sam)\s(?:sorry|glad|happy\sto|here\sto)|i\s(?:see|hope|understand|apologi[sz]e)
    | let\sme|let's|that(?:'s|\sis|\ssounds))\b"""
)
_DIRECTIVE = _any_of(
    r"^(?:please\s)?(?:always|never|don't\sever|call\sme)\b | \b(?:from\snow\son|going\sforward)\b"
)
_LESSON = _any_of(r"\b(?:don't|do\snot|never)\b.{0,80}\bagain\b")
_SELF = _any_of(r"\b(?:i|my|we|our|eu|prefiro|mi|je|ich|mein)\b | [我私僕]")
_PREFERENCE = _any_of(
    r"\b(?:like|love|enjoy|prefer|hate|dislike|favou?rite|can't\sstand|always|never)\b"
)
_STRONG = _any_of(r"\b(?:hate|detest|can't\sstand|never|always|allergic)\b")
_EVENT = _any_of(r"\b(?:yesterday|today|tomorrow|ago|last\s\w+|next\s\w+)\b | ^(?:i|we)\s\w+ed\b")
_IDENTITY = _any_of(
    r"\b(?:i\sam|i'm\san?|my\s\w+\sis|i\s(?:live|work|teach|study|speak|have\san?))\b"
)
_WORLD = _any_of(r"^(?:the\s\w+|\w+)(?:\s\w+)?\s(?:is|are|has|have|lives|works|uses)\s")
_PASSING = _any_of(r"\d\s?% | ^(?:it|this|that|there|here|you|your)\b")


def verbatim_findings(turn: Turn, ignore_patterns: tuple[str, ...] = ()) -> list[Finding]:
    if not turn.audience:
        return []
    spoken = own_sentences(turn.content, ignore_patterns)
    findings = []
    for sentence in spoken:
        confidence = _worth(sentence.text, brief=len(spoken) <= MAX_SENTENCES_FOR_WORLD)
        if confidence:
            kind = kind_of(sentence.text)
            standing = standing_of(kind, sentence.text)
            statement = Statement(
                sentence.text,
                Level.EXPLICIT,
                kind,
                standing,
                confidence,
                Origin.VERBATIM,
                event_date=day_spoken_of(sentence.text, turn.said_at),
                expires_at=expiry_of(sentence.text, turn.said_at),
            )
            span = Span(turn, sentence.start, sentence.end)
            findings.append(Finding.from_spans(statement, [span]))
    return findings


def kind_of(text: str) -> Kind:
    for pattern, kind in (
        (_LESSON, Kind.LESSON),
        (_DIRECTIVE, Kind.DIRECTIVE),
        (_PREFERENCE, Kind.PREFERENCE),
        (_EVENT, Kind.EVENT),
    ):
        if pattern.search(text):
            return kind
    return Kind.FACT


def standing_of(kind: Kind, said: str) -> Standing:
    if kind in (Kind.DIRECTIVE, Kind.LESSON) or (kind is Kind.PREFERENCE and _STRONG.search(said)):
        return Standing.GUIDANCE
    if kind is Kind.PREFERENCE or (kind is Kind.FACT and _IDENTITY.search(said)):
        return Standing.PROFILE
    return Standing.NONE


def _worth(text: str, *, brief: bool) -> float:
    if _QUESTION.search(text) or _PLEASANTRY.search(text) or not content_words(text):
        return 0
    if _SELF.search(text) or _DIRECTIVE.search(text) or _LESSON.search(text):
        return SELF_CONFIDENCE
    if brief and _WORLD.search(text) and not _PASSING.search(text):
        return WORLD_CONFIDENCE
    return 0


@dataclass(frozen=True, slots=True)
class Telling:
    text: str
    kind: Kind


def tellings(content: str, ignore_patterns: tuple[str, ...] = ()) -> list[Telling]:
    spoken = own_sentences(content, ignore_patterns)
    return [Telling(s.text, kind_of(s.text)) for s in spoken if _worth(s.text, brief=True)]
