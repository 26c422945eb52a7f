import httpx
import pytest

from tests.rest.v3 import V3


@pytest.fixture
async def v3(stack, api):
    """The workspace of `api`, over REST."""
    async with httpx.AsyncClient(base_url=stack.http_url, timeout=60, trust_env=False) as http:
        yield V3(http, api.workspace)


@pytest.fixture
async def model_v3(model_stack, model_api):
    url = model_stack.http_url
    async with httpx.AsyncClient(base_url=url, timeout=60, trust_env=False) as http:
        yield V3(http, model_api.workspace)
