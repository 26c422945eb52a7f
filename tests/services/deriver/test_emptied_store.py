"""Once everything has been deleted, Postgres plans for tables that it believes to be empty."""

import pytest

from tests.harness.deriver_scripts import converse, on, tell
from tests.harness.scripted_model import stating

PAINTINGS = [("u1", f"I own painting {n}.") for n in range(10, 40)]


@pytest.mark.slow
async def test_learning_goes_on_after_the_only_workspace_is_deleted(start_stack, own_model):
    stack = await start_stack(llm_base_url=own_model.url, llm_model="scripted")
    for table in ("messages", "conclusions", "derivations", "supports", "beliefs"):
        await stack.sql(f"ALTER TABLE {table} SET (autovacuum_enabled = false)")
    first, second = stack.api(), stack.api()
    await converse(first, *PAINTINGS, at=on(1))
    await first.receipt(await first.DeleteWorkspace())
    await stack.sql("ANALYZE")
    assert await stack.sql("SELECT FROM pg_class WHERE relname = 'beliefs' AND reltuples = 0")

    await converse(second, *PAINTINGS, at=on(1))
    ending = {"text": "u1 has sold painting 10", "kind": "ending", "replaces": ["painting 10"]}
    own_model.on("deriver", "extract", stating({"sold": ending}))
    await tell(second, "u1", "I sold painting 10.", on(2))

    assert len(await second.believed("u1")) == len(PAINTINGS) - 1
