"""A weak model does not leave memory worse than no model does."""

from tests.harness.deriver_scripts import converse, tell
from tests.harness.scripted_model import NUMBERED, restating, stating

FACTS = [
    "I am a nurse.",
    "I live in Leeds.",
    "I am allergic to peanuts.",
    "My name is Ada.",
    "I am vegetarian.",
    "I have two children.",
    "I am 34 years old.",
    "I am diabetic.",
]


async def test_a_model_whose_notes_keep_failing_is_named_and_its_work_is_undone(model_api, model):
    def muddled(call):
        numbers = [int(number) for number, _, _ in NUMBERED.findall(call.user)]
        notes = [{"from": [n], "text": f"u1 owns {n}00 yachts"} for n in numbers[1:]]
        return {"notes": [{"from": [1], "text": "u1 is tired"}, *notes]}

    first = ["My mum keeps bees.", "I play the tuba."]
    model.on("deriver", "extract", stating({"bees": "u1 keeps bees"}))
    await converse(model_api, *(("u1", fact) for fact in first), session="first")
    assert await model_api.believed("u1") == ["u1 keeps bees"]

    model.on("deriver", "extract", muddled)
    for at in range(0, len(FACTS), 2):
        await converse(model_api, *(("u1", fact) for fact in FACTS[at : at + 2]))

    assert set(await model_api.believed("u1")) == {*first, *FACTS}
    assert (await model_api.GetQueueStatus()).doubted_models == ["scripted"]


async def test_a_model_that_misses_plain_facts_removes_and_replaces_nothing(model_api, model):
    model.on("deriver", "extract", stating({}))
    await converse(model_api, *(("u1", fact) for fact in FACTS))
    careless = {"text": "u1 plays chess", "replaces": ["peanuts"]}
    model.on("deriver", "extract", stating({"chess": careless}))
    await tell(model_api, "u1", "I play chess.")

    assert await model_api.believed("u1") == [*FACTS, "u1 plays chess"]


async def test_one_slip_does_not_cost_a_good_model_its_trust(model_api, model):
    notes = {fact: f"u1 says {fact}" for fact in FACTS[:6]} | {FACTS[6]: "u1 is 43"}
    model.on("deriver", "extract", stating(notes))
    await converse(model_api, *(("u1", fact) for fact in FACTS))

    assert (await model_api.GetQueueStatus()).doubted_models == []
    assert FACTS[7] not in await model_api.believed("u1")


async def test_refusals_that_come_together_in_a_few_windows_do_not_either(model_api, model):
    def now_and_then_muddled(call):
        wrong = [{"from": [1], "text": f"u1 has {n}00 hives"} for n in range(3)]
        return {"notes": wrong} if call.number_of("odd") else restating(call)

    model.on("deriver", "extract", now_and_then_muddled)
    for n in range(9):
        await tell(model_api, "u1", f"I keep {('even', 'odd')[n % 2]} bees.", session=f"s{n}")

    status = await model_api.GetQueueStatus()
    assert (status.ungrounded_count, status.doubted_models) == (12, [])
