"""The console in real Chromium. Screenshots go to PEERAGE_TEST_SCREENSHOTS, if it is set."""

import asyncio
import json
import os
from pathlib import Path

import pytest
from aiohttp import web
from playwright.async_api import expect

from tests.harness.stack import run_cli
from tests.services.gateway.console.story import INFERRED, MARKUP, SAID, WRONG, tell_the_story
from tests.services.gateway.console.visitors import LOOKS, click

pytestmark = pytest.mark.slow

SECRET = "a-console-test-secret-that-is-long-enough"


async def test_a_wrong_conclusion_is_traced_and_corrected_and_a_peer_forgotten(
    page, model_stack, model_api, model
):
    await tell_the_story(model_api, model)
    right = "ada's sister is allergic to shellfish"

    await page.goto(model_stack.http_url)
    await page.get_by_role("link", name=model_api.workspace).click()
    await page.get_by_label("Search memory").fill("seafood allergy")
    await page.keyboard.press("Enter")
    await expect(page.locator("h1")).to_have_text("Search")
    await click(page, "link", WRONG)
    await expect(page.locator("blockquote mark")).to_have_text(SAID)
    await click(page, "link", "housewarming")
    await expect(page.locator("#sought")).to_contain_text(SAID)
    await page.go_back()
    await page.get_by_label("What is true instead").fill(right)
    await click(page, "button", "Correct…")
    await expect(page.locator("main")).to_contain_text("Nothing has changed yet")
    assert WRONG in await model_api.believed("ada")
    await click(page, "button", "Correct")
    await expect(page.locator("h1")).to_have_text(right)
    believed = await model_api.believed("ada")
    assert right in believed
    assert WRONG not in believed

    await click(page, "link", "Peers")
    await page.locator("main").get_by_text("bo", exact=True).click()
    await click(page, "link", "Forget…")
    await expect(page.locator("main")).to_contain_text("Nothing has been erased yet")
    await expect(page.locator("main")).to_contain_text("bo keeps bees")
    assert await model_api.believed("bo") == ["bo keeps bees"]
    await click(page, "button", "Forget peer")
    await expect(page.locator("h1")).to_have_text("Forgotten")
    assert {peer.id for peer in (await model_api.ListPeers()).peers} == {"ada", "assistant"}


async def test_markup_in_a_message_stays_text(page, model_stack, model_api):
    await model_api.say("s", "ada", f"I like {MARKUP} a lot.")
    await model_api.settle()

    for address in ("session?session=s", "peer?peer=ada", "context?session=s&peer=ada"):
        await page.goto(f"{model_stack.http_url}/console/{address}&workspace={model_api.workspace}")
        await expect(page.locator("main")).to_contain_text(MARKUP.partition("<script")[0])
        await expect(page.locator("main img, script")).to_have_count(0)


async def test_an_answer_shows_as_it_is_written_and_its_citation_leads_to_the_words(
    page, model_stack, model_api, model
):
    await model_api.say("s", "ada", "I live in Oslo.")
    await model_api.settle()
    await model_api.ask("Does ada live in Oslo?")  # A model's first answer comes in one piece.
    seen = asyncio.Event()

    async def in_two_parts():
        for text, finish in [
            ("She has lived for a long time now in ", None),
            ("Oslo [1].", "stop"),
        ]:
            choice = {"delta": {"content": text}, "finish_reason": finish}
            yield f"data: {json.dumps({'choices': [choice]})}\n\n".encode()
            await seen.wait()
        yield b"data: [DONE]\n\n"

    model.otherwise = lambda _: web.Response(body=in_two_parts(), content_type="text/event-stream")
    await page.goto(f"{model_stack.http_url}/console/ask?workspace={model_api.workspace}&peer=ada")
    await page.get_by_label("Question").fill("Where does she live?")
    await page.keyboard.press("Enter")

    await expect(page.locator(".draft")).to_contain_text("She has lived")
    seen.set()
    await click(page, "link", "Evidence 1")
    await expect(page.locator(".draft")).to_be_hidden()
    async with page.expect_popup() as opened:
        await page.locator(":target").get_by_role("link").first.click()
    await expect((await opened.value).locator("mark")).to_have_text("I live in Oslo.")


async def test_every_page_fits_its_screen_after_signing_in(page, start_stack, own_model, tmp_path):
    stack = await start_stack(auth_secret=SECRET, llm_base_url=own_model.url, llm_model="scripted")
    key = (await run_cli("keys", "admin", auth_secret=SECRET))[1].strip()
    folder = Path(os.environ.get("PEERAGE_TEST_SCREENSHOTS", tmp_path))

    async def look(name):
        for label, (scheme, width) in LOOKS.items():
            await page.emulate_media(color_scheme=scheme)
            await page.set_viewport_size({"width": width, "height": 760})
            await page.screenshot(path=folder / f"{name}-{label}.png", full_page=True)
            assert await page.evaluate("document.documentElement.scrollWidth") <= width, name

    await page.goto(stack.http_url)
    await look("sign-in")
    await page.get_by_label("Key").fill(key)
    await page.keyboard.press("Enter")
    await expect(page.locator("main")).to_contain_text("No workspaces yet")
    assert await page.evaluate("document.cookie") == ""
    await look("empty")

    ids = await tell_the_story(stack.api("kitchen", key), own_model)
    for name, query in {
        "workspace": "",
        "peers": "",
        "peer": "peer=ada",
        "timeline": "peer=ada",
        "conclusion": f"id={ids[INFERRED]}",
        "retract": f"id={ids['ada is allergic to peanuts']}",
        "pin": f"id={ids[INFERRED]}&in_every_context=on",
        "session": "session=meal-ideas",
        "search": "q=allergy",
        "context": "session=meal-ideas&peer=ada",
        "queue": "",
        "usage": "",
        "forget": "kind=peer&id=bo",
    }.items():
        assert (await page.goto(f"{stack.http_url}/console/{name}?workspace=kitchen&{query}")).ok
        await look(name)
    await click(page, "button", "Forget peer")
    await expect(page.locator("h1")).to_have_text("Forgotten")
    await look("receipt")
    await click(page, "link", "Ask")
    await page.get_by_label("Question").fill("What should ada avoid?")
    await click(page, "button", "Ask")
    await expect(page.locator(".answer")).to_be_visible()
    await look("ask")
    premise = ids["ada is allergic to peanuts"]
    await page.goto(f"{stack.http_url}/console/conclusion?workspace=kitchen&id={premise}")
    await page.get_by_label("What is true instead").fill("ada is allergic to walnuts")
    await click(page, "button", "Correct…")
    await expect(page.locator("h1")).to_have_text("Correct this conclusion?")
    await look("correct")
    await click(page, "button", "Sign out")
    await expect(page.locator("h1")).to_have_text("Sign in")
