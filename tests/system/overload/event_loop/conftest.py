import httpx
import pytest

from tests.harness.stack import Stack, new_database
from tests.harness.v3 import V3


@pytest.fixture(scope="package")
async def stack(postgres, tmp_path_factory, shared_model):
    """Of their own, so that the CPU that these tests count is not other tests' leftover work."""
    own = Stack(
        tmp_path_factory.mktemp("event-loop"),
        fresh=True,  # An import on first use counts as work on the loop.
        database_url=await new_database(postgres),
        llm_base_url=shared_model.url,
        llm_model="scripted",
    )
    yield await own.start()
    await own.stop()


@pytest.fixture
async def api(stack, model):
    api = stack.api()
    await api.EnsureWorkspace()
    yield api
    await api.receipt(await api.DeleteWorkspace())


@pytest.fixture
async def v3(stack, api):
    async with httpx.AsyncClient(base_url=stack.http_url, timeout=120, trust_env=False) as http:
        yield V3(http, api.workspace)
