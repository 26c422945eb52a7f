import asyncio

import pytest

from tests.harness.api import refused

WATCHES = {"observe_others": True}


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


async def test_an_observer_learns_only_while_it_is_present(api):
    await api.say("s", "ada", "I keep bees.")
    await api.ChangeMembers(session_id="s", join={"bot": WATCHES, "guest": {}})
    await api.say("s", "ada", "I play chess.")
    await api.ChangeMembers(session_id="s", leave=["bot"])
    await api.say("s", "ada", "I speak Welsh.")
    await api.settle()

    assert await api.believed("ada", "bot") == ["I play chess."]
    assert await api.believed("ada", "guest") == []
    assert len(await api.believed("ada")) == 3
    seen = await api.ListMessages(session_id="s", witness_id="guest")
    assert [message.content for message in seen.messages] == ["I play chess.", "I speak Welsh."]


async def test_a_change_of_settings_applies_to_the_very_next_message(api):
    await api.say("s", "ada", "I keep bees.")
    await api.EnsurePeer(peer_id="ada", configuration={"observe_me": False})
    await api.say("s", "ada", "I play chess.")
    await api.UpdateMember(session_id="s", peer_id="ada", configuration={"observe_me": True})
    await api.say("s", "ada", "I speak Welsh.")
    await api.settle()

    assert await api.believed("ada") == ["I keep bees.", "I speak Welsh."]


async def test_a_message_beats_its_session_which_beats_its_workspace(api):
    on, off = ({"reasoning": {"enabled": enabled}} for enabled in (True, False))
    await api.UpdateWorkspace(configuration=off)
    await api.EnsureSession(session_id="on", configuration=on)
    await api.say("plain", "ada", "I keep bees.")
    await api.say("plain", "ada", "I play chess.", configuration=on)
    await api.say("on", "ada", "I speak Welsh.")
    await api.say("on", "ada", "I own a boat.", configuration=off)
    await api.settle()

    assert set(await api.believed("ada")) == {"I play chess.", "I speak Welsh."}


async def test_instructions_and_language_reach_the_model(model_api, model):
    await model_api.UpdateWorkspace(
        configuration={"language": "Welsh", "custom_instructions": "Mind hobbies."}
    )
    await model_api.say("s", "ada", "I keep bees.")
    await model_api.say(
        "s", "ada", "I nurse.", configuration={"reasoning": {"custom_instructions": "Mind work."}}
    )
    await model_api.settle()

    first, second = (call.system for call in model.calls_to("deriver", "extract"))
    assert "Welsh" in first and "Mind hobbies." in first
    assert "Welsh" in second and "Mind work." in second and "Mind hobbies." not in second


@pytest.mark.parametrize(
    ("configuration", "saying"),
    [
        ({"time_zone": "Mars/Olympus"}, "Mars/Olympus"),
        ({"summary": {"messages_per_short_summary": 5}}, "at least 10"),
        ({"ignore_patterns": ["(?<=a)b"]}, "not RE2"),
        ({"peer_card": {"slots": [{"name": "diet", "type": "colour"}]}}, "slot's type"),
        ({"dialectic": {"max_level": "deep"}}, "max_level"),
        ({"language": "a\x00"}, "NUL"),
    ],
)
async def test_bad_configuration_is_refused_and_creates_nothing(api, configuration, saying):
    with refused("INVALID_ARGUMENT", saying):
        await api.EnsureSession(session_id="s", configuration=configuration)
    with refused("WORKSPACE_NOT_FOUND"):
        await api.GetWorkspace()


async def test_a_current_member_keeps_its_settings_unless_they_are_replaced(api):
    async def observes():
        return (
            await api.GetMember(session_id="s", peer_id="bot")
        ).member.configuration.observe_others

    await api.EnsureSession(session_id="s", members={"bot": WATCHES, "ada": {}})
    await api.ChangeMembers(session_id="s", join={"bot": {"observe_others": False}})
    assert await observes()

    await api.ChangeMembers(session_id="s", join={"bot": {}}, replace=True)
    assert not await observes()
    assert [member.peer.id for member in (await api.ListMembers(session_id="s")).members] == ["bot"]
    assert [session.id for session in (await api.ListSessions(peer_id="ada")).sessions] == ["s"]


async def test_an_eleventh_observer_is_refused_with_no_partial_join(api):
    await api.EnsureSession(session_id="s", members={f"p{n}": WATCHES for n in range(10)})

    with refused("TOO_MANY_OBSERVERS"):
        await api.ChangeMembers(session_id="s", join={"quiet": {}, "one-more": WATCHES})
    assert len((await api.ListMembers(session_id="s")).members) == 10


async def test_a_clone_is_searchable_teaches_nothing_and_is_made_once(api):
    written = await api.say("s", "ada", "I keep bees.", "I play chess.")
    request = {"session_id": "s", "through_message_id": written.messages[0].id, "request_id": "r"}
    clone = (await api.CloneSession(**request)).session
    assert (await api.CloneSession(**request)).session == clone
    await api.say(clone.id, "ada", "Hello.")
    await api.settle()

    assert await api.found("bees", session_id=clone.id) == ["I keep bees.", "Hello."]
    assert [belief.times_derived for belief in await api.beliefs("ada")] == [1, 1]


async def test_a_scope_limits_recall_from_the_moment_it_changes(api):
    await api.EnsureSession(session_id="work", scope_ids=["office"])
    await api.say("work", "ada", "I keep spreadsheets.")
    await api.say("home", "ada", "I keep bees.")
    office = {"scope_ids": ["office"]}
    assert await api.found("keep", limits=office) == ["I keep spreadsheets."]

    await api.ChangeScopeSessions(scope_id="office", add=["home"], remove=["work"])
    assert await api.found("keep", limits=office) == ["I keep bees."]
    await api.DeleteScope(scope_id="office")
    with refused("SCOPE_NOT_FOUND"):
        await api.found("keep", limits=office)


async def test_a_write_token_is_waited_on(api):
    written = await api.say("s", "ada", "I keep bees.")

    assert (await api.WaitForMemory(write_token=written.write_token)).ready
    assert await api.believed("ada") == ["I keep bees."]
    counts = (await api.GetQueueStatus()).counts
    assert (counts.pending, counts.in_progress) == (0, 0)
    assert counts.waiting_for_model
