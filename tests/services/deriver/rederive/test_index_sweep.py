import pytest

from tests.harness.api import eventually
from tests.harness.deriver_scripts import tell
from tests.harness.edge_index import indexed_keys
from tests.harness.scripted_model import stating

pytestmark = pytest.mark.slow


async def test_what_rederiving_drops_leaves_the_index(start_stack, own_model):
    stack = await start_stack(llm_base_url=own_model.url, llm_model="scripted")
    api = stack.api()
    own_model.on("deriver", "extract", stating({"Oslo": "ada lives in Oslo"}))
    await tell(api, "ada", "I live in Oslo.")
    own_model.on("deriver", "extract", stating({}))

    assert (await api.Rederive()).dropped_count == 1
    await eventually(lambda: stack.sql("SELECT FROM dropped_conclusions WHERE swept"))
    await stack.stop()

    held = {key for (key,) in await stack.sql("SELECT id FROM conclusions")}
    shards = (stack.data_dir / "index").glob("*conclusions*")
    assert [indexed_keys(folder) for folder in shards] == [held, held]
