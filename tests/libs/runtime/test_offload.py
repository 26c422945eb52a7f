"""Only a large input pays for a thread."""

import asyncio
import threading
import time

import pytest

from peerage_runtime.offload import (
    LONGEST_BACKGROUND_SLICE_SECONDS,
    SHORT_TEXT,
    SMALL_INPUT,
    in_background,
    offload,
    offload_each,
    offload_slow,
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
        in_background.set(True)
        await offload_each(0, slices(name))

    await asyncio.gather(*map(in_the_background, "abc"), offload_each(0, slices("request")))

    during_the_request = " ".join(order).rpartition("request")[0].split("request")
    assert max(len(between.split()) for between in during_the_request) == 1
    assert [name for name in order if name != "request"] == list("abc") * 5
