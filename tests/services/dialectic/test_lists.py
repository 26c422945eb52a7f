"""Questions that need every conclusion on a subject, and not only the nearest few."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.harness.dialectic_scripts import chat_calls, level, results, using

START = datetime(2024, 1, 1, 12, tzinfo=UTC)
STEPS = [f"ada finished step {n}." for n in range(30)]


async def note(api, contents, start=START, **fields):
    new = [
        {"observed_id": "ada", "content": text, "valid_from": start + timedelta(n), **fields}
        for n, text in enumerate(contents)
    ]
    await api.CreateConclusions(conclusions=new[::-1])


@pytest.fixture
async def project(ada):
    await note(ada, ["ada started kelpcast.", *STEPS], entities=["kelpcast"])
    chores = [f"ada put the project of room {n} in order." for n in range(40)]
    await note(ada, chores, START + timedelta(100))
    return ada


def steps_in(text):
    return [int(number) for number in re.findall(r"finished step (\d+)", text)]


@pytest.mark.parametrize(
    "query",
    ["Sum up the Kelpcast project.", "What happened in January 2024?"],
)
async def test_one_retrieval_lists_an_entity_or_a_period_whole_and_in_order(project, model, query):
    await project.ask(query, observer_id="ada")

    (call,) = chat_calls(model)
    assert steps_in(call.user) == list(range(30))
    assert "Only" not in call.user


async def test_one_retrieval_lists_an_attribute(ada, model):
    pets = [f"ada has an animal, number {n}." for n in range(20)]
    await note(ada, ["ada has a pet cat.", *pets], attribute="pet")
    await note(ada, [f"ada walked past pet shop {n}." for n in range(4)], START + timedelta(99))

    await ada.ask("How many pets does ada have?", observer_id="ada", reasoning_level=level("low"))

    assert all(pet in chat_calls(model)[0].user for pet in pets)


async def test_the_model_is_told_when_a_list_did_not_fit(project, model):
    await note(
        project,
        [f"ada drew plan {n}." for n in range(30)],
        START - timedelta(50),
        project="kelpcast",
    )

    await project.ask("Sum up kelpcast.", observer_id="ada", reasoning_level=level("minimal"))

    (call,) = chat_calls(model)
    assert re.search(r"Only \d+ of the 61 conclusions", call.user)
    assert 29 in steps_in(call.user)


async def test_the_tool_lists_by_entity_attribute_and_days(project, model):
    lists = [
        {"entity": "Kelp-Cast", "first_day": "2024-01-30"},
        {"entity": "kelpcast"},
        {"attribute": "pet"},
        {},
    ]
    model.on("dialectic", "investigate", using(*(("list_memory", asked) for asked in lists)))

    answer = await project.ask("Any news?", observer_id="ada", reasoning_level=level("medium"))

    late, whole, none, bad = results(chat_calls(model)[-1])
    assert "All 2, oldest first" in late
    numbers = re.findall(r"\d+", whole.rpartition("All 31, oldest first")[2])
    listed = [answer.evidence[int(number) - 1].conclusion.content for number in numbers]
    assert listed == ["ada started kelpcast.", *STEPS]
    assert none.startswith("Nothing found")
    assert "at least one of" in bad


async def test_a_list_holds_nothing_past_the_perspective_the_limits_or_as_of(ada, model):
    await ada.EnsureSession(session_id="private", members={"ada": {}, "bob": {}})
    await note(ada, ["ada has a ferret, Quillfern."], attribute="pet", session_id="private")
    await ada.say("s", "bob", "Hello.", created_at=START - timedelta(9))
    model.on("dialectic", "investigate", using(("list_memory", {"attribute": "pet"})))

    async def seen(**bounds):
        answer = await ada.ask("Which pets?", reasoning_level=level("medium"), **bounds)
        assert answer.tool_calls
        return "Quillfern" in str(answer)

    assert await seen()
    assert not await seen(observer_id="bob", observed_id="ada")
    assert not await seen(limits={"sessions": {"session_ids": ["s"]}})
    assert not await seen(limits={"as_of": START - timedelta(1)})
