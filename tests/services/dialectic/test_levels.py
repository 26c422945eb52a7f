import asyncio
import json

import pytest
from aiohttp import web

from peerage.v1 import dialectic_pb2 as pb
from peerage_models.tokens import count_tokens
from tests.harness.api import refused
from tests.harness.dialectic_scripts import (
    Hang,
    calling,
    chat_calls,
    level,
    never_satisfied,
    number_of,
    sent,
    steps,
)
from tests.harness.scripted_model import refusal

pytestmark = pytest.mark.usefixtures("restart_afterwards")

WHERE = "Where does ada live?"
NOTES = [f"Field note {n}: " + "the hive by the fence was calm and heavy. " * 9 for n in range(18)]


async def test_each_level_makes_its_own_number_of_calls(ada, model):
    expected = {
        "minimal": ["answer"],
        "low": ["answer"],
        "medium": ["investigate"] * 3 + ["answer"],
        "high": ["investigate"] * 6 + ["answer"],
        "max": ["split", *["investigate"] * 6, "answer", "challenge", "reconcile"],
    }
    model.on("dialectic", "investigate", never_satisfied)
    for name, calls in expected.items():
        model.calls.clear()
        answer = await ada.ask(WHERE, observer_id="ada", reasoning_level=level(name))

        assert steps(model) == calls
        assert (answer.text, answer.model_calls) == ("A scripted reply [1].", len(calls))
        assert not answer.shortfall


async def test_a_false_citation_reaches_neither_stream_nor_answer_at_any_level(ada, model):
    def reply(call):
        return f"In Oslo [{number_of(call, 'Oslo')}, 77], since birth [4321]."

    model.otherwise = reply
    for name in ("minimal", "low", "medium", "high", "max"):
        stream = ada.Chat(query=WHERE, observer_id="ada", reasoning_level=level(name))
        *deltas, last = [step async for step in stream]

        (cited,) = [item for item in last.answer.evidence if item.cited]
        assert cited.conclusion.content == "I live in Oslo."
        assert last.answer.text == f"In Oslo [{cited.number}], since birth."
        assert "".join(step.delta for step in deltas) == last.answer.text
        assert last.answer.dropped_citations == 2


async def test_a_minimal_prompt_stays_within_1200_tokens(model_api, model):
    guidance = {"dialectic": {"custom_instructions": "Be kind and exact. " * 200}}
    await model_api.UpdateWorkspace(configuration=guidance)
    await model_api.say("s", "ada", *NOTES)
    long_question = "Some background on hives. " * 350 + "Which hive was heavy?"

    await model_api.ask(long_question, observer_id="ada", reasoning_level=level("minimal"))

    (call,) = chat_calls(model)
    assert count_tokens(sent(call)) <= 1200
    assert "Field note" in call.user
    assert "Which hive was heavy?" in call.user


async def test_max_corrects_its_draft_with_the_evidence_it_finds_against_it(ada, model):
    model.on("dialectic", "split", lambda call: {"searches": ["home town"]})
    model.on("dialectic", "investigate", lambda call: "In Oslo [1].")

    async def challenge(call):
        await ada.say("s", "ada", "Update: Bergen is home now.")
        return {"searches": ["Bergen"]}

    model.on("dialectic", "challenge", challenge)
    model.on("dialectic", "reconcile", lambda call: f"In Bergen [{number_of(call, 'Bergen')}].")

    answer = await ada.ask(WHERE, observer_id="ada", reasoning_level=level("max"))

    assert answer.text.startswith("In Bergen [")
    assert "Draft: In Oslo [1]." in chat_calls(model)[-1].user
    queries = [json.loads(call.arguments_json)["query"] for call in answer.tool_calls]
    assert queries == ["home town", "Bergen"]


async def test_a_workspace_caps_the_level_and_a_session_cannot_raise_the_cap(ada, model):
    await ada.UpdateWorkspace(configuration={"dialectic": {"max_level": "minimal"}})
    await ada.EnsureSession(session_id="s", configuration={"dialectic": {"max_level": "max"}})

    answer = await ada.ask(WHERE, session_id="s", reasoning_level=level("max"))

    assert answer.reasoning_level == pb.REASONING_LEVEL_MINIMAL
    assert steps(model) == ["answer"]


async def test_a_small_window_gets_less_evidence_and_is_remembered(model_api, model):
    def small(call):
        too_long = count_tokens(sent(call)) > 700
        return refusal(400, "maximum context length exceeded") if too_long else "Calm [1]."

    model.on("dialectic", "investigate", small)
    await model_api.say("s", "ada", *NOTES)

    answer = await model_api.ask("Was the hive calm?", reasoning_level=level("high"))
    sizes = [len(sent(call)) for call in chat_calls(model)]
    model.calls.clear()
    await model_api.ask("Was the hive heavy?", reasoning_level=level("high"))

    assert answer.text == "Calm [1]."
    assert len(sizes) > 1 and sizes == sorted(set(sizes), reverse=True)
    assert len(chat_calls(model)) == 1


@pytest.mark.parametrize(
    "weakness",
    [
        lambda call: "",
        lambda call: '<tool_call>{"name": "search_memory", "arguments": {}}</tool_call>',
        lambda call: calling(("search_memory", {"query": "again"})),
        lambda call: calling(("teleport", "{oops"), ("follow_premises", {"number": "x"})),
    ],
    ids=["silent", "writes_a_call_out", "repeats_itself", "garbles_calls"],
)
async def test_a_model_that_cannot_use_tools_still_answers_from_memory(ada, model, weakness):
    model.on("dialectic", "investigate", weakness)
    model.on("dialectic", "answer", lambda call: f"Oslo [{number_of(call, 'Oslo')}]")

    answer = await ada.ask(WHERE, observer_id="ada", reasoning_level=level("medium"))

    assert answer.text == "Oslo [1]"


async def test_at_the_deadline_every_level_answers_with_its_evidence(ada, model):
    model.otherwise = Hang()
    names = ("minimal", "low", "medium", "high", "max")

    answers = await asyncio.gather(
        *(ada.ask(WHERE, reasoning_level=level(name), timeout_seconds=1) for name in names)
    )

    for answer in answers:
        assert (answer.shortfall, answer.truncated) == (pb.SHORTFALL_DEADLINE, True)
        assert "I live in Oslo." in answer.text


async def test_the_draft_arrives_before_the_callers_deadline(ada, model):
    model.on("dialectic", "investigate", lambda call: "In Oslo [1] [99].")
    model.on("dialectic", "reconcile", Hang())

    answer = await ada.ask(WHERE, reasoning_level=level("max"), deadline=4)

    assert (answer.text, answer.shortfall) == ("In Oslo [1].", pb.SHORTFALL_DEADLINE)


async def test_a_slow_model_stops_searching_in_time_to_answer(ada, model):
    async def slow(call):
        await asyncio.sleep(3)
        return never_satisfied(call)

    model.on("dialectic", "investigate", slow)

    answer = await ada.ask(WHERE, reasoning_level=level("high"), deadline=8)

    assert steps(model) == ["investigate", "answer"]
    assert (answer.text, answer.truncated) == ("A scripted reply [1].", False)


async def test_a_disconnect_cancels_the_call_to_the_model(ada, model):
    model.on("dialectic", "answer", hang := Hang())
    asking = asyncio.create_task(ada.ask(WHERE))
    await hang.reached.wait()

    asking.cancel()

    assert await asyncio.wait_for(hang.cancelled.wait(), 20)


async def test_a_failing_model_gives_the_evidence_with_the_cause_and_is_not_cached(ada, model):
    model.on("dialectic", "answer", lambda call: web.Response(status=401))
    failed = await ada.ask(WHERE)
    model.on("dialectic", "answer", lambda call: "Oslo [1]")

    assert failed.text.startswith("From memory (the model failed):")
    assert (failed.shortfall, failed.model) == (pb.SHORTFALL_MODEL_FAILED, "")
    assert "API key" in failed.shortfall_cause
    assert (await ada.ask(WHERE)).text == "Oslo [1]"


async def test_past_the_token_budget_the_evidence_is_the_answer(ada, model):
    await ada.ask("What does ada keep?")
    await ada.UpdateWorkspace(configuration={"daily_token_budget": 1})

    answer = await ada.ask(WHERE)

    assert answer.shortfall == pb.SHORTFALL_BUDGET
    assert "budget" in answer.text and "Oslo" in answer.text
    assert len(chat_calls(model)) == 1


async def test_bad_questions_are_refused_by_name(ada):
    for fields, reason, saying in [
        ({"query": " \n"}, "INVALID_ARGUMENT", "query is empty"),
        ({"query": "x" * 10_001}, "LIMIT_EXCEEDED", "query"),
        ({"query": "x", "reasoning_level": 9}, "INVALID_ARGUMENT", "reasoning_level"),
        ({"query": "x", "timeout_seconds": -1}, "INVALID_ARGUMENT", "timeout_seconds"),
        ({"query": "x", "observer_id": "nobody"}, "PEER_NOT_FOUND", "nobody"),
    ]:
        with refused(reason, saying):
            await ada.ask(**fields)
