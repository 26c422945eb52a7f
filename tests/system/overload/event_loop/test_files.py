"""A file is read apart from the server, and stored whole or not at all."""

import asyncio
from functools import partial

import httpx
import pytest

from tests.harness.api import eventually, refused
from tests.harness.cpu import file_readers, little_work_on_the_loop
from tests.harness.uploads import pdf, upload
from tests.harness.v3 import V3

# A few KB that take minutes to read.
SLOW_PDF = pdf(*["Text."] * 30, strokes=500_000)


async def has_readers(stack, count):
    return len(file_readers(stack)) == count


@pytest.mark.slow
async def test_slow_pdfs_delay_no_other_workspace_and_end_with_their_callers(stack, v3):
    other = V3(v3.http, stack.api().workspace)

    with little_work_on_the_loop(stack):
        slow = [asyncio.create_task(upload(v3, SLOW_PDF, "application/pdf")) for _ in range(6)]
        await eventually(partial(has_readers, stack, 1))
    assert (await upload(other, pdf("One."), "application/pdf")).status_code == 201
    assert not any(task.done() for task in slow)

    for task in slow:
        task.cancel()
    # Its own upload waits behind all six, so it is read only once they are gone.
    assert (await upload(v3, pdf("Two."), "application/pdf")).status_code == 201
    assert file_readers(stack) == []
    assert await v3.listed("/sessions/s/messages/list", "content") == ["Two."]


@pytest.mark.slow
async def test_a_file_that_takes_too_long_is_refused(start_stack):
    stack = await start_stack(file_timeout_seconds=0.5)

    async with httpx.AsyncClient(base_url=stack.http_url, timeout=60, trust_env=False) as http:
        response = await upload(V3(http, "w"), SLOW_PDF, "application/pdf")

    assert response.status_code == 422 and "takes over 0.5 s" in response.text


@pytest.mark.slow
async def test_an_upload_that_fails_at_its_last_piece_stores_nothing(stack, v3):
    text = ("word " * 2600 + "\n\n") * 102 + "word " * 2600 + "unstorable"
    rule = "CHECK (content NOT LIKE '%unstorable') NOT VALID"
    await stack.sql(f"ALTER TABLE messages ADD CONSTRAINT fails_midway {rule}")
    try:
        response = await upload(v3, text.encode())
    finally:
        await stack.sql("ALTER TABLE messages DROP CONSTRAINT fails_midway")

    assert response.status_code == 500
    assert await v3.listed("/sessions/s/messages/list") == []


async def test_only_a_document_may_have_more_pieces_than_a_batch(api):
    with refused("LIMIT_EXCEEDED", "at most 100"):
        await api.say("s", "ada", *["Hi."] * 101)
    with refused("LIMIT_EXCEEDED", "at most 1,000"):
        await api.say("s", "ada", *["Hi."] * 1001, from_document=True)
