"""Work that another process parked, or died with."""

import pytest

from tests.harness.api import eventually
from tests.harness.cluster import Cluster
from tests.harness.stack import new_database

OWN = "kind = 'distill' AND workspace_id = (SELECT id FROM workspaces WHERE name = $1)"


async def awaiting_a_model(stack, api):
    """One message, in the quiet period before its model reads it."""
    await api.say("s", "ada", "I live in Oslo.")
    await eventually(lambda: stack.sql(f"SELECT FROM work WHERE {OWN}", api.workspace))


@pytest.mark.parametrize("waited_for", [True, False])
async def test_work_parked_by_a_replica_with_no_model_wakes(
    model_stack, model_api, model, waited_for
):
    await awaiting_a_model(model_stack, model_api)
    park = f"UPDATE work SET waiting = 'model', due_at = NULL WHERE {OWN}"
    await model_stack.sql(park, model_api.workspace)

    async def read():
        return model.calls_to("deriver", "extract")

    assert not (await model_api.GetQueueStatus()).counts.waiting_for_model
    await (model_api.settle() if waited_for else eventually(read))
    assert await read()


async def test_a_lease_that_runs_out_counts_as_a_failure_and_backs_off(model_stack, model_api):
    await awaiting_a_model(model_stack, model_api)
    crash = f"""UPDATE work SET (lease, signed_lease) = (SELECT id, id FROM gen_random_uuid() id),
                lease_until = now(), due_at = 'infinity', attempts = 1 WHERE {OWN}"""
    await model_stack.sql(crash, model_api.workspace)

    async def failures():
        return (await model_api.GetQueueStatus()).failures

    (failure,) = await eventually(failures)
    assert (failure.kind, failure.attempts) == ("distill", 2)
    assert "crashed" in failure.cause and failure.HasField("retry_at")
    await model_api.settle()
    assert [belief.model for belief in await model_api.beliefs("ada")] == ["scripted"]


@pytest.mark.slow
async def test_all_sessions_are_learned_when_one_replica_first_gets_a_model(
    postgres, nats, own_model, tmp_path
):
    cluster = Cluster(tmp_path, 2, database_url=await new_database(postgres), nats_url=nats.url)
    cluster.processes["deriver2"].settings |= {"llm_base_url": own_model.url, "llm_model": "m"}
    try:
        api = (await cluster.start()).api()
        for number in range(100):
            await api.say(f"s{number}", f"p{number}", "I live in Oslo.")
        await api.settle()

        assert len(own_model.calls_to("deriver", "extract")) == 100
        await cluster.processes["deriver2"].stop()
        await api.say("late", "ada", "I keep bees.")
        await api.settle()
        assert (await api.GetQueueStatus()).counts.waiting_for_model == 1
    finally:
        await cluster.stop()
