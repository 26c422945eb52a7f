"""The tools that change memory. Their docstrings and field descriptions are read by models."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from peerage_gateway.mcp import results
from peerage_gateway.mcp.caller import Caller
from peerage_gateway.mcp.read_tools import About, ConclusionId, Session
from peerage_gateway.mcp.results import Json

MAX_EXAMPLES = 10


class Turn(BaseModel):
    text: str = Field(description="What was said, word for word.")
    peer: str = Field("", description="Who said it. Leave out for the user, or for yourself.")
    role: Literal["user", "assistant"] = Field(
        "user", description="`assistant` for your own turns."
    )

    def author(self, user: str) -> str:
        return self.peer or ("assistant" if self.role == "assistant" else user)


async def remember(
    caller: Caller,
    fact: Annotated[str, Field(description="One statement that stands on its own.")],
    peer: About = "",
    kind: Annotated[
        Literal["auto", "fact", "event", "preference", "directive", "lesson"],
        Field(description="A directive is a standing instruction; a lesson is what failed."),
    ] = "auto",
) -> Json:
    """Store one lasting fact, preference, standing instruction or lesson about the user or
    another peer. It can be recalled at once, in any later conversation. Never store secrets."""
    peer = peer or caller.peer
    await caller.call("EnsurePeer", peer_id=peer)
    asserted = {"observed_id": peer, "content": fact}
    if kind != "auto":
        asserted["kind"] = f"KIND_{kind.upper()}"
    reply = await caller.call("CreateConclusions", conclusions=[asserted])
    return {"conclusion": results.conclusion(reply.conclusions[0])}


async def add_messages(
    caller: Caller,
    messages: Annotated[list[Turn], Field(min_length=1, max_length=100, description="In order.")],
    session: Session = "",
) -> Json:
    """Record turns of a conversation. They can be searched at once, and what they tell about each
    speaker is learned in the background, with the words as its source."""
    session = session or caller.session
    turns = [{"peer_id": turn.author(caller.peer), "content": turn.text} for turn in messages]
    assistants = {turn.peer for turn in messages if turn.role == "assistant"} - {"", caller.peer}
    if not (caller.key.session_id or caller.key.peer_id):  # Narrower keys cannot change a peer.
        for peer in sorted(assistants):
            await caller.call(
                "EnsurePeer", peer_id=peer, role="PEER_ROLE_ASSISTANT", keep_existing_profile=True
            )
    reply = await caller.call("AddMessages", session_id=session, messages=turns)
    return {"session": session, "message_ids": [message.id for message in reply.messages]}


async def correct(
    caller: Caller,
    conclusion_id: ConclusionId,
    text: Annotated[str, Field(description="The statement as it should be.")],
) -> Json:
    """Replace a wrong conclusion with the right statement. The old one stays in the history, and
    is no longer recalled."""
    reply = await caller.call(
        "CorrectConclusion", conclusion_id=conclusion_id, content=text, every_observer=True
    )
    return {"conclusion": results.conclusion(reply.conclusion)}


async def retract(caller: Caller, conclusion_id: ConclusionId) -> Json:
    """Stop believing a conclusion, and what rests on it alone. The messages behind it
    stay, but never teach it again. To erase the text itself, use `forget`."""
    reply = await caller.call("RetractConclusion", conclusion_id=conclusion_id, every_observer=True)
    return {"conclusion": results.conclusion(reply.conclusion)}


async def forget(
    caller: Caller,
    target: Annotated[Literal["message", "session", "peer"], Field(description="What to erase.")],
    id: Annotated[str, Field(min_length=1, description="Its id.")],
    confirm: Annotated[
        bool, Field(description="False only counts what would go. True erases it.")
    ] = False,
) -> Json:
    """Erase a message, a session or a peer for good, with everything that was learned from it.
    It cannot be undone: call it without `confirm` first, and show the user what would go."""
    reply = await caller.call("Forget", dry_run=not confirm, **{f"{target}_id": id})
    if confirm:
        return {"erased": True, "erasure_id": reply.erasure.id}
    would_erase = {
        "messages": reply.erasure.message_count,
        "conclusions": reply.erasure.conclusion_count,
        "summaries": reply.erasure.summary_count,
    }
    if reply.erasure.held_count:
        would_erase["held_about_others"] = reply.erasure.held_count
    examples = [held.content for held in reply.preview.conclusions[:MAX_EXAMPLES]]
    return {"erased": False, "would_erase": would_erase, "such_as": examples}
