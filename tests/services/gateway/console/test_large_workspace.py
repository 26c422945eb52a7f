"""An operator's three questions, in Chromium, on a large workspace."""

import os
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.async_api import expect

from tests.services.gateway.console.large_workspace import BURIED, COACH, LONG, MARIA, build
from tests.services.gateway.console.visitors import LOOKS, click

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
async def large(model_stack, shared_model):
    shared_model.reset()
    api = model_stack.api("large")
    await build(api, shared_model)
    return api


@pytest.fixture
def go(page, model_stack, large):
    async def go(name, **fields):
        query = urlencode({"workspace": large.workspace, **fields})
        assert (await page.goto(f"{model_stack.http_url}/console/{name}?{query}")).ok

    return go


def panel(page, heading):
    return page.locator("section").filter(has=page.get_by_role("heading", name=heading))


async def follow_by_keyboard(page, text):
    for _ in range(60):
        await page.keyboard.press("Tab")
        if text in await page.evaluate("document.activeElement.innerText"):
            async with page.expect_navigation():
                return await page.keyboard.press("Enter")
    pytest.fail(f"Tab does not reach {text}")


async def test_a_person_and_her_latest_talk_are_found_by_keyboard(page, go):
    await go("peers")
    await expect(page.locator("main")).to_contain_text("60 peers")
    await expect(page.locator(".names li").first).to_contain_text("María García")
    await page.get_by_label("Name, alias or id").fill("garcia maria")
    await page.keyboard.press("Enter")
    await expect(page.locator(".names li")).to_have_count(1)
    await follow_by_keyboard(page, "María García")

    await expect(panel(page, "Profile")).to_contain_text("allergic to peanuts")
    await expect(panel(page, "Profile")).to_contain_text("quantities in grams")
    await expect(panel(page, "replaced by what").locator(".was")).to_contain_text("Porto")
    await expect(panel(page, "replaced by what").locator(".became")).to_contain_text("Lisbon")
    await expect(panel(page, "Latest sessions").locator("li").first).to_contain_text("Housewarming")
    await follow_by_keyboard(page, "Housewarming dinner")
    await expect(page.locator(".made")).to_contain_text(["lives in Lisbon", "", "Passed over"])


async def test_sessions_are_listed_by_activity_and_a_long_one_opens_at_its_end(page, go):
    await go("sessions")
    await expect(page.locator("main")).to_contain_text("120 sessions")
    await expect(page.locator(".names b")).to_contain_text(["Housewarming", "Buying a kettle"])
    await page.get_by_label("Title or id").fill("inventory")
    await page.keyboard.press("Enter")
    await expect(page.locator(".names li")).to_contain_text(["500 messages"])
    await page.locator(".names a").click()

    await expect(page.locator("#latest")).to_be_in_viewport()
    await expect(page.locator(".pager").first).to_contain_text("451–500 of 500")
    await expect(page.locator(".taught").last).to_contain_text("owns a crimson whistle")
    await expect(page.locator(".members li").last).to_contain_text("Coach Lena")
    await expect(page.locator(".members li").last).to_contain_text("left")
    await click(page, "link", "Earlier")
    await expect(page.locator(".pager").first).to_contain_text("401–450 of 500")
    await click(page, "link", "Earliest")
    await expect(page.locator(".exchange").first).to_contain_text("owns a red kettle")


async def test_five_hundred_conclusions_lead_with_guidance_and_narrow_by_topic(page, go):
    await go("peer", peer=MARIA)
    await page.get_by_role("navigation", name="Entities").get_by_text("Rui").click()
    await expect(page.locator(".rows > li")).to_contain_text(["brother called Rui"])
    await page.go_back()
    await page.get_by_role("navigation", name="Topics").get_by_text("belongings").click()
    await expect(page.locator(".pager")).to_contain_text("1–50 of 500")
    await click(page, "link", "Conclusions")
    await expect(page.locator(".rows > li").first).to_contain_text("quantities in grams")
    await page.get_by_role("navigation", name="Observer").get_by_text("Coach Lena").click()
    await expect(page.locator(".rows > li").nth(1)).to_contain_text("allergic to peanuts")


async def test_the_timelines_pages_hold_everything_once_and_in_order(page, go, large):
    (wrong,) = [b for b in await large.beliefs(MARIA) if b.content.endswith("teal ladder")]
    await large.RetractConclusion(conclusion_id=wrong.id)
    whole = {belief.id: belief for belief in await large.beliefs(MARIA, include_history=True)}

    shown = []
    for skip in range(0, len(whole), 50):
        await go("timeline", peer=MARIA, skip=skip)
        links = page.locator("li.span > div > a")
        shown += await links.evaluate_all("all => all.map(a => a.href.split('&id=')[1])")

    assert sorted(shown) == sorted(whole)
    starts = [whole[each].valid_from.ToNanoseconds() for each in shown]
    assert starts == sorted(starts, reverse=True)
    await click(page, "link", "Retracted")
    await expect(page.locator("li.span")).to_contain_text(["teal ladder"])
    await large.RestoreConclusion(conclusion_id=wrong.id)


async def test_a_turn_shows_the_exact_briefing_its_reasons_and_what_missed(page, go, large):
    turn = "Which teapot should I use?"
    await go("briefing", peer=MARIA, tokens=150)
    await page.get_by_label("The turn").fill(turn)
    async with page.expect_navigation():
        await page.keyboard.press("Enter")

    given = await large.Brief(observed_id=MARIA, turn=turn, max_tokens=150)
    assert await page.locator("pre").text_content() == given.text
    await expect(page.locator(".why", has_text="Allergic")).to_contain_text("would do harm")
    await expect(page.locator(".why", has_text="teapot").first).to_contain_text("Bears on the turn")
    await expect(page.locator("#missed li").first).to_contain_text("teapot")
    await expect(page.locator("#missed li").first).to_contain_text("No room left")

    await go("sessions", q="housewarming")
    await page.locator(".names a").click()
    await click(page, "link", "Briefing for message 1")
    await expect(page.get_by_label("The turn")).to_have_value("I moved to Lisbon.")
    await expect(page.locator("pre")).to_contain_text("Lives in Porto")
    await expect(page.locator("pre")).not_to_contain_text("Lisbon")


async def test_a_search_shows_one_row_for_two_observers_and_leads_to_buried_words(page, go):
    await go("search", q="peanuts")
    found = panel(page, "Conclusions").locator("li", has_text="peanuts")
    await expect(found).to_have_count(1)
    await expect(found).to_contain_text("held by María García, Coach Lena")

    await go("search", q="allotment gate code")
    await page.locator("mark", has_text="allotment").first.click()
    await expect(page.locator("#words")).to_contain_text(BURIED)
    await expect(page.locator("#words")).to_be_in_viewport()


async def test_each_page_fits_a_desktop_and_a_phone(page, go, tmp_path):
    folder = Path(os.environ.get("PEERAGE_TEST_SCREENSHOTS", tmp_path))
    for name, fields in {
        "workspace": {},
        "peers": {},
        "sessions": {},
        "peer": {"peer": MARIA},
        "conclusions": {"peer": MARIA, "observer": COACH, "skip": 200},
        "timeline": {"peer": MARIA},
        "briefing": {"peer": MARIA, "q": "Which teapot should I use?", "tokens": 150},
        "session": {"session": LONG, "first": 200},
        "search": {"q": "maria's allotment gate"},
        "context": {"session": LONG, "peer": MARIA, "tokens": 500},
    }.items():
        await go(name, **fields)
        for label, (scheme, width) in LOOKS.items():
            await page.emulate_media(color_scheme=scheme)
            await page.set_viewport_size({"width": width, "height": 1300})
            assert await page.evaluate("document.documentElement.scrollWidth") <= width, name
            await page.screenshot(path=folder / f"large-{name}-{label}.png")
