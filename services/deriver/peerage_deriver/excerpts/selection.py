"""Memory without a model: which of a peer's words are worth keeping as they stand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from peerage_domain.cues import english
from peerage_domain.dates import day_spoken_of, expiry_of
from peerage_domain.markers import is_memory_file
from peerage_domain.memory import Finding, Kind, Level, Origin, Span, Standing, Statement, Turn
from peerage_domain.phrasing import About, kind_in, plain, standing_in, telling_parts
from peerage_domain.sentences import MAX_SENTENCE_CHARS, Sentence, own_sentences
from peerage_domain.words import content_words

SELF_CONFIDENCE = 0.6
WORLD_CONFIDENCE = 0.4
# In a longer message, third-person sentences are an essay or an answer, not news.
MAX_SENTENCES_FOR_WORLD = 4
# An answer that is shorter than this is judged sentence by sentence.
LEAST_ANSWER_CHARS = 300

_LAYOUT = re.compile(r"^[ \t]{0,8}(?:(?:[-*•]|\d{1,2}\.) )?\*\*\w|^#{2,4} ", re.M)
_LISTENER = re.compile(r"\byour?\b")
_SPEAKER = re.compile(r"\b(?:i|my)\b")
_HEADING = re.compile(r"#{1,6} |\*\*[^*]+\*\*:?$|.*:$|<!--")
_FILE_RULE = re.compile(r"(?:do not|don't|avoid|use|keep|be|never|always)\b")


@dataclass(frozen=True, slots=True)
class Telling:
    """Words in a message that are worth keeping."""

    start: int
    end: int
    text: str
    kind: Kind
    standing: Standing
    confidence: float


def verbatim_findings(turn: Turn, ignore_patterns: tuple[str, ...] = ()) -> list[Finding]:
    if not turn.audience:
        return []
    return [_finding(turn, telling) for telling in tellings(turn.content, ignore_patterns)]


def tellings(content: str, ignore_patterns: tuple[str, ...] = ()) -> list[Telling]:
    spoken = own_sentences(content, ignore_patterns)
    if is_memory_file(content):
        return [_entry(sentence) for sentence in spoken if _is_entry(sentence)]
    spoken = _with_lessons_joined(content, spoken)
    if _is_an_answer(content, spoken):
        owning_up = [
            sentence for sentence in spoken if english.FAILURE.search(plain(sentence.text))
        ]
        return [told for told, _ in _told(owning_up) if told.kind is Kind.LESSON]
    brief = len(spoken) <= MAX_SENTENCES_FOR_WORLD
    return [told for told, about in _told(spoken) if brief or about is not About.WORLD]


def kind_of(text: str) -> Kind:
    return kind_in(text[:MAX_SENTENCE_CHARS])


def standing_of(kind: Kind, said: str) -> Standing:
    return standing_in(kind, said[:MAX_SENTENCE_CHARS])


def _finding(turn: Turn, telling: Telling) -> Finding:
    lasting = telling.standing is Standing.GUIDANCE or telling.kind is Kind.PREFERENCE
    # A file's "yesterday" is not the day before it was uploaded.
    timeless = lasting or is_memory_file(turn.content)
    day = None if timeless else day_spoken_of(telling.text, turn.said_at)
    expiry = None if timeless else expiry_of(telling.text, turn.said_at)
    kind = Kind.FACT if expiry else Kind.EVENT if day else telling.kind
    statement = Statement(
        content=telling.text,
        level=Level.EXPLICIT,
        kind=kind,
        standing=Standing.NONE if expiry or day else telling.standing,
        confidence=telling.confidence,
        origin=Origin.VERBATIM,
        event_date=None if expiry else day,
        expires_at=expiry,
    )
    return Finding.from_spans(statement, [Span(turn, telling.start, telling.end)])


def _told(spoken: list[Sentence]) -> Iterator[tuple[Telling, About]]:
    for sentence in spoken:
        for start, end, about in telling_parts(sentence.text):
            text = sentence.text[start:end]
            kind = kind_of(text)
            if about is not About.HOW_TO_ACT and kind in (Kind.DIRECTIVE, Kind.LESSON):
                kind = Kind.FACT
            standing, confidence = standing_of(kind, text), SELF_CONFIDENCE
            if about is About.WORLD:
                standing, confidence = Standing.NONE, WORLD_CONFIDENCE
            place = sentence.start + start, sentence.start + end
            yield Telling(*place, text, kind, standing, confidence), about


def _with_lessons_joined(content: str, spoken: list[Sentence]) -> list[Sentence]:
    """A warning not to do it again means nothing without the sentence that says what failed."""
    joined: list[Sentence] = []
    for sentence in spoken:
        last = joined[-1] if joined else None
        if (
            last
            and sentence.start - last.end <= 2
            and sentence.end - last.start <= MAX_SENTENCE_CHARS
            and english.FAILURE.search(plain(last.text))
            and english.LESSON.search(plain(sentence.text))
        ):
            joined[-1] = Sentence(last.start, sentence.end, content[last.start : sentence.end])
        else:
            joined.append(sentence)
    return joined


def _is_an_answer(content: str, spoken: list[Sentence]) -> bool:
    """Peers have no roles, so an assistant's answer is known by its manner."""
    if len(content) < LEAST_ANSWER_CHARS:
        return False
    text = plain("\n".join(sentence.text for sentence in spoken))
    listener, speaker = len(_LISTENER.findall(text)), len(_SPEAKER.findall(text))
    if english.ANSWERING.search(text):
        return listener >= speaker or 8 * speaker < len(spoken)
    laid_out = len(_LAYOUT.findall(content)) >= 3
    return 8 * speaker < len(spoken) and (laid_out or listener > 2 * speaker + 2)


def _is_entry(sentence: Sentence) -> bool:
    return not _HEADING.match(sentence.text) and bool(content_words(sentence.text))


def _entry(sentence: Sentence) -> Telling:
    """Someone chose to write it down, so it is kept in whatever person or fragment it comes."""
    text = sentence.text
    kind = Kind.DIRECTIVE if _FILE_RULE.match(plain(text)) else kind_of(text)
    standing = standing_of(kind, text)
    if kind is Kind.FACT:
        standing = max(standing, Standing.PROFILE)
    return Telling(sentence.start, sentence.end, text, kind, standing, SELF_CONFIDENCE)
