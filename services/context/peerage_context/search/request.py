"""Checks the query and the limits in a search request."""

from peerage.v1 import context_pb2 as pb
from peerage_domain.errors import InvalidArgument
from peerage_domain.validation import MAX_MESSAGE_CHARS, bounded, check_size, clean_text


def max_distance_in(request: pb.SearchConclusionsRequest | pb.Selection) -> float | None:
    if not request.HasField("max_distance"):
        return None
    if not 0 <= request.max_distance <= 1:
        raise InvalidArgument("max_distance must be from 0 to 1.")
    return request.max_distance


def query_and_limit(
    request: pb.SearchMessagesRequest | pb.SearchConclusionsRequest,
) -> tuple[str, int]:
    check_size("query", request.query, MAX_MESSAGE_CHARS)
    return clean_text(request.query).strip(), bounded("limit", request.limit, default=10, most=100)


def checked_floor(min_relevance: float) -> float:
    if not 0 <= min_relevance <= 1:
        raise InvalidArgument("min_relevance must be from 0 to 1.")
    return min_relevance
