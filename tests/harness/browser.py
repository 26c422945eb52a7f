"""Real Chromium. A test module or conftest imports the fixture by name."""

import shutil

import pytest
from playwright.async_api import async_playwright

from tests.harness.programs import run

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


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
