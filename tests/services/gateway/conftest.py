"""One stack with authentication on, shared by the tests of keys, webhooks and MCP."""

import httpx
import pytest

from tests.harness.keys import SECRET, WEBHOOK_SECRET, signed
from tests.harness.webhook_receiver import Receiver


@pytest.fixture(scope="session")
async def locked(shared_stack):
    async with shared_stack(
        "locked",
        auth_secret=SECRET,
        webhook_secret=WEBHOOK_SECRET,
        webhook_allow_private=True,
    ) as stack:
        yield stack


@pytest.fixture
def admin(locked):
    """A new workspace, with an admin key."""
    return locked.api(key=signed(ad=True))


@pytest.fixture
def holder_of(locked, admin):
    """A client with a new key in admin's workspace: `await holder_of(peer_id="ada")`."""

    async def issue(**fields):
        return locked.api(admin.workspace, (await admin.CreateKey(**fields)).token)

    return issue


@pytest.fixture
async def http(locked):
    async with httpx.AsyncClient(base_url=locked.http_url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
async def receiver():
    started = await Receiver().start()
    yield started
    await started.stop()
