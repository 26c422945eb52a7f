"""Generated filters give, in Postgres, what a plain evaluator gives."""

import random

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.harness.v3 import V3
from tests.services.gateway.rest.filter_reference import COMPARE, matches

NAMES = ["ada", "Ada", "Åsa", "bo_1", "50%", "it's", "$x"]
FRAGMENTS = ["a", "A", "å", "_", "%", "", "'", "\\"]
TIMES = ["2024-01-01", "2024-01-01T01:00:00+01:00", "2024-03-05T10:00:00Z", "2025-01-01T00:00:00"]
SCALARS = [1, 1.0, 2.5, -3, 10, 2**62 + 1, 2**62, "1", "9", "10.0", True, False, *NAMES[:4]]
VALUES = [*SCALARS, None, [], [1, "ada"], ["ada"], [[1]], {}, {"a": 1}, {"a": 1, "b": [2]}]
KEYS = ["n", "tag", "odd'key"]


def conditions_on(values, fragments=()):
    value = st.sampled_from(values)
    listed = st.lists(value | st.sampled_from([None, "*"]), max_size=3)
    operations = [
        st.tuples(st.sampled_from([*COMPARE, "ne"]), value),
        st.tuples(st.just("in"), listed),
        st.just(("ne", None)),
    ]
    if fragments:
        operations.append(
            st.tuples(st.sampled_from(["contains", "icontains"]), st.sampled_from(fragments))
        )
    operators = st.lists(st.one_of(operations), min_size=1, max_size=2).map(dict)
    return operators, value | listed | st.sampled_from([None, "*"])


def filters_on(**fields):
    on_key = conditions_on(SCALARS, [*FRAGMENTS, 1])[0] | st.sampled_from([*VALUES, "*"])
    entries = [st.tuples(st.just(name), st.one_of(kinds)) for name, kinds in fields.items()]
    metadata = st.tuples(
        st.just("metadata"), st.dictionaries(st.sampled_from(KEYS), on_key, min_size=1, max_size=2)
    )
    group = leaf = st.lists(st.one_of(entries) | metadata, min_size=1, max_size=2).map(dict)
    for _ in range(3):
        logical = st.sampled_from(["AND", "OR", "NOT"])
        group = leaf | st.dictionaries(logical, st.lists(group, max_size=2), min_size=1, max_size=2)
    return group


TEXT, TIME = conditions_on(NAMES, FRAGMENTS), conditions_on(TIMES)
COUNT = conditions_on([1, 2, 2.5, "3"])
FILTERS = {
    "/sessions/s/messages/list": filters_on(peer_id=TEXT, token_count=COUNT, created_at=TIME),
    "/conclusions/list": filters_on(content=TEXT, session_id=TEXT, observed_id=TEXT),
    "/peers/list": filters_on(id=TEXT, workspace_id=TEXT, created_at=TIME),
    "/sessions/list": filters_on(id=TEXT, created_at=TIME),
}


@pytest.fixture(scope="module")
async def filled(stack):
    pick = random.Random(7)

    def metadata():
        return {key: pick.choice(VALUES) for key in KEYS if pick.random() < 0.8}

    async with httpx.AsyncClient(base_url=stack.http_url, timeout=60, trust_env=False) as http:
        v3 = V3(http, stack.api().workspace)
        for name in NAMES:
            await v3.post("/peers", {"id": name, "metadata": metadata()}, status=201)
            await v3.post("/sessions", {"id": name, "metadata": metadata()}, status=201)
        messages = [
            {
                "peer_id": pick.choice(NAMES),
                "content": " ".join(["ok"] * pick.randint(1, 4)),
                "created_at": pick.choice(TIMES),
                "metadata": metadata(),
            }
            for _ in range(60)
        ]
        await v3.post("/sessions/s/messages", {"messages": messages}, status=201)
        conclusions = [
            {
                "content": content,
                "observer_id": "ada",
                "observed_id": observed,
                "session_id": pick.choice([None, None, *NAMES[:3]]),
            }
            for content in NAMES
            for observed in NAMES[:3]
        ]
        await v3.post("/conclusions", {"conclusions": conclusions}, status=201)
        yield v3


@pytest.mark.parametrize(
    "path",
    [pytest.param(path, marks=() if "messages" in path else pytest.mark.slow) for path in FILTERS],
)
def test_a_filter_selects_what_the_plain_evaluator_selects(filled, path):
    with httpx.Client(base_url=f"{filled.http.base_url}{filled.root}", trust_env=False) as http:

        def listed(filters):
            reply = http.post(path, params={"size": 100}, json={"filters": filters})
            assert reply.status_code == 200, reply.text
            return reply.json()["items"]

        everything, sizes = listed(None), set()

        @settings(max_examples=250 if "messages" in path else 60)
        @given(FILTERS[path])
        def check(filters):
            expected = [item["id"] for item in everything if matches(item, filters)]
            assert [item["id"] for item in listed(filters)] == expected
            sizes.add(len(expected))

        check()
    assert sizes - {0, len(everything)}, "no filter told the items apart"


def nested(depth):
    return {"AND": [nested(depth - 1)]} if depth else {"peer_id": "ada"}


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"content": "x"}, "Cannot filter on 'content'"),
        ({"peer_id": {"like": "a"}}, "Unknown operator 'like'"),
        ({"peer_id": 5}, "a string"),
        ({"peer_id": {"in": "ada"}}, "takes a list"),
        ({"peer_id": ["x"] * 1001}, "at most 1,000"),
        ({"token_count": {"gt": "many"}}, "a number"),
        ({"token_count": {"contains": 1}}, "cannot be used"),
        ({"created_at": {"gt": "yesterday"}}, "ISO 8601"),
        ({"metadata": "travel"}, "takes an object"),
        ({"metadata": {"n": {"gt": 1, "near": 2}}}, "Unknown operator 'near'"),
        ({"metadata": {"n": {"gt": [1]}}}, "metadata.n"),
        ({"OR": {"peer_id": "ada"}}, "list of objects"),
        ({"OR": [{"peer_id": "ada"}] * 200}, "over 200"),
        (nested(6), "5 levels"),
    ],
)
async def test_a_bad_filter_is_refused_with_its_cause(filled, filters, cause):
    refusal = await filled.post("/sessions/s/messages/list", {"filters": filters}, status=422)
    assert cause in refusal["detail"]


async def test_search_takes_the_same_filters_and_a_perspective(v3):
    await v3.say("s", "ada", "The bees swarmed.", metadata={"week": 9})
    await v3.say("s", "bo", "The bees came back.", metadata={"week": 10})

    async def found(filters):
        return [
            m["peer_id"] for m in await v3.post("/search", {"query": "bees", "filters": filters})
        ]

    assert await found({"metadata": {"week": {"lt": "10"}}}) == ["ada"]
    assert await found({"peer_perspective": "bo", "workspace_id": v3.workspace}) == ["bo"]


async def test_an_inference_is_found_by_its_premise(model_v3, model_api, model):
    await model_v3.say("s", "ada", "I take the bus now.", "I worry about the ice caps.")
    await model_api.settle()
    inference = {"from": [1, 2], "text": "ada cares about the climate", "level": "inductive"}
    model.on("deriver", "dream", lambda call: {"inferred": [inference]})
    await model_v3.post("/schedule_dream", {"observer": "ada"}, status=204)
    await model_api.settle()

    listed = await model_v3.post("/conclusions/list", {"filters": {"level": {"ne": "explicit"}}})
    (inferred,) = listed["items"]
    by_premise = {"source_ids": {"contains": inferred["source_ids"][0]}}
    assert await model_v3.listed("/conclusions/list", filters=by_premise) == [inferred["id"]]
    assert len(await model_v3.listed("/conclusions/list", filters={"NOT": [by_premise]})) == 2


async def test_a_merged_peers_old_id_still_selects(v3, api):
    await v3.say("s", "ada", "one")
    await v3.say("s", "ada_cli", "two")
    await v3.say("s", "bo", "three")
    await api.MergePeers(peer_id="ada", merged_peer_id="ada_cli")
    path = "/sessions/s/messages/list"

    assert await v3.listed(path, "content", {"peer_id": "ada_cli"}) == ["one", "two"]
    assert await v3.listed(path, "content", {"peer_id": {"ne": "ada_cli"}}) == ["three"]
