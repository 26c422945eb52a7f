"""One stack whose proxy leads to a scripted provider. It has authentication, and no chat model."""

import openai
import pytest

from tests.harness.keys import SECRET, signed
from tests.harness.scripted_model import ScriptedModel
from tests.services.gateway.proxy.chats import NAMING_HEADERS, PROVIDER_KEY, Chat


@pytest.fixture(scope="session")
async def shared_provider():
    model = await ScriptedModel().start()
    yield model
    await model.stop()


@pytest.fixture(scope="session")
async def proxy(shared_stack, shared_provider):
    async with shared_stack(
        "proxy",
        auth_secret=SECRET,
        proxy_base_url=shared_provider.url,
        proxy_api_key=PROVIDER_KEY,
        proxy_memory_seconds=60,
    ) as stack:
        yield stack


@pytest.fixture
def provider(shared_provider):
    shared_provider.reset()
    shared_provider.otherwise = lambda call: f"Reply {len(shared_provider.calls)}."
    return shared_provider


@pytest.fixture
def admin(proxy):
    """A new workspace, with an admin key."""
    return proxy.api(key=signed(ad=True))


@pytest.fixture
async def client(proxy, provider, admin):
    """OpenAI's own client, with a key for admin's workspace."""
    key = signed(w=admin.workspace)
    async with openai.AsyncOpenAI(base_url=f"{proxy.http_url}/v1", api_key=key, max_retries=0) as c:
        yield c


@pytest.fixture(params=NAMING_HEADERS)
def chat(client, request):
    """Ada's conversation, in each of the ways that one can be known."""
    return Chat(client, "ada", {request.param: "monday"} if request.param else {})
