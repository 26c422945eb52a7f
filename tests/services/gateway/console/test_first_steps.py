"""From an empty console to a receipt, in Chromium, with double clicks and Back."""

import os
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.services.gateway.console.visitors import LOOKS, click

pytestmark = pytest.mark.slow

TABLE = b"peer,content,created_at,mood\nbo,I keep bees.,01/02/2024 09:30,fine\n"


async def test_a_new_user_fills_the_console_and_forgets_a_message(page, start_stack, tmp_path):
    stack = await start_stack()
    api, folder = stack.api("sample"), Path(os.environ.get("PEERAGE_TEST_SCREENSHOTS", tmp_path))
    main, heading, requested = page.locator("main"), page.locator("h1"), []
    page.on("request", lambda request: requested.append(request.url))

    async def look(name):
        """It ends at the width of a phone."""
        for label in ("light", "phone"):
            width = LOOKS[label][1]
            await page.set_viewport_size({"width": width, "height": 760})
            await page.screenshot(path=folder / f"{name}-{label}.png", full_page=True)
            assert await page.evaluate("document.documentElement.scrollWidth") <= width, name

    await page.goto(stack.http_url)
    await look("first-steps")
    await click(page, "button", "Add the sample")
    await expect(main).to_contain_text("allergic to peanuts")

    await click(page, "link", "Import")
    file = {"name": "talk.csv", "mimeType": "text/csv", "buffer": TABLE}
    await page.get_by_label("File").set_input_files(file)
    await click(page, "button", "Preview the import")
    await expect(page.get_by_role("alert")).to_contain_text("01/02/2024")
    await page.get_by_label("Date order").select_option("dmy")
    await click(page, "button", "Read it again")
    await expect(main).to_contain_text("2024-02-01 09:30")
    await look("import-preview")
    await click(page, "button", "Import")
    await expect(main).to_contain_text("1 added")
    await page.go_back()
    await expect(heading).to_have_text("Import talk.csv?")

    belief = next(b for b in await api.beliefs("ada") if "peanuts" in b.content)
    await page.goto(f"{stack.http_url}/console/conclusion?workspace=sample&id={belief.id}")
    await page.get_by_label("What is true instead").fill("Ada is allergic to walnuts.")
    await click(page, "button", "Correct…")
    await click(page, "button", "Correct")
    await expect(heading).to_have_text("Ada is allergic to walnuts.")
    await page.go_back()
    await expect(main).to_contain_text("walnuts")

    await page.goto(f"{stack.http_url}/console/context?workspace=sample&session=sampel-1&q=dinner")
    await expect(page.get_by_label("Session")).to_have_value("sampel-1")
    await look("typo")

    forget = f"{stack.http_url}/console/forget?workspace=sample"
    await page.goto(f"{forget}&kind=peer&id=ada")
    assert (await page.get_by_role("button", name="Forget peer").bounding_box())["y"] < 760
    await page.goto(f"{forget}&kind=message&id={belief.sources[0].message_id}")
    await expect(page.get_by_label("Also erase 1 correction")).to_be_checked()
    await look("forget-message")
    await page.get_by_role("button", name="Forget message").dblclick()
    await expect(heading).to_have_text("Forgotten")
    await look("message-receipt")
    assert "walnuts" not in str(await api.believed("ada"))
    await click(page, "link", "All receipts")
    await expect(main.get_by_role("listitem")).to_contain_text(["A message by ada in sample-2"])
    await look("receipts")

    await page.goto(f"{stack.http_url}/docs")
    await expect(page.get_by_text("/v3/workspaces").first).to_be_visible()
    assert all(url.startswith(stack.http_url) for url in requested)
