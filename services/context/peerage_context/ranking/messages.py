"""The steps that rank messages. Each yields what it adds to a candidate's score."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from peerage_context.index.message_traits import Trait, is_question
from peerage_context.ranking.candidates import Candidate, best_first
from peerage_context.ranking.fusion import IndexMatches, fuse
from peerage_context.ranking.query import ParsedQuery
from peerage_context.ranking.steps import RankingStep

# The share of a turn's match that goes to a nearby turn, by its distance in the session.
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
class RankingState:
    parsed: ParsedQuery
    matches: IndexMatches
    candidates: dict[int, Candidate]
    # Each candidate with its score from keyword and meaning alone.
    match_scores: list[tuple[Candidate, float]]


def rank_messages(
    matches: IndexMatches, parsed: ParsedQuery, skipped: frozenset[RankingStep]
) -> list[Candidate]:
    candidates = fuse(matches, parsed)
    state = RankingState(parsed, matches, candidates, [(c, c.score) for c in candidates.values()])
    for step, gains in _STEPS.items():
        if step not in skipped:
            for candidate, amount in gains(state):
                candidate.add(step, amount)
    return best_first(candidates.values())


def neighbours(state: RankingState) -> Gains:
    """Gives a short turn part of its neighbours' scores: "Seven years now" answers a question."""
    if not state.parsed.wants_neighbours:
        return
    short = {
        (c.address.session, c.address.position): c
        for c, _ in state.match_scores
        if not c.address.traits & _LONG
    }
    for source, match in state.match_scores:
        address = source.address
        for distance, share in NEIGHBOUR_SHARES.items():
            if target := short.get((address.session, address.position + distance)):
                if distance == 1 and is_question(address.traits):
                    target.answers = address.key
                    yield target, match * ANSWER_SHARE
                # Someone talking to an assistant says in each turn what it is about.
                elif not state.parsed.about_asker:
                    yield target, match * share


def session(state: RankingState) -> Gains:
    """A session that holds the best match probably holds more."""
    if state.parsed.wants_advice:
        return
    best: dict[int, float] = {}
    for candidate, match in state.match_scores:
        best[candidate.address.session] = max(match, best.get(candidate.address.session, 0))
    for candidate, _ in state.match_scores:
        yield candidate, SESSION_SHARE * best[candidate.address.session]


def speaker(state: RankingState) -> Gains:
    """Favours the peer that the question names or, for "I", those who speak of themselves."""
    candidates = state.candidates.values()
    if state.parsed.speakers:
        yield from (
            (c, NAMED_SPEAKER) for c in candidates if c.address.peer in state.parsed.speakers
        )
    elif state.parsed.about_asker:
        turns = Counter(c.address.peer for c in candidates)
        personal = Counter(c.address.peer for c in candidates if c.address.traits & _PERSONAL)
        for candidate in candidates:
            peer = candidate.address.peer
            yield candidate, ASKER * personal[peer] / (turns[peer] + 1)


def personal(state: RankingState) -> Gains:
    """A remark about oneself is likelier to be wanted than an essay or a question."""
    if state.parsed.about_listener or state.parsed.literal:
        return
    for candidate in state.candidates.values():
        traits = candidate.address.traits
        yield (
            candidate,
            PERSONAL * bool(traits & _PERSONAL)
            + LONG * bool(traits & _LONG)
            + ASKS * bool(traits & _ASKS),
        )


def date(state: RankingState) -> Gains:
    """Favours what was said in the time that is named."""
    spans = [(p.first.toordinal(), p.last.toordinal()) for p in state.parsed.periods]
    for candidate in state.candidates.values() if spans else ():
        day = candidate.address.day
        if any(first <= day <= last for first, last in spans):
            yield candidate, IN_PERIOD
        elif any(last < day <= last + SOON_AFTER_DAYS for _, last in spans):
            yield candidate, SOON_AFTER


def preference(state: RankingState) -> Gains:
    """A request for advice brings up the likes, dislikes and instructions nearest to it."""
    found = state.matches.preferences
    best_passages = {address.key: score for address, score in reversed(found) if score > 0}
    for key, score in best_passages.items():
        yield state.candidates[key], PREFERENCE * score / found[0].score


_STEPS: dict[RankingStep, Callable[[RankingState], Gains]] = {
    RankingStep.NEIGHBOURS: neighbours,
    RankingStep.SESSION: session,
    RankingStep.SPEAKER: speaker,
    RankingStep.PERSONAL: personal,
    RankingStep.DATE: date,
    RankingStep.PREFERENCE: preference,
}
