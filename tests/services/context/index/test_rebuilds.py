"""A new index is built beside the old one, which serves until then."""

import asyncio
import shutil

import pytest

from peerage_context.index.edge.store import EdgeStore
from peerage_context.index.store import Where
from tests.harness.api import eventually

# More than a read would index by itself.
NOTES = [f"note{n} here" for n in range(150)]


class Gate:
    """Holds up one model's work on the notes, as if there were millions."""

    def __init__(self, server, model):
        self.open = asyncio.Event()
        self._model = model
        server.intercept_embedding = self._hold

    async def _hold(self, body):
        if body["model"] == self._model and any("here" in text for text in body["input"]):
            await self.open.wait()


async def by_meaning(api, query):
    found = await api.SearchMessages(query=query, skip_steps=["keyword"], limit=1)
    assert not found.lag.ListFields()
    return found.hits[0].message.content


def generations(stack):
    return {path.name for path in (stack.data_dir / "index").glob("embed_messages_*")}


async def only_one_is_left(stack):
    async def check():
        return len(generations(stack)) == 1

    await eventually(check)


@pytest.fixture
async def filled(start_stack, own_model):
    own_model.dimensions = 512
    stack = await start_stack(
        embedding_base_url=own_model.url,
        embedding_model="first",
        embedding_query_prefix="? ",
        embedding_timeout_seconds=300,
    )
    api = stack.api()
    await api.say("s", "ada", *NOTES[:100])
    await api.say("s", "ada", *NOTES[100:])
    await api.settle()
    return stack, api


@pytest.mark.slow
async def test_the_old_embedder_serves_until_the_new_one_is_ready(filled, own_model):
    stack, api = filled
    secret = (await api.say("secret", "ada", "quillfern grows")).messages[0]
    await api.settle()
    ((workspace, key),) = await stack.sql(
        "SELECT workspace_id, id FROM messages WHERE content = $1", secret.content
    )
    gate = Gate(own_model, "second")
    await stack.restart(
        embedding_model="second",
        embedding_query_prefix="",
        previous_embedding_base_url=own_model.url,
    )

    assert await by_meaning(api, "note8") == "note8 here"
    assert ("first", ["? note8"]) in [(c["model"], c["input"]) for c in own_model.embedding_calls]
    await api.say("s", "ada", "fresh words")
    assert await by_meaning(api, "fresh") == "fresh words"

    async def count_in_each():
        await stack.stop()
        store = EdgeStore(stack.data_dir / "index")
        counts = [
            await store.count(name, Where(workspace, keys=[key])) for name in generations(stack)
        ]
        await store.close()
        await stack.start()
        return counts

    rebuilt = "SELECT FROM work WHERE kind = 'embed_messages' AND cursor = 1"
    await eventually(lambda: stack.sql(rebuilt))
    await api.receipt(await api.Forget(message_id=secret.id))
    assert await count_in_each() == [0, 0]

    assert await by_meaning(api, "note8") == "note8 here"
    gate.open.set()
    await api.settle()
    own_model.embedding_calls.clear()
    assert await by_meaning(api, "note9") == "note9 here"
    assert {call["model"] for call in own_model.embedding_calls} == {"second"}


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["rolled back", "database restored", "new layout"])
async def test_an_index_that_must_be_rebuilt_serves_meanwhile(filled, own_model, tmp_path, cause):
    stack, api = filled
    index, (old,) = stack.data_dir / "index", generations(stack)
    if cause == "rolled back":
        await stack.stop()
        copying = await asyncio.create_subprocess_exec("cp", "-R", index, tmp_path / "backup")
        await copying.wait()
        await stack.start()
    for text in ("late words", "later still"):
        await api.say("s", "ada", text)
        await api.settle()
    await stack.stop()
    if cause == "rolled back":
        shutil.rmtree(index)
        (tmp_path / "backup").rename(index)
    elif cause == "database restored":
        await stack.sql("UPDATE index_slots SET watermark = 0")
    else:
        await stack.sql("UPDATE index_collections SET layout = layout - 1")
    gate = Gate(own_model, "first")
    await stack.start()

    assert await by_meaning(api, "note8") == "note8 here"
    assert len(generations(stack)) == 2
    gate.open.set()
    await api.settle()
    assert await by_meaning(api, "late") == "late words"
    await only_one_is_left(stack)
    assert old not in generations(stack)
    assert await by_meaning(api, "note8") == "note8 here"


@pytest.mark.slow
async def test_the_built_in_embedder_goes_on_serving_with_no_setting(start_stack, own_model):
    stack = await start_stack()
    api = stack.api()
    await api.say("s", "ada", "My puppy sleeps here.", "The invoice is overdue.")
    await api.settle()
    gate = Gate(own_model, "second")

    await stack.restart(embedding_base_url=own_model.url, embedding_model="second")

    assert await by_meaning(api, "dog") == "My puppy sleeps here."
    gate.open.set()
