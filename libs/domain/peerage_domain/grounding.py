"""Grounded or dropped: checks what a model claims against the sentences that it cites."""

from dataclasses import dataclass, replace

from peerage_domain.memory import Finding, Kind, Level, Origin, Span, Standing, Statement
from peerage_domain.verbatim import standing_of
from peerage_domain.windows import Window
from peerage_domain.words import content_words, one_line

MAX_STATEMENT_CHARS = 600
MIN_BORNE_OUT = 0.5
CONFIDENCE = {Level.EXPLICIT: 0.9, Level.DEDUCTIVE: 0.7, Level.INDUCTIVE: 0.5}

# Words that any third-person restatement may add.
_REPORTING = content_words("user says said mentions states wants asks likes prefers named called")


@dataclass(frozen=True, slots=True)
class Claim:
    """What a model offers."""

    text: str
    cites: tuple[int, ...]
    level: Level
    kind: Kind


def ground(claim: Claim, window: Window, *, model: str, translated: bool) -> Finding | None:
    text = one_line(claim.text)
    own = _own_spans(claim, window)
    if not own or not 0 < len(text) <= MAX_STATEMENT_CHARS:
        return None
    words = content_words(text) - content_words(own[0].turn.author_name)
    explicit = claim.level is Level.EXPLICIT
    if explicit and not translated and not _borne_out(words - _REPORTING, own, window):
        return None
    if claim.level is Level.INDUCTIVE and len(own) < 2:
        return None
    if _is_echo(own, window):
        return None
    standing = standing_of(claim.kind, " ".join(span.text for span in own))
    statement = Statement(
        content=text,
        level=claim.level,
        kind=claim.kind,
        standing=standing if explicit else Standing.NONE,
        confidence=CONFIDENCE[claim.level],
        origin=Origin.MODEL,
        model=model,
    )
    return Finding.from_spans(statement, [*own, *_lenders(words, own, window)])


def _own_spans(claim: Claim, window: Window) -> list[Span]:
    """The cited sentences by the peer that the claim is about; none if a citation is false."""
    if not claim.cites or not all(1 <= number <= len(window.spans) for number in claim.cites):
        return []
    citable = set(window.citable())
    cited = [window.spans[number - 1] for number in sorted(set(claim.cites) & citable)]
    if not cited:
        return []
    speaker = _subject(claim.text, window) or cited[-1].turn.author_name
    return [span for span in cited if span.turn.author_name == speaker]


def _subject(text: str, window: Window) -> str | None:
    """The speaker whose name opens the text."""
    opening = text.strip().casefold()
    for name in sorted({span.turn.author_name for span in window.spans}, key=len, reverse=True):
        if opening.startswith(name.casefold()) and not opening[len(name) :][:1].isalnum():
            return name
    return None


def _borne_out(words: set[str], own: list[Span], window: Window) -> bool:
    said = content_words(" ".join(span.text for span in own))
    prompt = _question_before(own[0], window)
    if prompt:
        said |= content_words(prompt.text)
    return bool(words) and len(words & said) / len(words) >= MIN_BORNE_OUT


def _question_before(answer: Span, window: Window) -> Span | None:
    at = window.spans.index(answer)
    before = window.spans[at - 1] if at else None
    asked = before and before.turn.author != answer.turn.author and before.text[-1] in "?？"
    return before if asked else None


def _is_echo(own: list[Span], window: Window) -> bool:
    """Whether the speaker only repeats to another peer what that peer has just said."""
    text = " ".join(span.text for span in own)
    if not {"you", "your", "you're"} & set(text.casefold().split()):
        return False
    words = content_words(text)
    earlier = window.spans[: window.spans.index(own[0])]
    others = content_words(" ".join(s.text for s in earlier if s.turn.author != own[0].turn.author))
    return bool(words) and len(words & others) / len(words) >= MIN_BORNE_OUT


def _lenders(words: set[str], own: list[Span], window: Window) -> list[Span]:
    """Uncited sentences whose words the claim uses: forgetting one must take the claim too."""
    missing = words - content_words(" ".join(span.text for span in own))
    anchor = window.spans.index(own[0])
    lenders = []
    for _, span in sorted(enumerate(window.spans), key=lambda pair: abs(pair[0] - anchor)):
        if not missing:
            break
        if lent := missing & content_words(span.text):
            lenders.append(replace(span, borrowed=True))
            missing -= lent
    return lenders
