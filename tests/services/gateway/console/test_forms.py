"""Forgetting, and what every form does about a typo, a double click and Back."""

import asyncio
import html
import json
import re

from aiohttp import web

from tests.harness.api import eventually
from tests.harness.deriver_scripts import gather
from tests.harness.held_calls import Hold
from tests.harness.scripted_model import refusal
from tests.services.gateway.console.visitors import hidden_fields, visitor


async def test_a_message_is_shown_and_forgotten_once_with_its_correction(model_api, console):
    (message,) = (await model_api.say("s", "ada", "I was diagnosed in 2019.")).messages
    await model_api.settle()
    (belief,) = await model_api.beliefs("ada")
    await model_api.CorrectConclusion(conclusion_id=belief.id, content="Ada fell ill in 2020.")

    preview = (await console("GET", "forget", kind="message", id=message.id)).text
    form = hidden_fields(preview, "/console/forget") | {"erase_corrections": "on"}
    clicks = await asyncio.gather(*(console("POST", "forget", **form) for _ in range(2)))

    assert "I was diagnosed in 2019." in preview.partition("<form")[0]
    assert 'name="erase_corrections" checked' in preview
    assert "Ada fell ill in 2020." in preview
    assert clicks[0].url == clicks[1].url
    assert "A message by ada in s, said" in clicks[1].text
    assert not await model_api.beliefs("ada")
    assert "A message by ada in s" in (await console("GET", "receipts")).text


async def test_a_message_with_more_copies_than_are_quoted_is_previewed(model_api, console):
    await model_api.say("s", "ada", "I keep bees.")
    for _ in range(21):
        clone = (await model_api.CloneSession(session_id="s")).session
    (copy,) = (await model_api.ListMessages(session_id=clone.id)).messages

    preview = await console("GET", "forget", kind="message", id=copy.id)

    assert preview.status_code == 200
    assert "I keep bees." in preview.text


async def test_a_bots_preview_shows_what_it_holds_and_its_receipt_names_it(model_api, console):
    await gather(model_api, "ada", "bot")
    await model_api.say("s", "ada", "I keep bees.")
    await model_api.settle()

    preview = (await console("GET", "forget", kind="peer", id="bot")).text
    await console("POST", "forget", keep_id="on", **hidden_fields(preview, "/console/forget"))

    assert "<span>Held about others</span><b>1</b>" in preview
    assert "I keep bees." in preview
    assert "Peer bot" in (await console("GET", "receipts")).text


async def test_a_typo_keeps_the_input_and_every_answer_has_an_address(model_api, console):
    await model_api.say("s", "ada", "I keep bees.")
    await model_api.settle()
    (belief,) = await model_api.beliefs("ada")
    words = 'Kept "as" <typed>'

    for method, page, fields in [
        ("GET", "context", {"session": "typo", "q": words}),
        ("GET", "briefing", {"peer": "ada", "tokens": "many", "q": words}),
        ("POST", "ask", {"peer": "typo", "q": words}),
        ("POST", "ask", {"level": "typo", "q": words}),
        ("POST", "correction", {"id": belief.id, "content": words}),
        ("POST", "correct", {"id": "typo", "content": words}),
        ("POST", "forget", {"kind": "workspace", "confirm": words}),
    ]:
        reply = await console(method, page, **fields)
        assert reply.request.method == "GET", page
        assert "<typed>" not in reply.text
        assert re.search(f'(value="|<textarea.*>){words}', html.unescape(reply.text)), page
        assert method == "GET" or page == "forget" or "typed" not in str(reply.url)


async def test_an_erasure_takes_what_was_typed(model_stack, model_api, console):
    await model_api.say("s", "ada", "ok")
    asked = await console("POST", "ask", q="Is ada called ravensmoor?")
    assert "drafts" in await model_stack.tables_holding("ravensmoor")

    await model_api.receipt(await model_api.Forget(peer_id="ada"))

    assert await model_stack.tables_holding("ravensmoor") == []
    assert "no longer here" in (await console("GET", "ask", **asked.url.params)).text


async def test_failing_work_that_is_running_has_no_next_time(model_api, model, console):
    model.intercept = lambda call: refusal(400, "no such model")
    await model_api.say("s", "ada", "I live in Oslo.")

    async def failing():
        return (await model_api.GetQueueStatus(hurry=True)).failures

    await eventually(failing)
    hold = Hold(model, lambda call: True)
    await model_api.RetryWork()
    await hold.reached()
    page = (await console("GET", "queue")).text
    hold.release()
    await model_api.settle()

    assert "running now" in page
    assert "1970" not in page


async def test_an_abandoned_ask_is_counted_in_usage(model_stack, model_api, model):
    await model_api.say("s", "ada", "I live in Oslo.")
    await model_api.settle()

    async def never_ending():
        choice = {"delta": {"content": "She has lived for a very long time in "}}
        yield f"data: {json.dumps({'choices': [choice]})}\n\n".encode()
        await asyncio.Event().wait()

    async def abandoned():
        return (await model_api.GetUsage()).total.abandoned_calls

    model.otherwise = lambda _: web.Response(body=never_ending(), content_type="text/event-stream")
    form = {"workspace": model_api.workspace, "peer": "ada", "q": "Where does she live?"}
    async with visitor(model_stack) as tab, tab.stream("POST", "/console/ask", data=form) as reply:
        async for text in reply.aiter_text():
            if "She has lived" in text:
                break

    assert await eventually(abandoned) == 1
