"""Only a large input pays for a thread."""

import threading

import pytest

from peerage_runtime.offload import SHORT_TEXT, SMALL_INPUT, offload, offload_each, offload_reading


async def each(size, work):
    return (await offload_each(size, (work() for _ in range(1))))[0]


@pytest.mark.parametrize(
    ("run", "most"), [(offload, SMALL_INPUT), (each, SMALL_INPUT), (offload_reading, SHORT_TEXT)]
)
async def test_a_small_input_is_worked_on_where_it_is(run, most):
    assert await run(most, threading.get_ident) == threading.get_ident()
    assert await run(most + 1, threading.get_ident) != threading.get_ident()
