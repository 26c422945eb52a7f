"""Serves GetSummaries."""

from peerage.v1 import summaries_pb2 as pb
from peerage_deriver.summaries import outlines
from peerage_domain.validation import optional_moment
from peerage_store.reads.catalog import locate
from peerage_store.reads.summaries import latest_summaries
from peerage_store.statements import Pool


class Summaries:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def GetSummaries(self, request: pb.GetSummariesRequest) -> pb.GetSummariesResponse:
        resolved = await locate(
            self._pool,
            request.workspace_id,
            sessions=[request.session_id],
            peers=[request.witness_id],
        )
        short, long = await latest_summaries(
            self._pool,
            resolved.workspace,
            resolved.session(request.session_id),
            witness=resolved.peer_if_named(request.witness_id),
            as_of=optional_moment(request, "as_of"),
        )
        return pb.GetSummariesResponse(
            short_summary=short and with_sections(short), long_summary=long and with_sections(long)
        )


def with_sections(summary: pb.Summary) -> pb.Summary:
    if outlines.is_outline(summary.content):
        for name, items in outlines.parse(summary.content).items():
            summary.sections.add(name=name, items=items)
    return summary
