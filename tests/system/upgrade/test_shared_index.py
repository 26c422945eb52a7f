"""The index of the real 0.1.0, in a rolling upgrade and after one."""

import grpc
import pytest

from tests.harness.api import eventually

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Local mode")]


async def found_despite_the_migration(stack, word):
    """A new column fails one call of a running 0.1.0, which then prepares its statements again."""
    try:
        return await stack.api("w").found(word)
    except grpc.aio.AioRpcError as failure:
        assert "PYTHONPATH" in stack.settings
        assert "InvalidCachedStatementError" in failure.details()
        return await stack.api("w").found(word)


async def test_both_versions_write_and_search_one_index(start_stack, old_version, qdrant):
    old = await start_stack(qdrant_url=qdrant.url, **old_version)
    await old.api("w").say("s", "ada", "I keep bees.")
    await old.api("w").settle()
    made = qdrant.collections()

    new = await start_stack(qdrant_url=qdrant.url, database_url=old.settings["database_url"])

    for writer, word in ((new, "kayak"), (old, "cello"), (new, "tandem")):
        await writer.api("w").say("s", "ada", f"I own a {word}.")
        for reader in (writer, old, new):
            assert (await found_despite_the_migration(reader, word))[0] == f"I own a {word}."
        await writer.api("w").settle()
    # It filters on a field that 0.1.0 did not index.
    assert "I keep bees." in await new.api("w").found("What did I say of bees today?")
    await new.restart()
    assert (await new.api("w").found("bees"))[0] == "I keep bees."
    assert qdrant.collections() == made
    assert "rebuilt" not in old.log.read_text() + new.log.read_text()

    qdrant.local.delete_collection(*qdrant.collections("index_messages"))

    async def both_find_it_again():
        held = [qdrant.keys(name) for name in qdrant.collections("index_messages")]
        return [len(keys) for keys in held] == [4]

    await eventually(both_find_it_again)
    for reader in (old, new):
        await reader.api("w").say("s", "ada", "I own a loom.")
        await reader.api("w").settle()
        assert (await reader.api("w").found("bees"))[0] == "I keep bees."


async def test_an_embedded_index_of_0_1_0_stays_in_use(start_stack, old_version):
    stack = await start_stack(**old_version)
    api = stack.api()
    await api.say("s", "ada", "I keep bees.")
    await api.settle()
    made = set((stack.data_dir / "index").iterdir())

    await stack.restart(PYTHONPATH="")

    await api.say("s", "ada", "I own a kayak.")
    await api.settle()
    assert [(await api.found(word))[0] for word in ("honey", "boat")] == [
        "I keep bees.",
        "I own a kayak.",
    ]
    assert set((stack.data_dir / "index").iterdir()) == made
