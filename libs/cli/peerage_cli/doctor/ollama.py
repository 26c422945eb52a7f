"""Asks an Ollama for the window that it gave a model, which its OpenAI API does not tell."""

from contextlib import suppress

import httpx

from peerage_models.endpoint import Endpoint

SECONDS = 10


async def loaded_window(endpoint: Endpoint) -> int:
    """It is 0 unless the endpoint is an Ollama that has the model in memory."""
    if endpoint.quirks.name != "ollama":
        return 0
    root = endpoint.base_url.rstrip("/").removesuffix("/v1")
    headers = {"Authorization": f"Bearer {endpoint.api_key.strip() or 'unset'}"}
    names = endpoint.model, f"{endpoint.model}:latest"
    async with httpx.AsyncClient(timeout=SECONDS, **endpoint.http_options()) as client:
        # An older Ollama, or a proxy before it, does not say.
        with suppress(httpx.HTTPError, LookupError, TypeError, ValueError):
            for loaded in (await client.get(f"{root}/api/ps", headers=headers)).json()["models"]:
                if loaded["name"] in names:
                    return int(loaded["context_length"])
    return 0
