"""Memory without a model: which of a peer's words are kept as they stand, and how they rank."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta

from peerage_deriver.excerpts.answers import Question, question_answered, with_question
from peerage_deriver.memory.drafts import ConclusionDraft, ConclusionStatement
from peerage_deriver.memory.expiry import day_spoken_of, expiry_of
from peerage_deriver.sessions.own_words import own_sentences
from peerage_deriver.sessions.turns import MessageKind, Span, Turn
from peerage_domain.memory import Importance, Kind, Level, Origin, Role
from peerage_domain.text.markers import is_memory_file
from peerage_domain.text.sentences import MAX_SENTENCE_CHARS, Sentence
from peerage_domain.text.words import content_words
from peerage_models.scorer.classifier import Label, sentence_scores
from peerage_models.scorer.clauses import ScoredSentence, is_question, score_clauses, score_whole
from peerage_models.scorer.importance import Rating, rate

# How likely a sentence must be to tell something. It is low, since confidence orders the rest.
LEAST_INFORMATIVE = 0.35
# A question, and a sentence of a document, are less often news of their author.
LEAST_INFORMATIVE_IF_DOUBTFUL = 0.75
# How sure the scorer must be of an assistant's commitment or lesson.
LEAST_FOR_ASSISTANT = 0.7
# In a longer message, third-person sentences are an essay or an answer, not news.
MAX_SENTENCES_FOR_WORLD = 4
# A message with more of its author's own text than this is taken for a document.
MAX_TALK_CHARS = 2000
# How like a lesson a sentence must be for the one before it to be read with it.
LEAST_WARNING = 0.25
# Assertions and notes are seldom in the first person, which is what the scorer knows best.
LEAST_FOR_WRITTEN_VITAL = 0.75
LEAST_ENTRY_CONFIDENCE = 0.6

_HEADING = re.compile(r"#{1,6} |\*\*[^*]+\*\*:?$|.*:$|<!--")
_PLAIN_RULE = re.compile(r"(?:please )?(?:never|always|from now on)\b(?! mind)", re.I)
_FILE_RULE = re.compile(r"(?:do not|don['’]t|avoid|use|keep|be|never|always)\b", re.I)
_QUESTION_WORD = re.compile(r"(?:is|are|was|do|does|did|can|could|will|would|should) ", re.I)
# "They changed my tablets" is about its speaker all the same.
_POINTS_BACK = re.compile(r"(?:it|its|they|their|he|his|she|her)\b(?!.*\b(?:i|im|my)\b)", re.I)
_QUOTATION_NEXT = re.compile(r"""[ ,]*["“„«「『'‘]""")
_QUOTATION_MARKS = tuple("\"”“»」』'’")
_LASTING = (Label.VITAL, Label.IDENTITY)
# "I need to ring the vet" shares neither words nor subject with "What is left to do?"
_CUES = {Label.TASK: ("tasks to do",)}


@dataclass(frozen=True, slots=True)
class Telling:
    """Words in a message that are worth keeping."""

    start: int
    end: int
    text: str
    label: Label
    kind: Kind
    importance: Importance
    confidence: float


def verbatim_findings(
    turn: Turn, ignore_patterns: tuple[str, ...] = (), previous: Turn | None = None
) -> list[ConclusionDraft]:
    """`previous` is the turn before, which may hold the question that this one answers."""
    if not turn.audience or turn.kind is not MessageKind.TEXT:
        return []
    if turn.from_document:
        readings = _readings(turn.content, ignore_patterns) if turn.role is Role.PERSON else []
        return [_finding(turn, told) for told in _news_in(turn.content, readings, True)]
    if turn.role is Role.ASSISTANT or is_memory_file(turn.content):
        return [_finding(turn, told) for told in tellings(turn.content, ignore_patterns, turn.role)]
    readings = _readings(turn.content, ignore_patterns)
    findings = [_finding(turn, told) for told in _from_person(turn.content, readings)]
    if not readings or _is_document(readings):
        return findings
    question = question_answered(turn, readings[0], previous, ignore_patterns)
    return _with_answer(findings, turn, readings[0], question) if question else findings


def tellings(
    content: str, ignore_patterns: tuple[str, ...] = (), role: Role = Role.PERSON
) -> list[Telling]:
    if is_memory_file(content):
        return [_entry(s) for s in own_sentences(content, ignore_patterns) if _is_entry(s)]
    if role is Role.ASSISTANT:
        return _from_assistant(_readings(content, ignore_patterns, score_whole))
    return _from_person(content, _readings(content, ignore_patterns))


def kind_of(text: str) -> Kind:
    return _rank_of(text).kind


def importance_of(kind: Kind, said: str) -> Importance:
    if kind in (Kind.DIRECTIVE, Kind.LESSON):
        return Importance.VITAL
    if kind is Kind.EVENT:
        return Importance.ORDINARY
    found = _rank_of(said)
    least = Importance.PROFILE if kind is Kind.PREFERENCE else Importance.ORDINARY
    unsure = found.label is Label.VITAL and found.certainty < LEAST_FOR_WRITTEN_VITAL
    if unsure or found.kind in (Kind.DIRECTIVE, Kind.LESSON):
        return least
    return max(least, found.importance)


def _rank_of(text: str) -> Rating:
    text = text[:MAX_SENTENCE_CHARS]
    return score_clauses(Sentence(0, len(text), text)).rating


def _readings(
    content: str,
    ignore_patterns: tuple[str, ...],
    reader: Callable[[Sentence], ScoredSentence] = score_clauses,
) -> list[ScoredSentence]:
    readings: list[ScoredSentence] = []
    for sentence in own_sentences(content, ignore_patterns):
        reading = reader(sentence)
        if readings and (lesson := _joined_lesson(content, readings[-1].sentence, reading)):
            readings[-1] = lesson
        else:
            readings.append(reading)
    return readings


def _joined_lesson(
    content: str, before: Sentence, warning: ScoredSentence
) -> ScoredSentence | None:
    """A warning not to do it again means nothing without the sentence that says what failed."""
    after = warning.sentence
    if warning.scores[Label.LESSON] < LEAST_WARNING or content[before.end : after.start] != " ":
        return None
    if after.end - before.start > MAX_SENTENCE_CHARS:
        return None
    joined = score_clauses(Sentence(before.start, after.end, content[before.start : after.end]))
    return joined if joined.rating.kind is Kind.LESSON else None


def _from_assistant(readings: list[ScoredSentence]) -> list[Telling]:
    return [
        _telling(reading.sentence, rate(reading.scores))
        for reading in readings
        if max(reading.scores[Label.PROMISE], reading.scores[Label.LESSON]) >= LEAST_FOR_ASSISTANT
        and not is_question(reading.sentence.text)
    ]


def _from_person(content: str, readings: list[ScoredSentence]) -> list[Telling]:
    if _is_advice(readings):
        return _from_assistant(readings)
    return _news_in(content, readings, _is_document(readings))


def _news_in(content: str, readings: list[ScoredSentence], document: bool) -> list[Telling]:
    brief = len(readings) <= MAX_SENTENCES_FOR_WORLD
    told = []
    for reading in readings:
        found, words = _as_plain_rule(reading), reading.part
        if reading.unreal or _is_empty(words) or (found.label is Label.WORLD and not brief):
            continue
        # "Can you always cite sources?" is a question only in form.
        doubtful = document or (_is_question(reading) and found.kind is not Kind.DIRECTIVE)
        if found.informative >= (LEAST_INFORMATIVE_IF_DOUBTFUL if doubtful else LEAST_INFORMATIVE):
            unsure = doubtful or _is_incomplete_guidance(content, reading)
            told.append(_telling(words, _demoted(found) if unsure else found))
    return told


def _as_plain_rule(reading: ScoredSentence) -> Rating:
    """After "never" or "always", the scorer's likeliest reading is enough, however unsure."""
    found = reading.rating
    if found.label is Label.DIRECTIVE and _PLAIN_RULE.match(reading.part.text):
        return replace(found, kind=Kind.DIRECTIVE, importance=Importance.VITAL)
    return found


def _is_question(reading: ScoredSentence) -> bool:
    """The question mark may have been cut off with a closing clause."""
    words = reading.part.text
    return is_question(words) or (
        is_question(reading.sentence.text) and bool(_QUESTION_WORD.match(words))
    )


def _is_incomplete_guidance(content: str, reading: ScoredSentence) -> bool:
    """Guidance is read alone, without the "it", the list or the quotation that it speaks of."""
    words, found = reading.part, reading.rating
    if found.importance is Importance.VITAL and _POINTS_BACK.match(words.text):
        return True
    if found.kind not in (Kind.DIRECTIVE, Kind.LESSON):
        return False
    before = content[max(0, words.start - 3) : words.start].rstrip(" ,")
    follows = before.endswith(_QUOTATION_MARKS) and not words.text[0].isupper()
    leads = words.text[-1] not in ".!。！" and _QUOTATION_NEXT.match(content, words.end)
    return bool(follows or leads) or words.text.endswith((":", "："))


def _is_empty(words: Sentence) -> bool:
    """It only introduces what follows, or is like "I am." and "7.5", which need a question."""
    if words.text.endswith(":") and words.text.count(" ") < 5:
        return True
    # A capital marks a name that is spelled like a function word: "I'm from the US".
    named = any(map(str.isupper, words.text[1:]))
    return not (any(map(str.isalpha, words.text)) and (named or content_words(words.text)))


def _is_advice(readings: list[ScoredSentence]) -> bool:
    """An assistant whose role was never set is known by its manner."""
    advice = sum(reading.scores[Label.ADVICE] for reading in readings)
    return len(readings) > MAX_SENTENCES_FOR_WORLD and 2 * advice > len(readings)


def _is_document(readings: list[ScoredSentence]) -> bool:
    """A document that is not marked as one is known by its length or its wrapped lines."""
    texts = [reading.sentence.text for reading in readings]
    return sum(map(len, texts)) > MAX_TALK_CHARS or sum("\n" in text for text in texts) > 1


def _demoted(found: Rating) -> Rating:
    """Words that may not be their author's own whole claim are found by search, and no more."""
    kind = Kind.FACT if found.kind in (Kind.DIRECTIVE, Kind.LESSON) else found.kind
    return replace(
        found, kind=kind, importance=Importance.ORDINARY, confidence=found.confidence / 2
    )


def _telling(words: Sentence, found: Rating) -> Telling:
    place = words.start, words.end, words.text
    return Telling(*place, found.label, found.kind, found.importance, found.confidence)


def _is_entry(sentence: Sentence) -> bool:
    return not _HEADING.match(sentence.text) and bool(content_words(sentence.text))


def _entry(sentence: Sentence) -> Telling:
    """Someone chose to write it down, so it is kept in whatever person or fragment it comes."""
    found = rate(sentence_scores(sentence.text))
    kind = Kind.DIRECTIVE if _FILE_RULE.match(sentence.text) else found.kind
    importance = max(importance_of(kind, sentence.text), Importance(kind is Kind.FACT))
    confidence = max(found.confidence, LEAST_ENTRY_CONFIDENCE)
    return _telling(
        sentence, replace(found, kind=kind, importance=importance, confidence=confidence)
    )


def _with_answer(
    findings: list[ConclusionDraft], turn: Turn, reply: ScoredSentence, question: Question
) -> list[ConclusionDraft]:
    """Those who witnessed the question get it with the answer. The rest get what stands alone."""
    words = Sentence(
        reply.sentence.start, reply.part.end, turn.content[reply.sentence.start : reply.part.end]
    )
    best = max(question.rating, reply.rating, key=lambda each: each.confidence)
    alone = _finding(turn, _telling(words, best))
    content = with_question(question.span.text, words.text)
    witnesses = set(question.span.turn.witnesses)
    answer = replace(
        alone,
        statement=replace(alone.statement, content=content),
        audience=tuple(peer for peer in turn.audience if peer in witnesses),
        spans=(*alone.spans, question.span),
    )
    absent = tuple(peer for peer in turn.audience if peer not in witnesses)
    others = [replace(f, audience=absent) if f.spans[0].start < words.end else f for f in findings]
    return [finding for finding in (answer, *others) if finding.audience]


def _finding(turn: Turn, telling: Telling) -> ConclusionDraft:
    # A file's "yesterday" is not the day before it was uploaded.
    timeless = telling.kind not in (Kind.FACT, Kind.EVENT) or is_memory_file(turn.content)
    day = None if timeless else day_spoken_of(telling.text, turn.said_at)
    expiry = None if timeless else _expiry(telling, turn.said_at)
    fleeting = expiry or (day and telling.label not in _LASTING)
    statement = ConclusionStatement(
        content=telling.text,
        level=Level.EXPLICIT,
        kind=Kind.FACT if expiry else Kind.EVENT if day else telling.kind,
        importance=Importance.ORDINARY if fleeting else telling.importance,
        confidence=telling.confidence,
        origin=Origin.VERBATIM,
        event_date=None if expiry else day,
        expires_at=expiry,
        cues=_CUES.get(telling.label, ()),
    )
    return ConclusionDraft.from_spans(statement, [Span(turn, telling.start, telling.end)])


def _expiry(telling: Telling, said_at: datetime) -> datetime | None:
    """A passing state that names no end is over when the next day ends."""
    stated = expiry_of(telling.text, said_at)
    if stated or telling.label is not Label.PASSING:
        return stated
    return datetime.combine(said_at.date() + timedelta(days=2), time(), said_at.tzinfo)
