"""One search for people, sessions, conclusions and messages."""

import json
import re

from starlette.responses import Response

from peerage.v1.context_pb2 import SearchConclusionsRequest, SearchMessagesRequest
from peerage.v1.paging_pb2 import PageRequest
from peerage.v1.peers_pb2 import ListPeersRequest
from peerage.v1.sessions_pb2 import ListSessionsRequest
from peerage_domain.text.words import content_words
from peerage_gateway.console.names import session_title
from peerage_gateway.console.page_context import PageContext

HITS = 20
NAMED = PageRequest(size=4, count_total=True)
LONGEST_NAME = 200
# Under this relevance, a hit is mostly just the nearest thing that there is.
WEAK = 0.3

_WORD = re.compile(r"(\w+)")


async def search(ctx: PageContext) -> Response:
    api, name, query = ctx.api, ctx.workspace, ctx.param("q").strip()
    if not query:
        return await ctx.render("search")
    conclusions = await api.context.SearchConclusions(
        SearchConclusionsRequest(workspace_id=name, query=query, limit=HITS, every_observer=True)
    )
    messages = await api.context.SearchMessages(
        SearchMessagesRequest(workspace_id=name, query=query, limit=HITS)
    )
    part = query[:LONGEST_NAME]
    peers = await api.peers.ListPeers(
        ListPeersRequest(workspace_id=name, name_contains=part, by_activity=True, page=NAMED)
    )
    sessions = await api.sessions.ListSessions(
        ListSessionsRequest(workspace_id=name, name_contains=part, by_activity=True, page=NAMED)
    )
    await ctx.look_up_names(
        *(hit.message.peer_id for hit in messages.hits),
        sessions=sessions.sessions,
        conclusions=[hit.conclusion for hit in conclusions.hits],
    )
    wanted = content_words(query)
    return await ctx.render(
        "search",
        conclusions=conclusions.hits,
        messages=[(hit, _marked(hit.passage.text, wanted)) for hit in messages.hits],
        peers=peers,
        sessions=sessions,
        titles=await _titles(ctx, {hit.message.session_id for hit in messages.hits}),
        weak=WEAK,
        all_weak=all(
            hit.relevance < WEAK for found in (conclusions, messages) for hit in found.hits
        ),
    )


async def _titles(ctx: PageContext, session_ids: set[str]) -> dict[str, str]:
    request = ListSessionsRequest(
        workspace_id=ctx.workspace, filter_json=json.dumps({"id": sorted(session_ids)})
    )
    sessions = (await ctx.api.sessions.ListSessions(request)).sessions
    return {session.id: session_title(session) for session in sessions}


def _marked(text: str, wanted: set[str]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is a word of the query."""
    return [(piece, bool(content_words(piece) & wanted)) for piece in _WORD.split(text)]
