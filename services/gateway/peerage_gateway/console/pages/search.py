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
from peerage_gateway.console.visit import Visit

HITS = 20
NAMED = PageRequest(size=4, count_total=True)
LONGEST_NAME = 200
# Under this relevance, a hit is mostly just the nearest thing that there is.
WEAK = 0.3

_WORD = re.compile(r"(\w+)")


async def search(visit: Visit) -> Response:
    api, name, query = visit.api, visit.workspace, visit.text("q").strip()
    if not query:
        return await visit.show("search")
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
    await visit.look_up_names(
        *(hit.message.peer_id for hit in messages.hits),
        sessions=sessions.sessions,
        conclusions=[hit.conclusion for hit in conclusions.hits],
    )
    wanted = content_words(query)
    return await visit.show(
        "search",
        conclusions=conclusions.hits,
        messages=[(hit, _marked(hit.passage.text, wanted)) for hit in messages.hits],
        peers=peers,
        sessions=sessions,
        titles=await _titles(visit, {hit.message.session_id for hit in messages.hits}),
        weak=WEAK,
        all_weak=all(
            hit.relevance < WEAK for found in (conclusions, messages) for hit in found.hits
        ),
    )


async def _titles(visit: Visit, session_ids: set[str]) -> dict[str, str]:
    request = ListSessionsRequest(
        workspace_id=visit.workspace, filter_json=json.dumps({"id": sorted(session_ids)})
    )
    sessions = (await visit.api.sessions.ListSessions(request)).sessions
    return {session.id: session_title(session) for session in sessions}


def _marked(text: str, wanted: set[str]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is a word of the query."""
    return [(piece, bool(content_words(piece) & wanted)) for piece in _WORD.split(text)]
