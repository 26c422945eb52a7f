"""Grounded or dropped: checks what a model claims against the sentences that it cites."""

import calendar
import re
from dataclasses import dataclass, replace

from peerage_deriver.excerpts.selection import kind_of, standing_of
from peerage_deriver.extraction.window import Window
from peerage_domain.dates import day_spoken_of, expiry_of
from peerage_domain.memory import Finding, Kind, Level, Origin, Span, Standing, Statement
from peerage_domain.words import content_words, numbers_in, one_line

MAX_STATEMENT_CHARS = 600
MIN_BORNE_OUT = 0.5
# A sentence that the model did not cite has to bear out more.
MIN_BORNE_OUT_UNCITED = 0.75
MIN_ECHOED = 0.5
CONFIDENCE = {Level.EXPLICIT: 0.9, Level.DEDUCTIVE: 0.7, Level.INDUCTIVE: 0.5}
TRANSLATED_CONFIDENCE = 0.7

# Words that any third-person restatement may add.
_REPORTING = content_words("user says said mentions states wants asks likes prefers named called")
_CALENDAR = content_words(" ".join([*calendar.month_name, *calendar.day_name]))
_COURTESY = content_words(
    "ok okay thanks thank hi hello hey bye please sure yes yeah great good cool fine sorry"
)
_ASKING = re.compile(r"\b(?:ask(?:s|ed|ing)|wonders|wants to know)\b", re.IGNORECASE)
_YOU = re.compile(r"\byour?\b", re.IGNORECASE)
_ENGLISH = re.compile(r"\b(?:I|(?i:my|the|you|and|with|have|that))\b(?!['’]\w{3})")
_CLAUSE_END = re.compile(r"[,;:.!?—]|\b(?:but|and|because|so|though|since)\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not|never|no longer|cannot)\b(?! only| just)|n['’]t\b", re.IGNORECASE)
_NEGATIVE = re.compile(
    r"\b(?:no|non|not|nor|never|neither|nothing|cannot|without|against|un\w+|dis\w+|hat\w+|avoid\w*"
    r"|stop\w*|quit\w*|refus\w+|lack\w*|fail\w*|former\w*|used to|gave up|free)\b|n['’]t\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Claim:
    """What a model offers."""

    text: str
    cites: tuple[int, ...]
    level: Level
    kind: Kind


def claimed_words(text: str, name: str) -> set[str]:
    return content_words(text) - content_words(name) - _REPORTING


def ground(claim: Claim, window: Window, *, model: str, language: str = "") -> Finding | None:
    """`language` is the one that the model was told to write in, if any."""
    claim = replace(claim, text=one_line(claim.text))
    valid = claim.cites and all(1 <= number <= len(window.spans) for number in claim.cites)
    if not valid or not 0 < len(claim.text) <= MAX_STATEMENT_CHARS:
        return None
    own, translated = _own_spans(claim, window), False
    if claim.level is not Level.EXPLICIT:
        least = 2 if claim.level is Level.INDUCTIVE else 1
        own = own if sum(bool(_substance([span])) for span in own) >= least else []
        own = [] if _only_restates(claim, own) else own
    elif not own or not _borne_out(claim, own, window):
        translated = bool(own and language) and _may_translate(claim, own, language)
        own = own if translated else _miscited(claim, window)
    if not own or _is_echo(own, window):
        return None
    statement = _statement(claim, own, model)
    if translated:
        statement = replace(statement, confidence=TRANSLATED_CONFIDENCE)
    lenders = _all_others(own, window) if translated else _lenders(claim, own, window)
    return Finding.from_spans(statement, [*own, *(replace(s, borrowed=True) for s in lenders)])


def _only_restates(claim: Claim, own: list[Span]) -> bool:
    """An inference that one sentence already says in as many words is none."""
    return any(
        claimed_words(claim.text, span.turn.author_name)
        == claimed_words(span.text, span.turn.author_name)
        for span in own
    )


def _statement(claim: Claim, own: list[Span], model: str) -> Statement:
    kind, confidence = claim.kind, CONFIDENCE[claim.level]
    if claim.level is not Level.EXPLICIT:
        return Statement(
            claim.text, claim.level, kind, Standing.NONE, confidence, Origin.MODEL, model
        )
    # The distilled wording hides the sentence, so it must not lose the sentence's place.
    said = _text_of(own)
    kind = _checked_kind(kind, kind_of(said))
    standing = max(standing_of(kind, said), standing_of(kind_of(said), said))
    days = {day_spoken_of(span.text, span.turn.said_at) for span in own} - {None}
    ends = [expiry_of(span.text, span.turn.said_at) for span in own]
    # "I am a nurse, and off sick today" holds a lasting fact too.
    passing = all(ends) and expiry_of(_closest_clause(claim, own), own[-1].turn.said_at)
    dated = len(days) == 1 and (
        kind is Kind.EVENT or day_spoken_of(_closest_clause(claim, own), own[-1].turn.said_at)
    )
    return Statement(
        content=claim.text,
        level=claim.level,
        kind=kind,
        standing=standing,
        confidence=confidence,
        origin=Origin.MODEL,
        model=model,
        event_date=days.pop() if dated else None,
        expires_at=max(end for end in ends if end) if passing else None,
    )


def _checked_kind(claimed: Kind, by_rule: Kind) -> Kind:
    """A directive is in every context, so a small model may neither miss nor invent a plain one."""
    overruled = by_rule is Kind.DIRECTIVE or (claimed is Kind.DIRECTIVE and by_rule is Kind.EVENT)
    return by_rule if overruled else claimed


def _own_spans(claim: Claim, window: Window) -> list[Span]:
    """The cited sentences by the peer that the claim is about."""
    citable = set(window.citable())
    cited = [window.spans[number - 1] for number in sorted(set(claim.cites) & citable)]
    if not cited:
        return []
    speaker = _subject(claim.text, window) or cited[-1].turn.author_name
    return [span for span in cited if span.turn.author_name == speaker]


def _miscited(claim: Claim, window: Window) -> list[Span]:
    """A small model is often a number or two out. A sentence nearby may plainly say it."""
    speaker = _subject(claim.text, window)
    beside = {number + step for number in claim.cites for step in (-2, -1, 1, 2)}
    for number in sorted(beside.intersection(window.citable())):
        span = window.spans[number - 1]
        if speaker in (None, span.turn.author_name) and not _is_question(span):
            words = claimed_words(claim.text, span.turn.author_name)
            if _share(words, content_words(span.text)) >= MIN_BORNE_OUT_UNCITED:
                return [] if _drops_a_denial(claim, [span]) else [span]
    return []


def _subject(text: str, window: Window) -> str | None:
    """The speaker whose name opens the text."""
    opening = text.casefold()
    for name in sorted({span.turn.author_name for span in window.spans}, key=len, reverse=True):
        if opening.startswith(name.casefold()) and not opening[len(name) :][:1].isalnum():
            return name
    return None


def _borne_out(claim: Claim, own: list[Span], window: Window) -> bool:
    words = claimed_words(claim.text, own[0].turn.author_name)
    if (
        _ASKING.search(claim.text)
        and all(map(_is_question, own))
        and claim.kind is not Kind.DIRECTIVE
    ):
        return False
    said = content_words(_text_of(own))
    if question := _question_before(own[0], window):
        said |= content_words(question.text)
    if any(day_spoken_of(span.text, span.turn.said_at) for span in own):
        # The model may have written "yesterday" out as a date.
        words -= {word for word in words - said if word in _CALENDAR or word.isdecimal()}
    return _share(words, said) >= MIN_BORNE_OUT and not _drops_a_denial(claim, own)


def _drops_a_denial(claim: Claim, own: list[Span]) -> bool:
    """Whether "I don't like jazz" has become "likes jazz"."""
    before, *denied = _DENIAL.split(_closest_clause(claim, own), maxsplit=1)
    if not denied or _NEGATIVE.search(claim.text):
        return False
    words = claimed_words(claim.text, own[0].turn.author_name)
    return len(words & content_words(denied[0])) > len(words & content_words(before))


def _closest_clause(claim: Claim, own: list[Span]) -> str:
    """The part of the cited words that shares most with the claim; all of them if none does."""
    words, said = content_words(claim.text), _text_of(own)
    closest = max(_CLAUSE_END.split(said), key=lambda part: len(words & content_words(part)))
    return closest if words & content_words(closest) else said


def _may_translate(claim: Claim, own: list[Span], language: str) -> bool:
    """Words cannot be compared across languages, but substance, length and numbers can."""
    said = _text_of(own)
    if language.casefold().startswith("en") and _ENGLISH.search(said):
        return False
    name, substance = own[0].turn.author_name, _substance(own)
    dated = any(day_spoken_of(span.text, span.turn.said_at) for span in own)
    numbers = numbers_in(claim.text) - numbers_in(name)
    return (
        bool(substance)
        and not all(map(_is_question, own))
        and len(claimed_words(claim.text, name)) <= 4 * len(substance) + 4
        and (dated or numbers <= numbers_in(said))
    )


def _question_before(answer: Span, window: Window) -> Span | None:
    at = window.spans.index(answer)
    before = window.spans[at - 1] if at else None
    asked = before and before.turn.author != answer.turn.author and _is_question(before)
    return before if asked else None


def _is_echo(own: list[Span], window: Window) -> bool:
    """Whether the speaker only says back to another peer what that peer has said."""
    text, author = _text_of(own), own[0].turn.author
    words = _substance(own)
    earlier = window.spans[: window.spans.index(own[0])]
    others = [span for span in earlier if span.turn.author != author and not _is_question(span)]
    # "I live in Oslo" after another's "I live in Oslo" is news; "you live in Oslo" is not.
    return bool(_YOU.search(text)) and any(
        _share(words, content_words(span.text)) >= MIN_ECHOED for span in others
    )


def _lenders(claim: Claim, own: list[Span], window: Window) -> list[Span]:
    """Uncited sentences whose words the claim uses: forgetting one must take the claim too."""
    missing = claimed_words(claim.text, own[0].turn.author_name) - content_words(_text_of(own))
    anchor = window.spans.index(own[0])
    # A bare "yes" owes its meaning to the question, in whatever words the model put it.
    question = _question_before(own[0], window) if missing else None
    lenders = [question] if question else []
    for _, span in sorted(enumerate(window.spans), key=lambda pair: abs(pair[0] - anchor)):
        if not missing:
            break
        if lent := missing & content_words(f"{span.turn.author_name} {span.text}"):
            lenders += [span] if span != question else []
            missing -= lent
    return lenders


def _all_others(own: list[Span], window: Window) -> list[Span]:
    """A translation may draw on any message that the model saw, and no word would show which."""
    cited = {span.turn.key for span in own}
    return list({s.turn.key: s for s in window.spans if s.turn.key not in cited}.values())


def _substance(spans: list[Span]) -> set[str]:
    return content_words(_text_of(spans)) - _COURTESY


def _share(words: set[str], among: set[str]) -> float:
    return len(words & among) / len(words) if words else 0


def _is_question(span: Span) -> bool:
    return span.text[-1] in "?？"


def _text_of(spans: list[Span]) -> str:
    return " ".join(span.text for span in spans)
