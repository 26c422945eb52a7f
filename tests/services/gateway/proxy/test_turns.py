"""What is stored of a history that is resent, regenerated and edited, through OpenAI's client."""

import asyncio

import pytest

from tests.harness.api import eventually
from tests.harness.scripted_model import stating
from tests.services.gateway.proxy.chats import (
    Chat,
    briefing_in,
    calling_tools,
    event,
    said_by,
    streaming,
    transcripts,
)

BEES, OSLO, BERGEN = "I keep bees on the roof.", "I live in Oslo.", "I live in Bergen."


async def use_tools(client, messages):
    while True:
        async with client.chat.completions.stream(model="m", user="ada", messages=messages) as s:
            reply = (await s.get_final_completion()).choices[0].message
        messages.append(reply.model_dump(exclude_none=True))
        if not reply.tool_calls:
            return
        result = {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": "I am sunny."}
        messages.append(result)


@pytest.mark.parametrize("stream", [True, False])
async def test_a_fact_is_in_the_next_conversations_prompt_once(client, provider, admin, stream):
    await Chat(client, "ada", stream=stream).say("I am allergic to peanuts.")
    await admin.settle()
    provider.otherwise = lambda call: f"I will remember that. {briefing_in(call)}"

    chat = await Chat(client, "ada", stream=stream).say("What should we cook tonight?")

    assert str(provider.calls[-1].body).count("allergic to peanuts") == 1
    assert chat.headers["x-peerage-memory"] == "used"
    await chat.say("Thanks, and for pudding?")
    await admin.settle()
    assert [(b.content, b.times_derived) for b in await admin.beliefs("ada")] == [
        ("I am allergic to peanuts.", 1)
    ]
    assert await admin.believed("assistant") == []
    assert not any("memory-context" in m.content for m in await said_by(admin, "ada"))


async def test_a_regenerated_reply_takes_the_place_of_the_last(chat, admin):
    await chat.say(BEES)
    await chat.back_to(BEES).say(BEES, OSLO)
    await chat.back_to(OSLO).say(OSLO)

    assert await transcripts(admin) == [[BEES, "Reply 2.", OSLO, "Reply 4."]]


async def test_an_edit_retires_its_turn_and_those_after_it(chat, provider, admin):
    await chat.say(BEES, OSLO, "I play the cello.")
    await admin.settle()

    await chat.back_to(OSLO).say(BERGEN)

    assert "bees" in briefing_in(provider.calls[-1])
    assert "Oslo" not in briefing_in(provider.calls[-1])
    assert await transcripts(admin) == [[BEES, "Reply 1.", BERGEN, "Reply 4."]]
    await admin.settle()
    assert sorted(await admin.believed("ada")) == [BEES, BERGEN]


@pytest.mark.slow
async def test_what_an_edited_turn_had_replaced_comes_back(start_stack, own_model, client):
    models = {"llm_base_url": own_model.url, "llm_model": "m", "proxy_base_url": own_model.url}
    stack = await start_stack(**models, proxy_peer="ada", proxy_memory_seconds=60)
    api, alone = stack.api("default"), client.with_options(base_url=f"{stack.http_url}/v1")
    moved = {"text": "ada lives in Bergen", "replaces": ["Oslo"]}
    own_model.on("deriver", "extract", stating({"Oslo": "ada lives in Oslo", "Bergen": moved}))
    await Chat(alone, None).say(OSLO)
    await api.settle()
    chat = await Chat(alone, None).say("Good day to you.", "I have moved to Bergen.")
    await api.settle()
    assert await api.believed("ada") == ["ada lives in Bergen"]

    await chat.back_to("I have moved to Bergen.").say("What is the time?")

    async def is_back():
        return await api.believed("ada") == ["ada lives in Oslo"]

    await eventually(is_back)


@pytest.mark.parametrize(
    ("header", "kept"),
    [
        ("X-OpenWebUI-Chat-Id", [BERGEN]),
        ("X-Peerage-Conversation", [OSLO, BERGEN]),
        ("X-Peerage-Session", [OSLO, BERGEN]),
    ],
)
async def test_only_a_client_that_sends_whole_chats_can_edit_its_opening(
    client, admin, header, kept
):
    chat = await Chat(client, "ada", {header: "monday"}).say(OSLO)

    await chat.back_to(OSLO).say(BERGEN, BEES)

    assert [message.content for message in await said_by(admin, "ada")] == [*kept, BEES]


async def test_a_tool_loop_is_stored_once_and_keeps_the_prompts_prefix(client, provider, admin):
    await admin.say("earlier", "ada", BEES)
    await admin.settle()
    calling_tools(provider)
    asked = "I am allergic to peanuts. How is the weather?"
    messages = [{"role": "user", "content": asked}]

    async def learning_meanwhile(call):
        await admin.settle()

    provider.intercept = learning_meanwhile
    await use_tools(client, messages)
    messages.append({"role": "user", "content": "Thank you."})
    await use_tools(client, messages)

    first, second, third, thanks = (call.body["messages"] for call in provider.calls)
    assert "bees" in str(first)
    assert (second[:1], third[:3]) == (first, second)
    assert thanks[:6] == messages[:6]
    step = ["[Tool call] weather(city=Faro)", "[Tool result] weather\nI am sunny."]
    assert [asked, *step, *step, "Reply 3.", "Thank you.", "Reply 4."] in await transcripts(admin)
    assert "sunny" not in str(await admin.believed("ada"))


async def test_two_users_who_open_alike_share_nothing(client, provider, admin):
    provider.otherwise = lambda call: "Hello!"
    ada, bob = Chat(client, "ada"), Chat(client, "bob")

    await asyncio.gather(ada.say("hi", OSLO), bob.say("hi", BERGEN))
    await admin.settle()
    await bob.say("Where do I live?")

    assert ada.session != bob.session
    assert "Bergen" in briefing_in(provider.calls[-1])
    assert "Oslo" not in str(provider.calls[-1].body)
    assert await admin.believed("ada") == [OSLO]


@pytest.mark.parametrize("opening", ["hi", "Help me plan my week, please."])
async def test_one_users_conversations_that_open_alike_retire_no_turn(
    client, provider, admin, opening
):
    if opening == "hi":
        provider.otherwise = lambda call: "Hello!"
    first, second = await Chat(client, "ada").say(opening), await Chat(client, "ada").say(opening)

    await first.say(OSLO)
    await second.say(BEES)
    await Chat(client, "ada").say(opening, "I play the cello.")

    said = [message.content for message in await said_by(admin, "ada")]
    assert sorted(set(said) - {opening}) == [BEES, OSLO, "I play the cello."]


async def test_questions_after_the_same_examples_are_not_edits(client, admin):
    for question in (OSLO, BEES, BEES):
        chat = Chat(client, "ada")
        chat.messages += [{"role": "user", "content": "2+2"}, {"role": "assistant", "content": "4"}]
        await chat.say(question)

    assert await transcripts(admin) == [[OSLO, "Reply 1."], [BEES, "Reply 3."]]


async def test_a_client_that_drops_its_oldest_turns_is_followed(chat, admin):
    said = [f"This is line {number}." for number in range(5)]
    for text in said:
        del chat.messages[1:-4]
        await chat.say(text)

    await chat.back_to(said[-1]).say(OSLO)

    (stored,) = await transcripts(admin)
    assert stored[::2] == [*said[:-1], OSLO]


async def test_a_long_turn_with_a_secret_is_still_known_when_it_is_resent(client, admin):
    long = "My wifi password is hunter2hunter2. " + "On and on it goes. " * 1500
    chat = await Chat(client, "ada").say(long, OSLO)

    await chat.back_to(OSLO).say(BERGEN)

    ((first, second, *rest),) = await transcripts(admin)
    assert "hunter2" not in first and second.startswith("[continued] ")
    assert rest == ["Reply 1.", BERGEN, "Reply 3."]


async def test_a_client_that_hangs_up_stops_the_provider(client, provider, admin):
    stopped, usual = asyncio.Event(), provider.otherwise

    async def endless():
        try:
            yield event({"content": "Half a"})
            await asyncio.Event().wait()
        finally:
            stopped.set()

    provider.otherwise = lambda call: streaming(endless())
    messages = [{"role": "user", "content": BEES}]
    stream = await client.chat.completions.create(
        model="m", user="ada", messages=messages, stream=True
    )
    assert (await anext(stream)).choices[0].delta.content == "Half a"

    await stream.close()

    await asyncio.wait_for(stopped.wait(), 30)
    assert await transcripts(admin) == [[BEES]]
    provider.otherwise = usual
    await Chat(client, "ada").say(BEES)
    assert await transcripts(admin) == [[BEES, "Reply 2."]]


@pytest.mark.parametrize("before", [[], [BEES]])
async def test_a_forgotten_turn_stays_gone_as_the_chat_goes_on(chat, proxy, admin, before):
    secret = "I hid a spare key in Timbuktuville."
    await chat.say(*before, secret)
    await admin.receipt(await admin.Forget(message_id=(await said_by(admin, "ada"))[-1].id))

    await chat.back_to(secret).say(secret, OSLO, "I play the cello.")

    await admin.settle()
    assert await proxy.tables_holding("Timbuktuville") == []
    said = [message.content for message in await said_by(admin, "ada")]
    assert said == [*before, OSLO, "I play the cello."]


async def test_an_edit_also_retires_the_reply_to_a_later_turn_that_was_forgotten(chat, admin):
    await chat.say(BEES, OSLO, "I play the cello.")
    await admin.receipt(await admin.Forget(message_id=(await said_by(admin, "ada"))[-1].id))

    await chat.back_to(OSLO).say(BERGEN)

    assert await transcripts(admin) == [[BEES, "Reply 1.", BERGEN, "Reply 4."]]


async def test_an_edit_in_a_shared_session_leaves_the_turns_of_others(client, admin):
    ada, bob = (Chat(client, name, {"X-Peerage-Session": "group"}) for name in ("ada", "bob"))
    await ada.say(BEES, OSLO)
    await bob.say("I play the cello.")

    await ada.back_to(OSLO).say(BERGEN)

    kept = [BEES, "Reply 1.", "I play the cello.", "Reply 3."]
    assert await transcripts(admin) == [[*kept, BERGEN, "Reply 4."]]


@pytest.mark.slow
@pytest.mark.parametrize("target", ["session_id", "peer_id"])
async def test_a_chat_goes_on_without_its_past_once_that_is_forgotten(chat, proxy, admin, target):
    await chat.say("I hid a spare key in Ouarzazatia.", BEES)
    name = chat.session if target == "session_id" else "ada"
    await admin.receipt(await admin.Forget(**{target: name}))

    await chat.say(OSLO)

    assert [message.content for message in await said_by(admin, "ada")] == [OSLO]
    assert await proxy.tables_holding("Ouarzazatia") == []


async def test_a_turn_forgotten_while_it_is_answered_gets_no_reply_stored(client, provider, admin):
    async def forgetting(call):
        await admin.Forget(message_id=(await said_by(admin, "ada"))[-1].id)
        return f"You said: {call.user}"

    provider.otherwise = forgetting

    await Chat(client, "ada").say(OSLO)

    assert await transcripts(admin) == [[]]


async def test_a_retry_that_overtakes_its_first_try_stores_one_turn(client, admin):
    await asyncio.gather(*(Chat(client, "ada").say(BEES) for _ in range(4)))

    ((said, reply),) = await transcripts(admin)
    assert (said, reply[:5]) == (BEES, "Reply")
