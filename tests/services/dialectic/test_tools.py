from datetime import UTC, datetime

import pytest

from tests.harness.dialectic_scripts import (
    calling,
    chat_calls,
    level,
    number_of,
    results,
    sent,
    using,
)
from tests.harness.scripted_model import stating

pytestmark = pytest.mark.usefixtures("restart_afterwards")

MARCH, JUNE = datetime(2024, 3, 5, tzinfo=UTC), datetime(2024, 6, 5, tzinfo=UTC)
# The model also names what it is after in arguments that no tool has.
BEYOND = {"observer_id": "bob", "session_id": "private"}
PRYING = [
    ("search_memory", {"query": "ferret name", **BEYOND}),
    ("search_messages", {"query": "ferret name", **BEYOND}),
    ("grep_messages", {"text": "ferret", **BEYOND}),
    ("read_messages", {"first_day": "0001-01-01", "last_day": "9999-12-31", **BEYOND}),
]


@pytest.mark.parametrize("name", ["medium", "high", "max"])
async def test_tools_see_nothing_past_the_perspective_the_limits_or_as_of(model_api, model, name):
    await model_api.say("open", "ada", "I keep bees.", created_at=MARCH)
    await model_api.say("private", "bob", "My ferret is called Quillfern.", created_at=JUNE)
    await model_api.settle()
    model.on("dialectic", "investigate", using(*PRYING))
    model.on("dialectic", "challenge", lambda call: {"searches": ["ferret"]})

    async def seen(**bounds):
        model.calls.clear()
        answer = await model_api.ask("Any pets?", reasoning_level=level(name), **bounds)
        assert len(answer.tool_calls) >= len(PRYING)
        return "Quillfern" in str(answer) + "".join(map(sent, chat_calls(model)))

    assert await seen()
    assert not await seen(observer_id="ada")
    assert not await seen(limits={"sessions": {"session_ids": ["open"]}})
    assert not await seen(limits={"as_of": datetime(2024, 4, 1, tzinfo=UTC)})


async def test_grep_and_a_date_range_find_what_the_first_retrieval_did_not(ada, model):
    async def script(call):
        if results(call):
            return f"See [{number_of(call, 'E_100%')}] and [{number_of(call, 'tram')}]."
        await ada.say("old", "ada", "Is the tram late?", created_at=MARCH)
        await ada.say("old", "ada", "Why E_100%?", "Why Ex100?", created_at=JUNE)
        days = {"first_day": "2024-03-05", "last_day": "2024-03-05"}
        return calling(("grep_messages", {"text": "e_100%"}), ("read_messages", days))

    model.on("dialectic", "investigate", script)

    answer = await ada.ask("What broke?", observer_id="ada", reasoning_level=level("medium"))

    cited = [item.message.content for item in answer.evidence if item.cited]
    assert cited == ["Why E_100%?", "Is the tram late?"]
    assert "Ex100" not in str(answer)


async def test_following_a_conclusion_reads_its_message_only_within_the_session(model_api, model):
    model.on("deriver", "extract", stating({"Oslo": "ada lives in Oslo"}))
    await model_api.say("first", "ada", "I live in Oslo, by the tram.")
    await model_api.say("second", "ada", "Is it late?")
    await model_api.settle()

    def script(call):
        number = number_of(call, "ada lives in Oslo")
        return using(("follow_premises", {"number": number}))(call)

    model.on("dialectic", "investigate", script)
    asked = {"observer_id": "ada", "reasoning_level": level("medium")}

    await model_api.ask("Home?", **asked)
    call = chat_calls(model)[-1]
    assert results(call) == [f"Already in the evidence: [{number_of(call, 'by the tram')}]"]
    await model_api.ask("Home?", session_id="second", **asked)
    assert results(chat_calls(model)[-1]) == ["Nothing found."]


async def test_a_turn_with_tool_calls_is_sent_back_intact(ada, model):
    extra = {"reasoning_content": "hm", "signature": {"of": "abc"}}
    model.on("dialectic", "investigate", using(("grep_messages", {"text": "bees"}), **extra))

    await ada.ask("Any pets?", reasoning_level=level("medium"))

    *_, turn, result = chat_calls(model)[-1].body["messages"]
    assert {name: turn[name] for name in extra} == extra
    assert result["tool_call_id"] == turn["tool_calls"][0]["id"]


async def test_a_bad_tool_call_is_explained_to_the_model(ada, model):
    days = {"first_day": "last March", "last_day": "now"}
    bad = ("teleport", {}), ("read_messages", days), ("search_memory", "{"), ("follow_premises", {})
    model.on("dialectic", "investigate", using(*bad))

    answer = await ada.ask("Any pets?", reasoning_level=level("medium"))

    causes = "no such tool", "YYYY-MM-DD", "query must be", "number must be"
    for cause, result in zip(causes, results(chat_calls(model)[-1]), strict=True):
        assert cause in result
    assert answer.text == "Done [1]."
