"""Chooses which sentences of a message to keep as excerpts, and how important each is."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from peerage_deriver.excerpts.excerpt import Excerpt, draft_of
from peerage_deriver.excerpts.short_answers import AskedQuestion, question_answered, with_question
from peerage_deriver.memory.drafts import ConclusionDraft
from peerage_deriver.memory.importance import importance_of
from peerage_deriver.sessions.own_words import own_sentences
from peerage_deriver.sessions.turns import MessageKind, Turn
from peerage_domain.memory import Importance, Kind, Role
from peerage_domain.text.markers import is_memory_file
from peerage_domain.text.sentences import MAX_SENTENCE_CHARS, Sentence
from peerage_domain.text.words import content_words
from peerage_models.scorer.classifier import Label, sentence_scores
from peerage_models.scorer.clauses import ScoredSentence, is_question, score_clauses, score_whole
from peerage_models.scorer.importance import Rating, rate

# How likely a sentence must be to hold information. It is low, as confidence ranks the rest.
LEAST_INFORMATIVE = 0.35
# The bar is higher for a question or a document's sentence, which is less often about its author.
LEAST_INFORMATIVE_IF_DOUBTFUL = 0.75
# How sure the scorer must be of an assistant's commitment or lesson.
LEAST_FOR_ASSISTANT = 0.7
# In a longer message, sentences about the world are taken for an essay, and are not kept.
MAX_SENTENCES_FOR_WORLD = 4
# A message with more of its author's own text than this is taken for a document.
MAX_TALK_CHARS = 2000
# How likely a sentence must be to be a lesson for it to be joined to the sentence before.
LEAST_WARNING = 0.25
LEAST_ENTRY_CONFIDENCE = 0.6

_HEADING = re.compile(r"#{1,6} |\*\*[^*]+\*\*:?$|.*:$|<!--")
_PLAIN_RULE = re.compile(r"(?:please )?(?:never|always|from now on)\b(?! mind)", re.I)
_FILE_RULE = re.compile(r"(?:do not|don['’]t|avoid|use|keep|be|never|always)\b", re.I)
_QUESTION_WORD = re.compile(r"(?:is|are|was|do|does|did|can|could|will|would|should) ", re.I)
# "They changed my tablets" is about its speaker all the same.
_POINTS_BACK = re.compile(r"(?:it|its|they|their|he|his|she|her)\b(?!.*\b(?:i|im|my)\b)", re.I)
_QUOTATION_NEXT = re.compile(r"""[ ,]*["“„«「『'‘]""")
_QUOTATION_MARKS = tuple("\"”“»」』'’")


def excerpt_drafts(
    turn: Turn, ignore_patterns: tuple[str, ...] = (), previous: Turn | None = None
) -> list[ConclusionDraft]:
    """`previous` is the turn before, which may hold the question that this one answers."""
    if not turn.audience or turn.kind is not MessageKind.TEXT:
        return []
    content, as_draft = turn.content, partial(draft_of, turn)
    if turn.from_document:
        sentences = _scored_sentences(content, ignore_patterns) if turn.role is Role.PERSON else []
        return list(map(as_draft, _informative_excerpts(content, sentences, document=True)))
    if turn.role is Role.ASSISTANT or is_memory_file(content):
        return list(map(as_draft, excerpts_in(content, ignore_patterns, turn.role)))
    sentences = _scored_sentences(content, ignore_patterns)
    drafts = list(map(as_draft, _from_person(content, sentences)))
    if not sentences or _is_document(sentences):
        return drafts
    question = question_answered(turn, sentences[0], previous, ignore_patterns)
    return _with_answer(drafts, turn, sentences[0], question) if question else drafts


def excerpts_in(
    content: str, ignore_patterns: tuple[str, ...] = (), role: Role = Role.PERSON
) -> list[Excerpt]:
    if is_memory_file(content):
        return [_entry(s) for s in own_sentences(content, ignore_patterns) if _is_entry(s)]
    if role is Role.ASSISTANT:
        return _from_assistant(_scored_sentences(content, ignore_patterns, score_whole))
    return _from_person(content, _scored_sentences(content, ignore_patterns))


def _scored_sentences(
    content: str,
    ignore_patterns: tuple[str, ...],
    score: Callable[[Sentence], ScoredSentence] = score_clauses,
) -> list[ScoredSentence]:
    sentences: list[ScoredSentence] = []
    for sentence in own_sentences(content, ignore_patterns):
        scored = score(sentence)
        if sentences and (lesson := _joined_lesson(content, sentences[-1].sentence, scored)):
            sentences[-1] = lesson
        else:
            sentences.append(scored)
    return sentences


def _joined_lesson(
    content: str, before: Sentence, warning: ScoredSentence
) -> ScoredSentence | None:
    """Joins a warning such as "Don't do that again" to the sentence that says what failed."""
    after = warning.sentence
    if warning.scores[Label.LESSON] < LEAST_WARNING or content[before.end : after.start] != " ":
        return None
    if after.end - before.start > MAX_SENTENCE_CHARS:
        return None
    joined = score_clauses(Sentence(before.start, after.end, content[before.start : after.end]))
    return joined if joined.rating.kind is Kind.LESSON else None


def _from_assistant(sentences: list[ScoredSentence]) -> list[Excerpt]:
    return [
        _excerpt(scored.sentence, rate(scored.scores))
        for scored in sentences
        if max(scored.scores[Label.PROMISE], scored.scores[Label.LESSON]) >= LEAST_FOR_ASSISTANT
        and not is_question(scored.sentence.text)
    ]


def _from_person(content: str, sentences: list[ScoredSentence]) -> list[Excerpt]:
    if _is_advice(sentences):
        return _from_assistant(sentences)
    return _informative_excerpts(content, sentences, _is_document(sentences))


def _informative_excerpts(
    content: str, sentences: list[ScoredSentence], document: bool
) -> list[Excerpt]:
    is_short = len(sentences) <= MAX_SENTENCES_FOR_WORLD
    excerpts = []
    for scored in sentences:
        found, words = _as_plain_rule(scored), scored.part
        if scored.unreal or _is_empty(words) or (found.label is Label.WORLD and not is_short):
            continue
        # "Can you always cite sources?" is a question only in form.
        doubtful = document or (_is_a_question(scored) and found.kind is not Kind.DIRECTIVE)
        if found.informative >= (LEAST_INFORMATIVE_IF_DOUBTFUL if doubtful else LEAST_INFORMATIVE):
            unsure = doubtful or _depends_on_context(content, scored)
            excerpts.append(_excerpt(words, _demoted(found) if unsure else found))
    return excerpts


def _as_plain_rule(scored: ScoredSentence) -> Rating:
    """After "never" or "always", a likely directive counts as one however unsure the scorer is."""
    found = scored.rating
    if found.label is Label.DIRECTIVE and _PLAIN_RULE.match(scored.part.text):
        return replace(found, kind=Kind.DIRECTIVE, importance=Importance.VITAL)
    return found


def _is_a_question(scored: ScoredSentence) -> bool:
    """The question mark may have been trimmed off with a closing clause."""
    words = scored.part.text
    asks = is_question(scored.sentence.text) and bool(_QUESTION_WORD.match(words))
    return asks or is_question(words)


def _depends_on_context(content: str, scored: ScoredSentence) -> bool:
    """Whether a vital sentence or a directive points to an "it", a list or a quotation."""
    words, found = scored.part, scored.rating
    if found.importance is Importance.VITAL and _POINTS_BACK.match(words.text):
        return True
    if not found.kind.is_guidance:
        return False
    before = content[max(0, words.start - 3) : words.start].rstrip(" ,")
    follows = before.endswith(_QUOTATION_MARKS) and not words.text[0].isupper()
    leads = words.text[-1] not in ".!。！" and _QUOTATION_NEXT.match(content, words.end)
    return bool(follows or leads) or words.text.endswith((":", "："))


def _is_empty(words: Sentence) -> bool:
    """Whether it only introduces what follows, or says nothing alone, like "I am." or "7.5"."""
    if words.text.endswith(":") and words.text.count(" ") < 5:
        return True
    # A capital marks a name that is spelled like a function word: "I'm from the US".
    named = any(map(str.isupper, words.text[1:]))
    return not (any(map(str.isalpha, words.text)) and (named or content_words(words.text)))


def _is_advice(sentences: list[ScoredSentence]) -> bool:
    """Recognizes an assistant whose role was never set, by how much advice it gives."""
    advice = sum(scored.scores[Label.ADVICE] for scored in sentences)
    return len(sentences) > MAX_SENTENCES_FOR_WORLD and 2 * advice > len(sentences)


def _is_document(sentences: list[ScoredSentence]) -> bool:
    """Recognizes an unmarked document, by its length or its wrapped lines."""
    texts = [scored.sentence.text for scored in sentences]
    return sum(map(len, texts)) > MAX_TALK_CHARS or sum("\n" in text for text in texts) > 1


def _demoted(found: Rating) -> Rating:
    """Makes a doubtful excerpt ordinary, so that it is found only by search."""
    kind = Kind.FACT if found.kind.is_guidance else found.kind
    return replace(
        found, kind=kind, importance=Importance.ORDINARY, confidence=found.confidence / 2
    )


def _excerpt(words: Sentence, found: Rating) -> Excerpt:
    place = words.start, words.end, words.text
    return Excerpt(*place, found.label, found.kind, found.importance, found.confidence)


def _is_entry(sentence: Sentence) -> bool:
    return not _HEADING.match(sentence.text) and bool(content_words(sentence.text))


def _entry(sentence: Sentence) -> Excerpt:
    """Every entry of a memory file is kept, since someone chose to write it down."""
    found = rate(sentence_scores(sentence.text))
    kind = Kind.DIRECTIVE if _FILE_RULE.match(sentence.text) else found.kind
    importance = max(importance_of(kind, sentence.text), Importance(kind is Kind.FACT))
    confidence = max(found.confidence, LEAST_ENTRY_CONFIDENCE)
    return _excerpt(
        sentence, replace(found, kind=kind, importance=importance, confidence=confidence)
    )


def _with_answer(
    drafts: list[ConclusionDraft], turn: Turn, reply: ScoredSentence, question: AskedQuestion
) -> list[ConclusionDraft]:
    """Observers who witnessed the question get it with the answer. The rest get no question."""
    words = Sentence(
        reply.sentence.start, reply.part.end, turn.content[reply.sentence.start : reply.part.end]
    )
    best = max(question.rating, reply.rating, key=lambda each: each.confidence)
    alone = draft_of(turn, _excerpt(words, best))
    content = with_question(question.span.text, words.text)
    witnesses = set(question.span.turn.witnesses)
    answer = replace(
        alone,
        statement=replace(alone.statement, content=content),
        audience=tuple(peer for peer in turn.audience if peer in witnesses),
        spans=(*alone.spans, question.span),
    )
    absent = tuple(peer for peer in turn.audience if peer not in witnesses)
    others = [replace(f, audience=absent) if f.spans[0].start < words.end else f for f in drafts]
    return [draft for draft in (answer, *others) if draft.audience]
