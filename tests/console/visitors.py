"""Ways to use the console: over plain HTTP, and in a browser."""

import httpx

LOOKS = {"light": ("light", 1280), "dark": ("dark", 1280), "phone": ("light", 375)}


def visitor(stack):
    return httpx.AsyncClient(base_url=stack.http_url, follow_redirects=True, timeout=60)


async def click(page, role, name):
    await page.get_by_role(role, name=name, exact=True).first.click()
