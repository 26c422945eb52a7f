"""Reads from a request what its briefing is for."""

from collections.abc import Iterable
from datetime import datetime

from peerage.v1 import context_pb2 as pb
from peerage_context.briefing.candidates import Turn
from peerage_context.search.recall import day_in
from peerage_context.search.servicer import max_distance_in
from peerage_domain.configuration import MAX_PROJECT_CHARS
from peerage_domain.text.markers import without_injected
from peerage_domain.validation import bounded, check_size, clean_text
from peerage_store.reads.catalog import ResolvedNames
from peerage_store.statements import Row

MAX_TURN_CHARS = 100_000


def turn_of_brief(request: pb.BriefRequest, place: ResolvedNames, moment: datetime | None) -> Turn:
    check_size("turn", request.turn, MAX_TURN_CHARS)
    return Turn(
        without_injected(clean_text(request.turn)).strip(),
        day_in(place.workspace, moment),
        _project(request.project, place, request.session_id),
        spoken=True,
    )


def turn_of_selection(
    selection: pb.Selection, place: ResolvedNames, moment: datetime | None, session: str = ""
) -> Turn:
    check_size("query", selection.query, MAX_TURN_CHARS)
    return Turn(
        clean_text(selection.query).strip(),
        day_in(place.workspace, moment),
        _project(selection.project, place, session),
        max_distance=max_distance_in(selection),
        most_hits=bounded("query_top_k", selection.query_top_k, default=0, most=100) or None,
        favours_repeated=selection.include_most_frequent,
    )


def last_words(newest_first: Iterable[Row], peer: int) -> str:
    said = (row["content"] for row in newest_first if row["peer_id"] == peer and not row["tool"])
    return without_injected(next(said, "")).strip()


def _project(given: str, place: ResolvedNames, session: str) -> str:
    check_size("project", given, MAX_PROJECT_CHARS)
    return clean_text(given or place.configuration(session).project).strip()
