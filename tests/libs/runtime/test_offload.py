"""Only a large input pays for a thread, and background work takes turns."""

import asyncio
import gc
import threading
import time

import pytest

from peerage_runtime import offload as module
from peerage_runtime.background_turns import LONGEST_BACKGROUND_SLICE_SECONDS
from peerage_runtime.offload import (
    SHORT_TEXT,
    SMALL_INPUT,
    background_workspace,
    in_own_thread,
    offload,
    offload_each,
    offload_slow,
    on_loop,
    out_of_turn,
)


async def each(size, work):
    return (await offload_each(size, (work() for _ in range(1))))[0]


@pytest.mark.parametrize(
    ("run", "most"), [(offload, SMALL_INPUT), (each, SMALL_INPUT), (offload_slow, SHORT_TEXT)]
)
async def test_a_small_input_is_worked_on_where_it_is(run, most):
    assert await run(most, threading.get_ident) == threading.get_ident()
    assert await run(most + 1, threading.get_ident) != threading.get_ident()


async def test_many_background_tasks_take_one_slice_in_each_round_of_the_loop():
    order = []

    def slices(name):
        for _ in range(5):
            time.sleep(2 * LONGEST_BACKGROUND_SLICE_SECONDS)  # So each result ends its slice.
            yield order.append(name)

    async def in_the_background(name):
        background_workspace.set(1)
        await offload_each(0, slices(name))

    await asyncio.gather(*map(in_the_background, "abc"), offload_each(0, slices("request")))

    during_the_request = " ".join(order).rpartition("request")[0].split("request")
    assert max(len(between.split()) for between in during_the_request) == 1
    assert [name for name in order if name != "request"] == list("abc") * 5


async def for_workspace(workspace, run, *arguments):
    background_workspace.set(workspace)
    return await run(*arguments)


async def test_a_run_of_background_searches_lets_requests_in_between():
    order = []

    async def searches():
        for _ in range(5):
            await on_loop(lambda: order.append("search"))

    async def request():
        for _ in range(5):
            await on_loop(lambda: order.append("request"))
            await asyncio.sleep(0)

    await asyncio.gather(*(for_workspace(n, searches) for n in (1, 2, 3)), request())

    during_the_request = "".join(order).rpartition("request")[0]
    assert "search" in during_the_request and "searchsearch" not in during_the_request


async def test_a_workspaces_backlog_of_threads_delays_another_by_one_turn(monkeypatch):
    monkeypatch.setattr(module, "LONGEST_THREAD_TURN_SECONDS", 60)
    order = []

    def work(name):
        order.append(name)
        time.sleep(0.005)
        order.append(name)

    await asyncio.gather(
        *(for_workspace(1, in_own_thread, work, name) for name in "abcd"),
        for_workspace(2, in_own_thread, work, "X"),
    )

    assert "".join(order) == "aaXXbbccdd"


async def test_a_stuck_thread_does_not_keep_its_turn(monkeypatch):
    monkeypatch.setattr(module, "LONGEST_THREAD_TURN_SECONDS", 0.01)
    freed = threading.Event()

    was_freed, _ = await asyncio.gather(
        for_workspace(1, in_own_thread, freed.wait, 30),
        for_workspace(1, in_own_thread, freed.set),
    )

    assert was_freed


async def test_work_that_holds_a_lock_does_not_wait_for_a_turn(monkeypatch):
    monkeypatch.setattr(module, "LONGEST_THREAD_TURN_SECONDS", 60)
    freed = threading.Event()

    async def holding_a_lock():
        with out_of_turn():
            await in_own_thread(freed.set)

    was_freed, _ = await asyncio.gather(
        for_workspace(1, in_own_thread, freed.wait, 30), for_workspace(1, holding_a_lock)
    )

    assert was_freed


async def test_the_error_of_cancelled_work_is_not_logged(caplog):
    begun, cancelled = threading.Event(), threading.Event()

    def work():
        begun.set()
        cancelled.wait(30)
        raise ValueError("a user's words")

    task = asyncio.create_task(for_workspace(1, in_own_thread, work))
    await asyncio.to_thread(begun.wait)
    task.cancel()
    await asyncio.wait([task])
    cancelled.set()
    await asyncio.sleep(0.05)
    del task
    gc.collect()

    assert "a user's words" not in caplog.text
