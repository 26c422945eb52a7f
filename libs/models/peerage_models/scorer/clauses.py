"""Scores a sentence clause by clause, and trims the greeting or request around its facts."""

import re
from dataclasses import dataclass
from itertools import pairwise

from peerage_domain.text.sentences import Sentence
from peerage_models.scorer.classifier import Label, Scores, sentence_scores
from peerage_models.scorer.features import tokens
from peerage_models.scorer.importance import Rating, rate

# A clause is trimmed only when the scorer is this sure that it holds no information.
LEAST_TO_CUT = 0.75
LEAST_UNREAL = 0.5
LEAST_ADVICE = 0.6
# A shorter clause does not count towards its sentence's rating.
LEAST_CLAUSE_TOKENS = 3

# Punctuation and, for English that is typed without any, the words that open a new clause.
_BREAK = re.compile(
    r"""[,;:]\s+ | [，；،]\s* | \s[-–]+\s | \s?—\s? | \s(?=¿)
    | (?<=you\ remember\ that)\s | (?<=you\ know\ that)\s(?=i\b|my\b|we\b)
    | \s(?=(?:and|but|so|since|because|cos|as|btw)\ (?:i|i['’]?m|i['’]?ve|we|my|our)\b)
    | (?<!\bso)(?<!\band)(?<!\bbut)(?<!how)(?<!what)(?<!why)(?<!where)(?<!when)(?<!which)\s
      (?=(?:so\ |and\ |but\ )?(?:(?:can|could|would)\ (?:you|u)\b
        | (?:what|which|where|how)(?:\ \w+)?\ (?:should|can|could|do|would)\ (?:i|we)\b))""",
    re.I | re.X,
)
_JOINING_WORD = re.compile(
    r"(?:and|but|so|since|because|cos|as|btw) (?=i\b|im\b|we\b|my |our )", re.I
)
_TRAILING = " \n,;:，；،-–—"
_QUESTION_MARK = re.compile(r"[?？؟]\W*$")


@dataclass(frozen=True, slots=True)
class Clause:
    start: int
    end: int
    scores: Scores


@dataclass(frozen=True, slots=True)
class ScoredSentence:
    sentence: Sentence
    scores: Scores
    opening: Scores
    # The informative part of the sentence, or else all of it, and the rating of that part.
    part: Sentence
    rating: Rating

    @property
    def unreal(self) -> bool:
        return max(self.scores[Label.UNREAL], self.opening[Label.UNREAL]) >= LEAST_UNREAL


def is_question(text: str) -> bool:
    return bool(_QUESTION_MARK.search(text))


def score_whole(sentence: Sentence) -> ScoredSentence:
    scores = sentence_scores(sentence.text)
    return ScoredSentence(sentence, scores, scores, sentence, rate(scores))


def score_clauses(sentence: Sentence) -> ScoredSentence:
    text, whole = sentence.text, score_whole(sentence)
    edges = sorted({0, len(text), *(found.end() for found in _BREAK.finditer(text))})
    # An instruction's clauses look like requests, and those of advice like anything at all.
    if (
        len(edges) == 2
        or whole.rating.kind.is_guidance
        or whole.scores[Label.ADVICE] >= LEAST_ADVICE
    ):
        return whole
    clauses = [_clause(text, start, end) for start, end in pairwise(edges)]
    kept = _without_requests(clauses) or clauses
    part = _part(sentence, kept[0].start, kept[-1].end)
    ratings = [whole.rating if part == sentence else rate(sentence_scores(part.text))]
    ratings += [
        rate(clause.scores)
        for clause in kept
        if len(tokens(text[clause.start : clause.end])) >= LEAST_CLAUSE_TOKENS
    ]
    best = max(ratings, key=lambda each: each.confidence)
    return ScoredSentence(sentence, whole.scores, clauses[0].scores, part, best)


def _clause(text: str, start: int, end: int) -> Clause:
    """In "Can you find a route, since I can't walk far?" the mark belongs to the first clause."""
    given = _JOINING_WORD.match(text, start) or text.endswith("that ", 0, start)
    if start and given and text[end - 1] == "?":
        end -= 1
    return Clause(start, end, sentence_scores(text[start:end]))


def _without_requests(clauses: list[Clause]) -> list[Clause]:
    """Drops leading requests and chat, and trailing requests. A closing remark may matter."""
    opens = (c.scores[Label.ASK] + c.scores[Label.CHAT] < LEAST_TO_CUT for c in clauses)
    first = next((at for at, tells in enumerate(opens) if tells), len(clauses))
    rest = clauses[first:]
    while rest and rest[-1].scores[Label.ASK] >= LEAST_TO_CUT:
        rest.pop()
    return rest


def _part(sentence: Sentence, start: int, end: int) -> Sentence:
    if start and (joining := _JOINING_WORD.match(sentence.text, start, end)):
        start = joining.end()
    text = sentence.text[start:end]
    if end < len(sentence.text):
        text = text.rstrip(_TRAILING)
    return Sentence(sentence.start + start, sentence.start + start + len(text), text)
