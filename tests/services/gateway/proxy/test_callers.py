"""Who may act as whom, and what Open WebUI sends."""

import openai
import pytest

from tests.harness.api import refused
from tests.harness.keys import signed
from tests.services.gateway.proxy.chats import Chat, briefing_in, said_by, transcripts

OSLO = "I live in Oslo."
WEBUI = {
    "X-OpenWebUI-User-Id": "3f9a",
    "X-OpenWebUI-User-Name": "Zo%C3%AB Ray",
    "X-OpenWebUI-Chat-Id": "chat-1",
}


async def test_a_request_that_names_no_user_is_refused(client, provider):
    with pytest.raises(openai.BadRequestError, match="X-Peerage-Peer"):
        await Chat(client, None).say(OSLO)
    with pytest.raises(openai.BadRequestError, match="signed token"):
        await Chat(client, "ada", {"X-OpenWebUI-User-Jwt": "a.b.c"}).say(OSLO)
    with pytest.raises(openai.BadRequestError, match="no slash"):
        await Chat(client, "a/b").say(OSLO)
    with pytest.raises(openai.BadRequestError, match="another peer"):
        await Chat(client, "assistant").say(OSLO)

    assert provider.calls == []


async def test_a_header_names_the_user_before_the_body_does(client, admin):
    await Chat(client, "bob", WEBUI).say(OSLO)
    await Chat(client, "bob", WEBUI | {"X-Peerage-Peer": "jos%C3%A9"}).say("I keep bees.")

    names = {peer.id: peer.display_name for peer in (await admin.ListPeers()).peers}
    assert (names.keys(), names["3f9a"]) == ({"3f9a", "josé", "assistant"}, "Zoë Ray")
    assert await transcripts(admin) == [[OSLO, "Reply 1."], ["I keep bees.", "Reply 2."]]


async def test_a_peers_key_talks_as_that_peer_in_its_own_sessions(client, provider, admin):
    await admin.EnsureSession(session_id="group", members={"ada": {}, "bob": {}})
    own = client.with_options(api_key=signed(w=admin.workspace, p="ada"))
    await Chat(own, None, {"X-Peerage-Conversation": "group"}).say(OSLO)
    await admin.settle()

    await Chat(own, "ada").say("Where do I live?")

    assert "Oslo" in briefing_in(provider.calls[-1])
    assert not (await admin.ListMessages(session_id="group")).messages
    for user, headers in (
        ("bob", {}),
        (None, {"X-Peerage-Peer": "bob"}),
        (None, WEBUI),
        (None, {"X-Peerage-Session": "group"}),
        (None, {"X-Peerage-Workspace": "another"}),
    ):
        with pytest.raises(openai.PermissionDeniedError):
            await Chat(own, user, headers).say(OSLO)
    assert len(provider.calls) == 2


async def test_the_rpcs_let_a_peers_key_into_no_shared_session(proxy, admin):
    turn = {"peer_id": "ada", "text": OSLO, "named_session_id": "chat:42"}
    begun = await admin.BeginTurn(**turn)
    own = proxy.api(admin.workspace, signed(w=admin.workspace, p="ada"))
    reply = {
        "message_id": begun.message_id,
        "began_at": begun.began_at,
        "replies": [{"text": "Hi"}],
    }

    with refused("PERMISSION_DENIED", "whole workspace"):
        await own.BeginTurn(**turn)
    assert (await own.FinishTurn(peer_id="ada", **reply)).added_count == 0

    for added in (1, 0):
        finished = await admin.FinishTurn(peer_id="ada", named_session_id="chat:42", **reply)
        assert finished.added_count == added


async def test_other_keys_do_not_reach_the_provider(client, provider, admin):
    for key, refusal in (
        ("sk-not-a-peerage-key", openai.AuthenticationError),
        (signed(w=admin.workspace, s="monday"), openai.PermissionDeniedError),
    ):
        with pytest.raises(refusal):
            await Chat(client.with_options(api_key=key), "ada").say(OSLO)
        with pytest.raises(refusal):
            await client.with_options(api_key=key).models.list()

    assert provider.calls == []


@pytest.mark.parametrize(
    ("opening", "headers"),
    [
        ("### Task:\nGenerate a concise title", WEBUI),
        ("### Task:\nGenerate 1-3 broad tags", WEBUI),
        ("### Task:\nPredict 3-5 useful messages", WEBUI),
        ("A template of the operator's own.", WEBUI),
        ("A template of the operator's own.", {"X-Peerage-Task": "title_generation"}),
        ("Please generate a short title for this conversation.", {}),
    ],
)
async def test_a_uis_own_request_changes_nothing(client, admin, opening, headers):
    await Chat(client, "3f9a", WEBUI).say(OSLO)
    aside = Chat(client, "3f9a", headers, stream=False)

    await aside.say(f"{opening}\n<chat_history>\nUSER: {OSLO}\n</chat_history>")

    assert aside.messages[-1]["content"] == "Reply 2."
    assert await transcripts(admin) == [[OSLO, "Reply 1."]]


async def test_sources_and_summaries_that_a_ui_adds_are_not_the_users_words(client, admin):
    sources = (
        "### Task:\nRespond to the user query using the provided context, and so on.\n"
        '<context>\n<source id="1">I am a walrus.</source>\n</context>\n\n'
    )
    chat = await Chat(client, None, WEBUI).say(sources + OSLO)
    chat.messages[1]["content"] = OSLO
    await chat.say("I keep bees.")
    chat.messages = [{"role": "system", "content": "[CONVERSATION SUMMARY]\nOslo, and bees."}]

    await chat.say("I play the cello.")

    said = [message.content for message in await said_by(admin, "3f9a")]
    assert said == [OSLO, "I keep bees.", "I play the cello."]
