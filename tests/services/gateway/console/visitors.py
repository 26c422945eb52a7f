"""Ways to use the console: over plain HTTP, and in a browser."""

import html
import re

import httpx

LOOKS = {"light": ("light", 1280), "dark": ("dark", 1280), "phone": ("light", 375)}


def visitor(stack):
    return httpx.AsyncClient(base_url=stack.http_url, follow_redirects=True, timeout=60)


def hidden_fields(page, action):
    """Those of the form that posts to this address."""
    form = page.partition(f'method="post" action="{action}"')[2].partition("</form>")[0]
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form)
    assert found, page
    return {name: html.unescape(value) for name, value in found}


async def click(page, role, name):
    await page.get_by_role(role, name=name, exact=True).first.click()
