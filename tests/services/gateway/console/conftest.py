import pytest
from playwright.async_api import expect

from tests.harness.browser import browser  # noqa: F401
from tests.services.gateway.console.visitors import visitor

expect.set_options(timeout=30_000)


@pytest.fixture
async def page(browser):  # noqa: F811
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
