"""Reads the turn, the project and the search limits from a request for a briefing."""

from collections.abc import Iterable
from datetime import datetime

from peerage.v1 import context_pb2 as pb
from peerage_context.briefing.candidates import BriefingTurn
from peerage_context.search.request import max_distance_in
from peerage_context.search.searcher import day_in
from peerage_domain.configuration import MAX_PROJECT_CHARS
from peerage_domain.text.markers import without_injected
from peerage_domain.validation import bounded, check_size, clean_text
from peerage_store.reads.catalog import ResolvedNames
from peerage_store.statements import Row

MAX_TURN_CHARS = 100_000


def turn_of_brief(
    request: pb.BriefRequest, resolved: ResolvedNames, moment: datetime | None
) -> BriefingTurn:
    check_size("turn", request.turn, MAX_TURN_CHARS)
    return BriefingTurn(
        without_injected(clean_text(request.turn)).strip(),
        day_in(resolved.workspace, moment),
        _project(request.project, resolved, request.session_id),
        spoken=True,
    )


def turn_of_selection(
    selection: pb.Selection, resolved: ResolvedNames, moment: datetime | None, session: str = ""
) -> BriefingTurn:
    check_size("query", selection.query, MAX_TURN_CHARS)
    return BriefingTurn(
        clean_text(selection.query).strip(),
        day_in(resolved.workspace, moment),
        _project(selection.project, resolved, session),
        max_distance=max_distance_in(selection),
        most_hits=bounded("query_top_k", selection.query_top_k, default=0, most=100) or None,
        favours_repeated=selection.include_most_frequent,
    )


def last_words(newest_first: Iterable[Row], peer: int) -> str:
    said = (row["content"] for row in newest_first if row["peer_id"] == peer and not row["tool"])
    return without_injected(next(said, "")).strip()


def _project(given: str, resolved: ResolvedNames, session: str) -> str:
    check_size("project", given, MAX_PROJECT_CHARS)
    return clean_text(given or resolved.configuration(session).project).strip()
