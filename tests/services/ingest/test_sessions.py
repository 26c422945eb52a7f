"""Members, observers, clones and scopes of sessions."""

from tests.harness.api import refused

WATCHES = {"observe_others": True}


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
