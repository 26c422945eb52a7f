"""What has been replaced is marked in the evidence, and what is to be forgotten is not there."""

import pytest

from tests.harness.deriver_scripts import on, tell
from tests.harness.dialectic_scripts import chat_calls, level, results, sent, using
from tests.harness.scripted_model import stating

HOME = {"attribute": "home city", "importance": "profile"}
NOTES = {
    "Porto": {"text": "ada lives in Porto", "entities": ["Porto"], **HOME},
    "Berlin": {"text": "ada lives in Berlin", "replaces": ["Porto"], **HOME},
    "forget": {"text": "ada asked to forget her home", "kind": "forget", "replaces": ["Berlin"]},
}


@pytest.fixture
async def moved(model_api, model):
    model.on("deriver", "extract", stating(NOTES))
    await tell(model_api, "ada", "I live in Porto. It is hilly.", on(1), "winter")
    await tell(model_api, "ada", "I moved to Berlin.", on(6), "summer")
    return model_api


async def test_a_message_and_a_listed_conclusion_are_marked_with_the_day_of_change(moved, model):
    answer = await moved.ask("Which home cities has ada had?", observer_id="ada")

    prompt = chat_calls(model)[0].user
    assert "(2025-01-01, replaced on 2025-06-01) ada lives in Porto" in prompt
    assert '"ada lives in Porto" was replaced on 2025-06-01) ada said: "I live in Porto.' in prompt
    assert '(2025-06-01) ada said: "I moved to Berlin."' in prompt
    assert [old.content for e in answer.evidence for old in e.replaced] == ["ada lives in Porto"]


async def test_a_change_outside_the_limits_leaves_no_mark(moved, model):
    for limits in ({"as_of": on(3)}, {"sessions": {"session_ids": ["winter"]}}):
        await moved.ask("Which home city is ada's?", observer_id="ada", limits=limits)

        prompt = chat_calls(model)[-1].user
        assert "Porto" in prompt
        assert "replaced" not in prompt


async def test_what_was_to_be_forgotten_is_in_no_list_message_or_entity(moved, model):
    await tell(moved, "ada", "Please forget where I live.", on(7), "summer")
    model.on("dialectic", "investigate", using(("list_memory", {"attribute": "home city"})))

    answer = await moved.ask("Which city?", observer_id="ada", reasoning_level=level("medium"))
    entities = await moved.ListEntities(observer_id="ada", include_history=True)

    call = chat_calls(model)[-1]
    assert results(call)[0].startswith("Nothing found")
    assert "hilly" in sent(call)
    assert not any(city in f"{sent(call)}{answer}{entities}" for city in ("Porto", "Berlin"))
