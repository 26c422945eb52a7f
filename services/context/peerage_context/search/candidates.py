"""Asks the index for the candidates of one question."""

from dataclasses import replace
from datetime import timedelta

from peerage_context.index.cues import CUE, MAX_CUES, ONE_EACH, WORDING, WORDINGS
from peerage_context.index.index import Search
from peerage_context.index.passages import PASSAGE_CHARS
from peerage_context.index.store import Address, Match, Where
from peerage_context.index.traits import Trait, is_question, traits_of, values_with
from peerage_context.ranking.fusion import Nominees
from peerage_context.ranking.messages import SOON_AFTER_DAYS
from peerage_context.ranking.question import Question
from peerage_context.ranking.steps import Step
from peerage_store.reads.messages import MessageView
from peerage_store.statements import Executor, Row

PREFERENCES = 10
IN_PERIOD = 20
# The replies to so many of each leg's best matches are looked up.
QUESTIONS = 5
# A longer time narrows a search too little to be worth one of its own.
MAX_PERIOD_DAYS = 800

_PREFERENCE_TRAITS = values_with(Trait.PREFERENCE)


async def nominate(
    search: Search, where: Where, size: int, skipped: frozenset[Step] = frozenset()
) -> Nominees:
    return Nominees(
        [] if Step.KEYWORD in skipped else await search.by_keyword(where, size),
        [] if Step.MEANING in skipped else await search.by_meaning(where, size),
    )


async def nominate_conclusions(
    search: Search, where: Where, size: int, with_cues: bool
) -> tuple[Nominees, list[Match]]:
    """The matches of the nominees' cues come apart: `by_meaning` is of wordings alone."""
    by_keyword = await search.by_keyword(where, size)
    among = replace(where, sessions=ONE_EACH if with_cues else WORDINGS)
    nominees = Nominees(by_keyword, await search.by_meaning(among, size))
    # A blend is never a conclusion's first point. Memory that no model has worded has none.
    if not (with_cues and any(match.address.chunk for match in nominees.by_meaning)):
        return nominees, []
    found = Where(where.workspace, keys=nominees.keys(), sessions=[WORDING])
    wordings = await search.by_meaning(found, 4 * size)
    cued = {match.address.key for match in wordings}
    plain = [match for match in nominees.by_meaning if match.address.key not in cued]
    nominees.by_meaning = sorted(plain + wordings, key=lambda match: -match.score)
    return nominees, await search.by_meaning(replace(found, sessions=[CUE]), len(cued) * MAX_CUES)


async def nominate_messages(
    search: Search, where: Where, size: int, question: Question, skipped: frozenset[Step]
) -> Nominees:
    """Preferences and named days get searches of their own, since the rest would crowd them out."""
    nominees = await nominate(search, where, size, skipped)
    if Step.MEANING in skipped:
        return nominees
    if question.wants_advice and Step.PREFERENCE not in skipped:
        among = replace(where, traits=_PREFERENCE_TRAITS)
        nominees.preferences = await search.by_meaning(among, PREFERENCES)
    if Step.DATE not in skipped and (days := _days_in(question)):
        nominees.in_period = await search.by_meaning(replace(where, days=days), IN_PERIOD)
    return nominees


async def replies_to(nominees: Nominees, view: MessageView, db: Executor) -> list[Address]:
    """The short turns that follow the best-matching questions, unless they are already there."""
    known = {(a.session, a.position) for a, _ in (*nominees.by_keyword, *nominees.by_meaning)}
    leading = *nominees.by_keyword[:QUESTIONS], *nominees.by_meaning[:QUESTIONS]
    places = {(a.session, a.position + 1) for a, _ in leading if is_question(a.traits)} - known
    rows = await view.at(db, list(places)) if places else []
    return [_address_of(row) for row in rows if len(row["content"]) <= PASSAGE_CHARS]


def _address_of(row: Row) -> Address:
    said_at = row["created_at"] + timedelta(minutes=row["utc_offset_minutes"] or 0)
    place = row["id"], row["peer_id"], row["session_id"], row["position"]
    return Address(*place, said_at.toordinal(), int(traits_of(row["content"])))


def _days_in(question: Question) -> list[int]:
    spans = [
        range(period.first.toordinal(), period.last.toordinal() + SOON_AFTER_DAYS + 1)
        for period in question.periods
    ]
    if sum(map(len, spans)) > MAX_PERIOD_DAYS:
        return []
    return [day for span in spans for day in span]
