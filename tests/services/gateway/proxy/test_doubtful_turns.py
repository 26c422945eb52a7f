"""Histories that could be mistaken for one another. None retires a turn that was not edited."""

import pytest

from tests.services.gateway.proxy.chats import NAMING_HEADERS, Chat, said_by, transcripts

pytestmark = pytest.mark.slow

STARTER = "Help me plan my week, please."


@pytest.fixture(params=NAMING_HEADERS)
def new_chat(client, request):
    """Makes chats of Ada's that all go by the same name, or by none."""
    return lambda: Chat(client, "ada", {request.param: "monday"} if request.param else {})


async def said(api):
    return sorted(message.content for message in await said_by(api, "ada"))


async def test_chats_under_one_name_are_edited_apart(new_chat, admin):
    first, second = await new_chat().say("A1", "A2"), await new_chat().say("B1", "B2")

    await first.say("A3")
    await second.say("B3")
    await first.back_to("A3").say("A3")
    assert await said(admin) == ["A1", "A2", "A3", "B1", "B2", "B3"]

    await first.back_to("A2").say("A2 edited")
    assert await said(admin) == ["A1", "A2 edited", "B1", "B2", "B3"]


@pytest.mark.parametrize("header", ["X-Peerage-Conversation", "X-Peerage-Session"])
async def test_a_client_that_sends_no_history_keeps_every_turn(client, admin, header):
    texts = ["yes", "T2", "T3", "yes"]
    for text in texts:
        await Chat(client, "ada", {header: "monday"}).say(text)

    (stored,) = await transcripts(admin)
    assert (stored[::2], len(stored)) == (texts, 8)


@pytest.mark.parametrize("same_reply", [True, False])
async def test_chats_from_one_starter_keep_their_turns(new_chat, provider, admin, same_reply):
    if same_reply:
        provider.otherwise = lambda call: "Sure!"
    first, second, third = [await new_chat().say(STARTER) for _ in range(3)]

    await first.say("A2", "A3")
    await second.say("B2", "B3")
    await third.say("A2", "C3")

    assert await said(admin) == ["A2", "A3", "B2", "B3", "C3", STARTER]


async def test_an_edit_that_fits_two_chats_retires_from_neither(client, provider, admin):
    provider.otherwise = lambda call: "Hello!"
    first, other, second = (Chat(client, "ada", {"X-Peerage-Session": "s"}) for _ in range(3))
    await first.say("hi", "A2")
    await other.say("C1")
    await second.say("hi", "B2")

    await first.back_to("A2").say("A2 edited")

    assert await said(admin) == ["A2", "A2 edited", "B2", "C1", "hi", "hi"]


async def test_a_forgotten_turn_is_not_stored_in_a_chat_that_looks_alike(client, provider, admin):
    provider.otherwise = lambda call: "Hello!"
    first = await Chat(client, "ada").say("hi", "My secret")
    await admin.receipt(await admin.Forget(message_id=(await said_by(admin, "ada"))[-1].id))
    await Chat(client, "ada").say("hi", "B2", "B3")
    other = await Chat(client, "ada").say("C1")

    await first.back_to("My secret").say("My secret")
    await other.say("My secret")

    assert await said(admin) == ["B2", "B3", "C1", "hi"]


async def test_a_turn_can_be_edited_once_the_reply_before_it_is_forgotten(chat, admin):
    await chat.say(STARTER, "Oslo")
    await admin.receipt(await admin.Forget(message_id=(await said_by(admin, "assistant"))[0].id))

    await chat.back_to("Oslo").say("Bergen")

    assert await said(admin) == ["Bergen", STARTER]


@pytest.mark.parametrize("opening", ["I'm diabetic.", "我对花生过敏"])
async def test_an_opening_that_is_sent_again_is_stored_once(chat, admin, opening):
    await chat.say(opening)
    await chat.back_to(opening).say(opening, "T2")
    await chat.back_to(opening).say(opening)

    assert await said(admin) == sorted([opening, "T2"])


async def test_a_trimmed_history_can_edit_and_regenerate_an_older_turn(chat, admin):
    await chat.say("T1", "T2", "T3", "T4", "T5", "T6")
    del chat.messages[1:5]

    await chat.back_to("T5").say("T5 edited")
    assert await said(admin) == ["T1", "T2", "T3", "T4", "T5 edited"]

    await chat.back_to("T4").say("T4")
    assert await said(admin) == ["T1", "T2", "T3", "T4"]
