"""The tools that change nothing. Their docstrings and field descriptions are read by models."""

from typing import Annotated, Literal

from pydantic import Field

from peerage.context import Context, card_lines
from peerage_gateway.mcp import results
from peerage_gateway.mcp.caller import Caller
from peerage_gateway.mcp.results import Json

About = Annotated[str, Field(description="The peer's id. Leave it out for the user.")]
Session = Annotated[str, Field(description="The session's id. Leave it out for the usual one.")]
ConclusionId = Annotated[str, Field(description="A conclusion's id, as `recall` returns it.")]
Limit = Annotated[int, Field(ge=1, le=100, description="The most results to return.")]

MAX_PREMISES = 20
MAX_LISTED = 100


async def brief(
    caller: Caller,
    turn: Annotated[str, Field(description="What the user has just said or asked for.")] = "",
    peer: About = "",
    project: Annotated[str, Field(description="The project being worked on, if any.")] = "",
    max_tokens: Annotated[int, Field(ge=1, le=100_000, description="The token budget.")] = 1000,
) -> Json:
    """Get what you should know about the user before you act on their request: vital facts,
    standing instructions and whatever bears on it, as a short text. Call it at the start of a
    task. It is fast and calls no model."""
    asked = {"observed_id": peer or caller.peer, "max_tokens": max_tokens, "text_only": True}
    if caller.key.session_id:  # Such a key reads memory only through its session's context.
        selection = {"query": turn, "project": project}
        reply = await caller.call(
            "GetContext", session_id=caller.session, skip_summary=True, selection=selection, **asked
        )
        return {"briefing": Context(reply).memory}
    reply = await caller.call(
        "Brief", observer_id=caller.key.peer_id, turn=turn, project=project, **asked
    )
    return {"briefing": reply.text}


async def recall(
    caller: Caller,
    query: Annotated[str, Field(description="The topic. Leave it out for an overview.")] = "",
    peer: About = "",
    limit: Limit = 25,
) -> Json:
    """Recall what is known about the user or another peer: facts, preferences, standing
    instructions and lessons, best first, each with its id. Call it to look a topic up,
    or before you correct something. It is fast and calls no model."""
    asked = {
        "observed_id": peer or caller.peer,
        "selection": {"query": query, "max_conclusions": limit},
    }
    if caller.key.session_id:
        reply = await caller.call(
            "GetContext", session_id=caller.session, skip_summary=True, **asked
        )
    else:
        observer = caller.key.peer_id or peer or caller.peer
        reply = await caller.call(
            "GetRepresentation", observer_id=observer, include_card=True, **asked
        )
    return {
        "card": card_lines(reply.card),
        "conclusions": [results.conclusion(held) for held in reply.representation.conclusions],
    }


async def search_messages(
    caller: Caller,
    query: Annotated[str, Field(description="Words, or a description of what was said.")],
    author: Annotated[str, Field(description="Only this peer's messages.")] = "",
    session: Annotated[str, Field(description="Only this session's messages.")] = "",
    limit: Limit = 10,
    min_relevance: Annotated[
        float, Field(ge=0, le=1, description="Leave out weaker matches. Try 0.3.")
    ] = 0,
) -> Json:
    """Search past conversations by meaning and keyword. Use it for exact wording, or for a
    detail that `recall` does not have. Each result has a relevance from 0 to 1, and a long one
    also has the passage that matched."""
    session = session or caller.key.session_id
    author = author or ("" if session else caller.key.peer_id)
    reply = await caller.call(
        "SearchMessages",
        query=query,
        author_id=author,
        session_id=session,
        limit=limit,
        min_relevance=min_relevance,
    )
    return {"messages": [results.message_hit(hit) for hit in reply.hits]}


async def entities(
    caller: Caller,
    name: Annotated[str, Field(description="One to look up. Leave it out to list them.")] = "",
    peer: About = "",
    history: Annotated[bool, Field(description="Add what no longer holds.")] = False,
    limit: Limit = 50,
) -> Json:
    """List the people, places, projects and things that the user or another peer has spoken of.
    With a name, return all that is known of that one, oldest first."""
    asked = {
        "observer_id": caller.key.peer_id or peer or caller.peer,
        "observed_id": peer or caller.peer,
        "include_history": history,
        "limit": limit,
    }
    if not name:
        listed = await caller.call("ListEntities", **asked)
        return {"entities": list(map(results.entity, listed.entities)), "total": listed.total}
    found = await caller.call("GetEntity", name=name, **asked)
    return {
        "entities": [results.entity(found.entity)] if found.HasField("entity") else [],
        "conclusions": list(map(results.conclusion, found.conclusions)),
        "total": found.total,
        "similar_names": list(found.similar_names),
    }


async def ask(
    caller: Caller,
    question: Annotated[str, Field(description="A question in plain language.")],
    peer: About = "",
    effort: Annotated[
        Literal["minimal", "low", "medium", "high", "max"],
        Field(description="Higher levels search further, and take longer."),
    ] = "low",
) -> Json:
    """Ask memory a question about the user or another peer, and get an answer whose marks such
    as [1] point to citations. Slower than `recall`; use it when facts have to be combined."""
    last = await caller.last_of(
        "Chat",
        query=question,
        observer_id=caller.key.peer_id or peer or caller.peer,
        observed_id=peer or caller.peer,
        reasoning_level=f"REASONING_LEVEL_{effort.upper()}",
    )
    cited = [results.citation(evidence) for evidence in last.answer.evidence if evidence.cited]
    return {"answer": last.answer.text, "citations": cited}


async def get_context(
    caller: Caller,
    session: Session = "",
    max_tokens: Annotated[int, Field(ge=1, le=100_000, description="The token budget.")] = 2000,
) -> Json:
    """Pick up a conversation where it left off: its summary and its latest messages, within a
    token budget."""
    reply = await caller.call(
        "GetContext", session_id=session or caller.session, max_tokens=max_tokens
    )
    return {
        "summary": reply.summary.content,
        "messages": list(map(results.message, reply.messages)),
    }


async def explain(caller: Caller, conclusion_id: ConclusionId) -> Json:
    """Show why a conclusion is believed: the exact words behind it, the conclusions it was
    inferred from, and what replaced it. One with no sources or premises was asserted directly."""
    held = (await caller.call("GetConclusion", conclusion_id=conclusion_id)).conclusion
    premises = [
        results.conclusion((await caller.call("GetConclusion", conclusion_id=premise)).conclusion)
        for premise in held.premise_ids[:MAX_PREMISES]
    ]
    return {"conclusion": results.conclusion(held), "premises": premises}


async def overview(caller: Caller) -> Json:
    """Show the workspace, peer and session that the other tools use by default, and the ids of
    the 100 newest peers and sessions that this key reaches."""
    key, page = caller.key, {"size": MAX_LISTED, "reverse": True}
    if key.session_id:
        members = (await caller.call("ListMembers", session_id=key.session_id, page=page)).members
        peers, sessions = [member.peer.id for member in members], [key.session_id]
    else:
        listed = await caller.call("ListSessions", peer_id=key.peer_id, page=page)
        peers, sessions = [key.peer_id], [session.id for session in listed.sessions]
        if not key.peer_id:
            peers = [peer.id for peer in (await caller.call("ListPeers", page=page)).peers]
    defaults = {"workspace": caller.workspace, "peer": caller.peer, "session": caller.session}
    return {"defaults": defaults, "peers": peers, "sessions": sessions}
