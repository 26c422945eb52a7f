"""Shared fixtures. Starting a stack takes seconds, so most tests share one and own a workspace."""

import gc
import itertools
import os
from contextlib import asynccontextmanager

import asyncpg
import httpx
import pytest
from hypothesis import settings

from peerage_cli.local_postgres import local_postgres
from peerage_runtime.settings import Settings
from peerage_store.migrator import migrate
from tests.harness import forks
from tests.harness.nats import Nats
from tests.harness.programs import dead_address
from tests.harness.scripted_model import ScriptedModel
from tests.harness.stack import Stack, drop_database, new_database
from tests.harness.v3 import V3

# No test reads the settings that the developer made with `peerage init`.
os.environ["PEERAGE_CONFIG"] = os.devnull
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Planning is most of Postgres's work on small tables. A test's own stack plans as usual.
PLAN_ONCE = """DO $$ BEGIN
EXECUTE format('ALTER DATABASE %I SET plan_cache_mode = force_generic_plan', current_database());
END $$"""
POSTGRES_SETTINGS = {
    "fsync": "off",
    "full_page_writes": "off",
    # A vacuum or new statistics make every connection plan its statements again, and on tables
    # as small as most tests' the planning costs more than the running.
    "autovacuum_analyze_threshold": 2000,
    "autovacuum_vacuum_threshold": 2000,
}


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What the imports allocate stays for good, so the collector need never walk it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Files that start servers go first and those that need none last, so workers end together."""
    needs = {}
    for item in items:
        needs.setdefault(item.path, set()).update(item.fixturenames)
    items.sort(
        key=lambda item: [name not in needs[item.path] for name in ("start_stack", "postgres")]
    )


@pytest.fixture(scope="session", autouse=True)
def fork_server():
    with forks.fork_server():
        yield


@pytest.fixture(scope="session")
async def postgres(tmp_path_factory):
    """The URL of a real server. Give each stack a database of its own with `new_database`."""
    forks.warm_up()
    folder = tmp_path_factory.mktemp("postgres")
    async with local_postgres(folder, Settings().cache_dir, print) as url:
        admin = await asyncpg.connect(url)
        for name, value in POSTGRES_SETTINGS.items():
            await admin.execute(f"ALTER SYSTEM SET {name} = {value}")
        await admin.execute("SELECT pg_reload_conf()")
        await admin.close()
        yield url


@pytest.fixture(scope="session")
async def migrated(postgres):
    """A template for `new_database` that has every migration. Nothing may connect to it."""
    url = await new_database(postgres)
    await migrate(url, print)
    return url


@pytest.fixture
async def start_stack(postgres, migrated, tmp_path):
    """Starts a stack for this test alone: `await start_stack(quiet_seconds=1)`."""
    stacks, databases, numbers = [], [], itertools.count()

    async def start(**settings):
        if "database_url" not in settings:
            # Other code, such as an earlier release, makes its own schema.
            template = None if settings.get("PYTHONPATH") else migrated
            databases.append(await new_database(postgres, template))
            settings["database_url"] = databases[-1]
        stacks.append(Stack(tmp_path / f"stack-{next(numbers)}", **settings))
        return await stacks[-1].start()

    yield start
    for stack in stacks:
        await stack.stop()
    for url in databases:
        await drop_database(postgres, url)


@pytest.fixture(scope="session")
def shared_stack(postgres, migrated, tmp_path_factory):
    """For a fixture that many tests share: `async with shared_stack("name", **settings)`."""

    @asynccontextmanager
    async def running(name, **settings):
        url = await new_database(postgres, migrated)
        stack = Stack(tmp_path_factory.mktemp(name), database_url=url, **settings)
        await stack.sql(PLAN_ONCE)
        yield await stack.start()
        await stack.stop()

    return running


@pytest.fixture(scope="session")
async def stack(shared_stack):
    """Shared, with the local embedder and no chat model."""
    async with shared_stack("stack") as shared:
        yield shared


@pytest.fixture
def api(stack):
    return stack.api()


@pytest.fixture(scope="session")
async def shared_model():
    model = await ScriptedModel().start()
    yield model
    await model.stop()


@pytest.fixture(scope="session")
async def model_stack(shared_stack, shared_model):
    """Shared, with the local embedder and the scripted chat model."""
    settings = {"llm_base_url": shared_model.url, "llm_model": "scripted"}
    async with shared_stack("model-stack", **settings) as shared:
        yield shared


@pytest.fixture(scope="module")
async def restart_afterwards(model_stack):
    """For a module that shows the server a model that thinks or is small. It remembers that."""
    yield
    await model_stack.restart()


@pytest.fixture
def model(shared_model):
    """The model behind `model_api`, with no scripts and no calls yet."""
    shared_model.reset()
    return shared_model


@pytest.fixture
async def model_api(model_stack, model):
    api = model_stack.api()
    await api.EnsureWorkspace()
    yield api
    # Work left over would call the next test's scripts.
    await api.DeleteWorkspace()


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


@pytest.fixture
async def own_model():
    """A scripted model for a stack from `start_stack`."""
    model = await ScriptedModel().start()
    yield model
    await model.stop()


@pytest.fixture
async def nats(tmp_path):
    server = await Nats(tmp_path / "nats").start()
    yield server
    await server.stop()


@pytest.fixture
async def qdrant():
    from tests.harness.qdrant import Qdrant  # qdrant_client takes seconds to import.

    server = await Qdrant().start()
    yield server
    await server.stop()


@pytest.fixture
def nobody():
    """An address that refuses connections."""
    with dead_address() as address:
        yield address
