import shutil

import pytest
from playwright.async_api import async_playwright, expect

from tests.harness.programs import run
from tests.services.gateway.console.visitors import visitor

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
async def browser():
    if not shutil.which("chromium"):
        await run("apt-get", "update")
        await run("apt-get", "install", "-y", "--no-install-recommends", "chromium")
    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=FLAGS
        )
        yield chromium
        await chromium.close()


@pytest.fixture
async def page(browser):
    page, complaints = await browser.new_page(viewport={"width": 1280, "height": 760}), []
    page.on("console", lambda said: complaints.append(said.text))
    yield page
    await page.close()
    assert not [text for text in complaints if "Content Security Policy" in text]


@pytest.fixture
async def console(model_stack, model_api):
    async with visitor(model_stack) as web:

        async def call(method, page, **fields):
            where = "params" if method == "GET" else "data"
            given = {where: {"workspace": model_api.workspace, **fields}}
            return await web.request(method, f"/console/{page}", **given)

        yield call
