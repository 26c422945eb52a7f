"""A model's step down shows, whichever process met it, for as long as it holds."""

import httpx
import pytest

from tests.harness.api import eventually
from tests.harness.cluster import Cluster
from tests.harness.scripted_model import refusal
from tests.harness.stack import new_database, run_cli

pytestmark = pytest.mark.slow


async def kinds(api):
    return [step_down.kind for step_down in (await api.GetQueueStatus()).step_downs]


async def test_it_shows_in_status_and_in_the_console(start_stack, own_model):
    own_model.intercept = lambda call: (
        refusal(400, "response_format is not supported") if "response_format" in call.body else None
    )
    stack = await start_stack(llm_base_url=own_model.url, llm_model="scripted")
    api = stack.api()
    await api.say("s", "ada", "I keep bees.")
    await api.settle()

    (step_down,) = (await api.GetQueueStatus()).step_downs
    assert (step_down.model, step_down.kind) == ("scripted", "no_schema")
    _, printed, _ = await run_cli("status", url=stack.grpc_address, workspace=api.workspace)
    assert step_down.description in " ".join(printed.split())
    async with httpx.AsyncClient(base_url=stack.http_url, trust_env=False) as http:
        for page in ("workspace", "queue"):
            shown = await http.get(f"/console/{page}", params={"workspace": api.workspace})
            assert step_down.description in shown.text


async def test_one_that_another_service_met_shows_until_that_process_is_replaced(
    postgres, nats, own_model, tmp_path
):
    own_model.intercept = lambda call: (
        refusal(400, "tools are not supported") if "tools" in call.body else None
    )
    stores = {"database_url": await new_database(postgres), "nats_url": nats.url}
    model = {"llm_base_url": own_model.url, "llm_model": "scripted"}
    cluster = Cluster(tmp_path, lease_seconds=3, **stores, **model)

    async def shown(*expected):
        async def so():
            return await kinds(api) == list(expected)

        await eventually(so)

    try:
        api = (await cluster.start()).api()
        await api.say("s", "ada", "I keep bees.")
        await api.settle()
        assert await kinds(api) == []
        await api.ask("What does Ada keep?", reasoning_level="REASONING_LEVEL_MEDIUM")
        await shown("no_tools")

        await cluster.processes["dialectic"].stop()
        await cluster.processes["dialectic"].start()
        await shown()
    finally:
        await cluster.stop()
