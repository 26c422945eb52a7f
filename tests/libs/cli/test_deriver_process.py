"""`peerage up` runs the deriver in a second process, which lives and ends with the first."""

import asyncio
import os
import signal
import sys

import psutil
import pytest

from tests.harness.api import eventually
from tests.harness.stack import free_port

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2,
    reason="It needs Linux and 2 cores.",
)


def children_of(stack):
    return psutil.Process(stack.process.pid).children()


async def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_requests_are_served_while_the_deriver_stands_still(start_stack):
    stack = await start_stack()
    api, (deriver,) = stack.api(), children_of(stack)

    deriver.suspend()
    try:
        await api.say("s", "ada", "My puppy is called Rex.")
        assert await api.found("puppy") == ["My puppy is called Rex."]
        assert not await stack.sql("SELECT FROM conclusions")
    finally:
        deriver.resume()

    await api.settle()
    assert await api.believed("ada") == ["My puppy is called Rex."]


@pytest.mark.slow
async def test_a_signal_to_both_processes_stops_them_in_order(start_stack):
    stack = await start_stack()
    api, (deriver,) = stack.api(), children_of(stack)

    deriver.send_signal(signal.SIGINT)
    await api.say("s", "ada", "I play chess.")
    await api.settle()

    assert await stack.stop(signal.SIGINT) == 0
    assert await has_ended(deriver)
    assert "Traceback" not in stack.log.read_text()


@pytest.mark.slow
async def test_the_deriver_does_not_outlive_a_killed_server(start_stack):
    stack = await start_stack()
    (deriver,) = children_of(stack)

    await stack.stop(signal.SIGKILL)

    assert await eventually(lambda: has_ended(deriver))


@pytest.mark.slow
async def test_the_server_stops_with_one_line_when_the_deriver_dies(start_stack):
    stack = await start_stack()
    (deriver,) = children_of(stack)

    deriver.kill()

    assert await asyncio.wait_for(stack.process.wait(), 60) == 1
    assert stack.log.read_text().splitlines()[-1].startswith("peerage: The deriver's process")


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["one_process", "metrics_port"])
async def test_it_stays_one_process_when_asked_or_when_it_exports_metrics(start_stack, setting):
    stack = await start_stack(**{setting: free_port() if setting == "metrics_port" else "true"})
    api = stack.api()

    await api.say("s", "ada", "I play chess.")
    await api.settle()

    assert await api.believed("ada") == ["I play chess."]
    assert not children_of(stack)


@pytest.mark.slow
@pytest.mark.parametrize("most", [3, 4])
async def test_both_processes_together_keep_to_the_size_of_the_pool(start_stack, most):
    stack = await start_stack(database_pool_size=most)
    api = stack.api()

    await asyncio.gather(*(api.say(f"s{n}", f"p{n}", "I play chess.") for n in range(12)))
    await api.settle()

    own = "datname = current_database() AND application_name LIKE 'peerage-service%'"
    assert 0 < len(await stack.sql(f"SELECT FROM pg_stat_activity WHERE {own}")) <= most
