"""Memory from 0.1.0 costs nothing until an operator has it read again, and then keeps its edits."""

import asyncpg
import pytest

from tests.compatibility.checksums import FIXTURES
from tests.compatibility.life import WORKSPACE
from tests.harness.deriver_scripts import dream, dreaming
from tests.harness.scripted_model import NUMBERED, stating
from tests.harness.stack import new_database, run_cli

KAYAK = {"kayak": "ada bought a kayak in Tromsø"}
HOME = {"text": "ada lives in Bergen", "importance": "profile", "attribute": "home city"}
LABELS = {"cues": ["check the weather"], "entities": ["Bergen"]}
NOTES = KAYAK | {
    "Bergen": HOME | LABELS,
    "bus": "ada goes by bus",
    "ice caps": "ada has a daughter",
}
FRUITARIAN = "I am a fruitarian."


async def opened(postgres, start_stack, model):
    url = await new_database(postgres)
    code, _, errors = await run_cli("restore", FIXTURES / "0.1.0/database.dump", database_url=url)
    assert code == 0, errors
    database = await asyncpg.connect(url)
    due = await database.fetch(
        "SELECT kind FROM work WHERE due_at IS NOT NULL OR waiting IS NOT NULL"
    )
    await database.close()
    model.on("deriver", "extract", stating(KAYAK))
    stack = await start_stack(database_url=url, llm_base_url=model.url, llm_model="scripted")
    api = stack.api(WORKSPACE)
    await api.settle()
    return api, {kind for (kind,) in due} & {"distill", "reconcile", "dream", "summarize"}


@pytest.mark.slow
async def test_old_memory_is_read_again_only_on_request(postgres, start_stack, own_model):
    api, due = await opened(postgres, start_stack, own_model)

    # Version 0.1.0 left one message unread, one assertion not compared, and dreams to come.
    (reading,) = own_model.calls_to("deriver", "extract")
    assert [text for *_, text in NUMBERED.findall(reading.user)] == [
        "I bought a kayak in Tromsø.",
        "我喜欢喝茶。",
    ]
    assert due == {"distill", "reconcile", "dream"}
    tasks = "reconcile", "dream", "card"
    assert (
        len(own_model.calls) - 1 == sum(len(own_model.calls_to("deriver", t)) for t in tasks) <= 4
    )
    old = {belief.content: belief for belief in await api.beliefs("ada")}
    assert {FRUITARIAN, "ada moved to Bergen", "ada may care about the climate"} <= set(old)
    await api.PinConclusion(conclusion_id=old["ada takes the bus"].id)
    await api.RetractConclusion(conclusion_id=old["ada's daughter asks about the ice caps"].id)
    own_model.on("deriver", "extract", stating(NOTES))

    await api.Rederive()
    await api.settle()

    new = {belief.content: belief for belief in await api.beliefs("ada")}
    for kept in ("ada takes the bus", "Ada rows.", "Ada climbs.", "Ada skates."):
        assert new[kept].id == old[kept].id
    assert new["ada takes the bus"].pinned and new["Ada rows."].pinned
    retracted = {"Ada sings.", "Ada skis.", "ada has a daughter"}
    assert not (retracted | {"ada moved to Bergen", FRUITARIAN, "I live in Oslo."}) & set(new)
    home = new[HOME["text"]]
    assert (home.attribute, home.cues, home.entities) == ("home city", *LABELS.values())
    assert "Captain" in [line.text for line in (await api.GetCard(observer_id="ada")).card.lines]


@pytest.mark.slow
async def test_a_pin_outlasts_the_old_excerpt_that_it_rests_on(postgres, start_stack, own_model):
    api, _ = await opened(postgres, start_stack, own_model)
    inference = "ada lives simply"
    own_model.on(
        "deriver",
        "dream",
        dreaming({inference: ["fruitarian", "takes the bus"]}, level="deductive"),
    )
    await dream(api, "ada", rebuild=True)
    (inferred,) = [belief for belief in await api.beliefs("ada") if belief.content == inference]
    await api.PinConclusion(conclusion_id=inferred.id)

    await api.Rederive()
    await api.settle()

    assert (await api.GetConclusion(conclusion_id=inferred.id)).conclusion.pinned
