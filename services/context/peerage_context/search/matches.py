"""Runs the index searches that one query needs."""

from dataclasses import replace
from datetime import timedelta

from peerage_context.index.cues import CUE, MAX_CUES, ONE_EACH, WORDING, WORDINGS
from peerage_context.index.index import PreparedSearch
from peerage_context.index.message_traits import Trait, is_question, traits_of, values_with
from peerage_context.index.passages import PASSAGE_CHARS
from peerage_context.index.store import Address, Match, Where
from peerage_context.ranking.fusion import IndexMatches
from peerage_context.ranking.messages import SOON_AFTER_DAYS
from peerage_context.ranking.query import ParsedQuery
from peerage_context.ranking.steps import RankingStep
from peerage_store.reads.messages import MessageView
from peerage_store.statements import Executor, Row

PREFERENCES = 10
IN_PERIOD = 20
# Replies are looked up for this many of each search's best matches.
QUESTIONS = 5
# A longer time narrows a search too little to be worth one of its own.
MAX_PERIOD_DAYS = 800

_PREFERENCE_TRAITS = values_with(Trait.PREFERENCE)


async def find_matches(
    search: PreparedSearch, where: Where, size: int, skipped: frozenset[RankingStep] = frozenset()
) -> IndexMatches:
    return IndexMatches(
        [] if RankingStep.KEYWORD in skipped else await search.by_keyword(where, size),
        [] if RankingStep.MEANING in skipped else await search.by_meaning(where, size),
    )


async def conclusion_matches(
    search: PreparedSearch, where: Where, size: int, with_cues: bool
) -> tuple[IndexMatches, list[Match]]:
    """Returns the matches of cues separately, so that `by_meaning` holds only wordings."""
    by_keyword = await search.by_keyword(where, size)
    among = replace(where, sessions=ONE_EACH if with_cues else WORDINGS)
    matches = IndexMatches(by_keyword, await search.by_meaning(among, size))
    # A blend is never a conclusion's first point, and only a conclusion with cues has one.
    if not (with_cues and any(match.address.chunk for match in matches.by_meaning)):
        return matches, []
    found = Where(where.workspace, keys=matches.keys(), sessions=[WORDING])
    wordings = await search.by_meaning(found, 4 * size)
    cued = {match.address.key for match in wordings}
    plain = [match for match in matches.by_meaning if match.address.key not in cued]
    matches.by_meaning = sorted(plain + wordings, key=lambda match: -match.score)
    return matches, await search.by_meaning(replace(found, sessions=[CUE]), len(cued) * MAX_CUES)


async def message_matches(
    search: PreparedSearch,
    where: Where,
    size: int,
    parsed: ParsedQuery,
    skipped: frozenset[RankingStep],
) -> IndexMatches:
    """Preferences and named days get searches of their own, since the rest would crowd them out."""
    matches = await find_matches(search, where, size, skipped)
    if RankingStep.MEANING in skipped:
        return matches
    if parsed.wants_advice and RankingStep.PREFERENCE not in skipped:
        among = replace(where, traits=_PREFERENCE_TRAITS)
        matches.preferences = await search.by_meaning(among, PREFERENCES)
    if RankingStep.DATE not in skipped and (days := _days_in(parsed)):
        matches.in_period = await search.by_meaning(replace(where, days=days), IN_PERIOD)
    return matches


async def replies_to(matches: IndexMatches, view: MessageView, db: Executor) -> list[Address]:
    """Finds the short turns that follow the best-matching questions, if not yet found."""
    known = {(a.session, a.position) for a, _ in (*matches.by_keyword, *matches.by_meaning)}
    leading = *matches.by_keyword[:QUESTIONS], *matches.by_meaning[:QUESTIONS]
    positions = {(a.session, a.position + 1) for a, _ in leading if is_question(a.traits)} - known
    rows = await view.at(db, list(positions)) if positions else []
    return [_address_of(row) for row in rows if len(row["content"]) <= PASSAGE_CHARS]


def _address_of(row: Row) -> Address:
    said_at = row["created_at"] + timedelta(minutes=row["utc_offset_minutes"] or 0)
    ids = row["id"], row["peer_id"], row["session_id"], row["position"]
    return Address(*ids, said_at.toordinal(), int(traits_of(row["content"])))


def _days_in(parsed: ParsedQuery) -> list[int]:
    spans = [
        range(period.first.toordinal(), period.last.toordinal() + SOON_AFTER_DAYS + 1)
        for period in parsed.periods
    ]
    if sum(map(len, spans)) > MAX_PERIOD_DAYS:
        return []
    return [day for span in spans for day in span]
