"""Resources are created once, named when unknown, and kept to their workspace."""

import asyncio

from tests.harness.api import refused


async def test_racing_calls_create_a_resource_once(api):
    sessions = await asyncio.gather(
        *(api.EnsureSession(session_id="s", members={"a": {}, "b": {}}) for _ in range(8))
    )
    peers = await asyncio.gather(*(api.EnsurePeer(peer_id="c") for _ in range(8)))

    assert sum(reply.created for reply in sessions) == sum(reply.created for reply in peers) == 1
    assert [peer.id for peer in (await api.ListPeers()).peers] == ["a", "b", "c"]


async def test_an_unknown_id_is_named_with_its_own_reason(api):
    with refused("WORKSPACE_NOT_FOUND", api.workspace):
        await api.GetSession(session_id="s")
    await api.EnsureSession(session_id="s")
    await api.EnsurePeer(peer_id="ada")
    with refused("SESSION_NOT_FOUND", "nowhere"):
        await api.GetContext(session_id="nowhere")
    with refused("PEER_NOT_FOUND", "nobody"):
        await api.GetRepresentation(observer_id="nobody")
    with refused("MEMBER_NOT_FOUND"):
        await api.GetMember(session_id="s", peer_id="ada")


async def test_nothing_crosses_a_workspace(stack, api):
    other = stack.api()
    (message,) = (await api.say("s", "ada", "I keep bees.")).messages
    await other.say("s", "ada", "Hello.")
    await api.settle()

    assert await other.found("bees") == ["Hello."]
    assert await other.believed("ada") == []
    with refused("MESSAGE_NOT_FOUND"):
        await other.GetMessage(session_id="s", message_id=message.id)
