"""The steps that rank messages. Each yields what it adds to a candidate's score."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from peerage_context.index.traits import Trait, is_question
from peerage_context.ranking.candidates import Candidate, best_first
from peerage_context.ranking.fusion import Nominees, fuse
from peerage_context.ranking.question import Question
from peerage_context.ranking.steps import Step

# The share of a turn's match that goes to the turn so many places after it.
NEIGHBOUR_SHARES = {1: 0.1, 2: 0.2, -1: 0.25}
ANSWER_SHARE = 0.5
SESSION_SHARE = 0.2
NAMED_SPEAKER = 1.0
ASKER = 1.5
PERSONAL = 0.3
LONG = -0.4
ASKS = -0.1
IN_PERIOD = 1.0
# People tell of a thing in the days after it.
SOON_AFTER, SOON_AFTER_DAYS = 0.25, 7
PREFERENCE = 1.2

# Plain integers: an operation on a flag costs a microsecond, and these run for every candidate.
_PERSONAL, _ASKS, _LONG = map(int, (Trait.PERSONAL, Trait.ASKS, Trait.LONG))

Gains: TypeAlias = Iterator[tuple[Candidate, float]]


@dataclass(frozen=True, slots=True)
class Field:
    question: Question
    nominees: Nominees
    candidates: dict[int, Candidate]
    # Each candidate with its score from keyword and meaning alone.
    matches: list[tuple[Candidate, float]]


def rank_messages(
    nominees: Nominees, question: Question, skipped: frozenset[Step]
) -> list[Candidate]:
    candidates = fuse(nominees, question)
    field = Field(question, nominees, candidates, [(c, c.score) for c in candidates.values()])
    for step, gains in _STEPS.items():
        if step not in skipped:
            for candidate, amount in gains(field):
                candidate.add(step, amount)
    return best_first(candidates.values())


def neighbours(field: Field) -> Gains:
    """A short turn leans on those around it: "Seven years now" answers the turn before."""
    if not field.question.wants_neighbours:
        return
    short = {
        (c.address.session, c.address.position): c
        for c, _ in field.matches
        if not c.address.traits & _LONG
    }
    for source, match in field.matches:
        address = source.address
        for distance, share in NEIGHBOUR_SHARES.items():
            if target := short.get((address.session, address.position + distance)):
                if distance == 1 and is_question(address.traits):
                    target.answers = address.key
                    yield target, match * ANSWER_SHARE
                # Someone talking to an assistant says in each turn what it is about.
                elif not field.question.about_asker:
                    yield target, match * share


def session(field: Field) -> Gains:
    """A session that holds the best match probably holds more."""
    if field.question.wants_advice:
        return
    best: dict[int, float] = {}
    for candidate, match in field.matches:
        best[candidate.address.session] = max(match, best.get(candidate.address.session, 0))
    for candidate, _ in field.matches:
        yield candidate, SESSION_SHARE * best[candidate.address.session]


def speaker(field: Field) -> Gains:
    """Favours the peer that the question names or, for "I", those who speak of themselves."""
    candidates = field.candidates.values()
    if field.question.speakers:
        yield from (
            (c, NAMED_SPEAKER) for c in candidates if c.address.peer in field.question.speakers
        )
    elif field.question.about_asker:
        turns = Counter(c.address.peer for c in candidates)
        personal = Counter(c.address.peer for c in candidates if c.address.traits & _PERSONAL)
        for candidate in candidates:
            peer = candidate.address.peer
            yield candidate, ASKER * personal[peer] / (turns[peer] + 1)


def personal(field: Field) -> Gains:
    """A remark about oneself is likelier to be wanted than an essay or a question."""
    if field.question.about_listener or field.question.literal:
        return
    for candidate in field.candidates.values():
        traits = candidate.address.traits
        yield (
            candidate,
            PERSONAL * bool(traits & _PERSONAL)
            + LONG * bool(traits & _LONG)
            + ASKS * bool(traits & _ASKS),
        )


def date(field: Field) -> Gains:
    """Favours what was said in the time that is named."""
    spans = [(p.first.toordinal(), p.last.toordinal()) for p in field.question.periods]
    for candidate in field.candidates.values() if spans else ():
        day = candidate.address.day
        if any(first <= day <= last for first, last in spans):
            yield candidate, IN_PERIOD
        elif any(last < day <= last + SOON_AFTER_DAYS for _, last in spans):
            yield candidate, SOON_AFTER


def preference(field: Field) -> Gains:
    """A request for advice brings up the likes, dislikes and instructions nearest to it."""
    matches = field.nominees.preferences
    best_passages = {address.key: score for address, score in reversed(matches) if score > 0}
    for key, score in best_passages.items():
        yield field.candidates[key], PREFERENCE * score / matches[0].score


_STEPS: dict[Step, Callable[[Field], Gains]] = {
    Step.NEIGHBOURS: neighbours,
    Step.SESSION: session,
    Step.SPEAKER: speaker,
    Step.PERSONAL: personal,
    Step.DATE: date,
    Step.PREFERENCE: preference,
}
