"""Pairs an answer such as "porto" with the question that gives it meaning."""

from dataclasses import dataclass

from peerage_deriver.sessions.own_words import own_sentences
from peerage_deriver.sessions.turns import MessageKind, Span, Turn
from peerage_domain.memory import Role
from peerage_domain.text.markers import is_memory_file
from peerage_domain.text.words import one_line
from peerage_models.scorer.classifier import Label, question_scores
from peerage_models.scorer.clauses import ScoredSentence, is_question
from peerage_models.scorer.features import tokens
from peerage_models.scorer.importance import Rating, rate

# How likely a question must be to ask about the person, unlike "Shall I go on?".
LEAST_PERSONAL = 0.5
MAX_QUESTION_CHARS = 200
# A question may be followed by this many sentences, such as the reason for asking.
MAX_SENTENCES_AFTER = 1
# An opening clause that is at least this likely to be a bare reply needs its question.
LEAST_REPLY = 0.25
# So does a short sentence that the scorer is unsure about.
MAX_FRAGMENT_TOKENS = 14
LEAST_TO_STAND_ALONE = 0.5
# A reply is not an answer if it is this likely to be a new request, a thank-you or "no idea".
LEAST_EVASIVE = 0.6
# A word or two is an answer unless the scorer knows it well, as it does "thanks" and "im vegan".
MAX_BARE_TOKENS = 2
LEAST_FAMILIAR = 0.85


@dataclass(frozen=True, slots=True)
class AskedQuestion:
    span: Span
    # The rating that an answer to it gets.
    rating: Rating


def question_answered(
    turn: Turn, reply: ScoredSentence, previous: Turn | None, ignore_patterns: tuple[str, ...]
) -> AskedQuestion | None:
    """The question in `previous` that is needed to understand `reply`, the turn's opening."""
    if previous is None or not _may_lend(previous, turn) or not _needs_question(reply):
        return None
    closing = own_sentences(previous.content, ignore_patterns)[-1 - MAX_SENTENCES_AFTER :]
    asked = [
        AskedQuestion(Span(previous, s.start, s.end, borrowed=True), rate(question_scores(s.text)))
        for s in closing
        if is_question(s.text) and len(s.text) <= MAX_QUESTION_CHARS
    ]
    personal = [question for question in asked if question.rating.informative >= LEAST_PERSONAL]
    return personal[-1] if personal else None


def _may_lend(previous: Turn, turn: Turn) -> bool:
    """Whether the question may be quoted. A person with no audience has opted out of that."""
    return (
        previous.position + 1 == turn.position
        and previous.author != turn.author
        and previous.kind is MessageKind.TEXT
        and (previous.role is Role.ASSISTANT or bool(previous.audience))
        and not (previous.from_document or is_memory_file(previous.content))
    )


def _needs_question(reply: ScoredSentence) -> bool:
    if reply.unreal or is_question(reply.part.text):
        return False
    length = len(tokens(reply.sentence.text))
    evasive = sum(reply.scores[label] for label in (Label.ASK, Label.CHAT, Label.ADVICE))
    if length <= MAX_BARE_TOKENS:
        return max(evasive, reply.rating.certainty) < LEAST_FAMILIAR
    # "No, that's all for now" opens like an answer, and closes the talk.
    if reply.scores[Label.CHAT] >= LEAST_FAMILIAR:
        return False
    if evasive >= LEAST_EVASIVE and reply.opening[Label.REPLY] < LEAST_EVASIVE:
        return False
    unplaced = length <= MAX_FRAGMENT_TOKENS and reply.rating.certainty < LEAST_TO_STAND_ALONE
    return unplaced or reply.opening[Label.REPLY] >= LEAST_REPLY


def with_question(question: str, answer: str) -> str:
    return f"(asked: {one_line(question)}) {answer}"
