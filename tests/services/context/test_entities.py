"""The people and things that a peer has spoken of."""

import json

import pytest

from peerage import AsyncClient
from tests.harness.api import refused
from tests.harness.stack import run_cli


async def note(api, content, *entities, **fields):
    new = {"observed_id": "ada", "content": content, "entities": entities, **fields}
    return (await api.CreateConclusions(conclusions=[new])).conclusions[0]


async def names(api, **fields):
    listed = await api.ListEntities(**{"observer_id": "ada"} | fields)
    return {entity.name: sorted(entity.aliases) for entity in listed.entities}


async def known(api, name, **fields):
    found = await api.GetEntity(**{"observer_id": "ada", "name": name} | fields)
    return [conclusion.content for conclusion in found.conclusions]


@pytest.fixture
async def ada(api):
    for session in ("work", "home"):
        await api.EnsureSession(session_id=session, members={"ada": {}, "bot": {}})
    return api


async def test_an_entity_has_all_that_is_known_of_it_in_order_under_any_of_its_names(ada, at):
    await note(ada, "Anke Vogel likes tea.", "Anke Vogel", valid_from=at("2024-03-01"))
    await note(ada, "Anke is ada's manager.", "Anke Vogel", valid_from=at("2024-01-01"))
    await note(ada, "ANKE moved to Köln.", "ANKE", "Köln", valid_from=at("2024-02-01"))
    await note(ada, "lunch with anke went well", valid_from=at("2024-04-01"))
    await note(ada, "The blanket is in Koln.", "Koln", "Köln")

    assert await names(ada) == {"Anke Vogel": ["ANKE"], "Köln": ["Koln"]}
    for name in ("anke", "Anke  Vogel"):
        assert [text.split()[-1] for text in await known(ada, name)] == [
            *("manager.", "Köln.", "tea.", "well")
        ]
    latest = await ada.GetEntity(observer_id="ada", name="anke", limit=1)
    assert (latest.total, latest.entity.conclusion_count) == (4, 3)
    assert latest.conclusions[0].content.startswith("lunch")


async def test_names_that_only_share_a_word_stay_apart(ada):
    await note(ada, "ada lives in Berlin.", "Berlin", attribute="home city")
    await note(ada, "ada ran the Berlin Marathon.", "Berlin Marathon")
    for name in ("Rui", "Rui Costa", "Rui Lopes", "Bo", "Bo Ek"):
        await note(ada, f"{name} is a friend.", name, attribute="friend")
    await note(ada, "ada writes C.", "C")
    await note(ada, "ada also writes C++.", "C++")

    listed = await names(ada)

    assert (len(listed), listed["Bo Ek"]) == (8, ["Bo"])
    assert await known(ada, "c++") == ["ada also writes C++."]
    assert (await ada.GetEntity(observer_id="ada", name="berlin")).similar_names == [
        "Berlin Marathon"
    ]
    assert list(await names(ada, name_contains="MARA")) == ["Berlin Marathon"]


async def test_a_rule_that_is_limited_to_a_project_is_known_of_that_project(ada):
    await note(ada, "Use uv.", project="kelpcast")
    await note(ada, "Kelp-Cast ships in May.", "Kelp-Cast")

    assert await known(ada, "KelpCast") == ["Use uv.", "Kelp-Cast ships in May."]


async def test_perspective_and_limits_bind_entities_and_their_aliases(ada, at):
    anke = {"attribute": "manager", "session_id": "work", "valid_from": at("2024-01-01")}
    await note(ada, "Anke is the boss.", "Anke", **anke)
    await note(ada, "Anke is the boss.", "Anke", observer_id="bot", **anke)
    await note(ada, "Anke Vogel is ill.", "Anke Vogel", attribute="manager", session_id="home")
    await ada.EnsureScope(scope_id="empty")

    assert await names(ada) == {"Anke Vogel": ["Anke"]}
    for bounds in (
        {"observer_id": "bot", "observed_id": "ada"},
        {"limits": {"sessions": {"session_ids": ["work"]}}},
        {"limits": {"as_of": at("2024-02-01")}},
    ):
        assert await names(ada, **bounds) == {"Anke": []}
        assert await known(ada, "Anke", include_history=True, **bounds) == ["Anke is the boss."]
    assert await names(ada, limits={"scope_ids": ["empty"]}) == {}


async def test_an_entity_goes_with_what_is_retracted_or_erased_and_is_history_once_over(ada, at):
    wrong = await note(ada, "ada drives a Volvo.", "Volvo")
    await note(ada, "ada has a ferret, Quillfern.", "Quillfern", session_id="home")
    past = {"valid_from": at("2024-01-01"), "expires_at": at("2024-02-01")}
    await note(ada, "ada is in Graz.", "Graz", **past)

    await ada.RetractConclusion(conclusion_id=wrong.id)
    await ada.Forget(session_id="home")

    assert await names(ada) == {}
    assert await names(ada, include_history=True) == {"Graz": []}
    assert await known(ada, "Graz") == await known(ada, "Volvo", include_history=True) == []
    assert await known(ada, "Graz", include_history=True) == ["ada is in Graz."]


async def test_a_name_is_text_and_bad_input_is_named(ada):
    await note(ada, "ada keeps bees.")

    for name in (".*", "(", "\\", "b[e]+s", "***:x", "é("):
        assert await known(ada, name) == []
    with refused("INVALID_ARGUMENT", "name is empty"):
        await known(ada, " ")
    with refused("INVALID_ARGUMENT", "observer_id"):
        await ada.ListEntities()
    with refused("LIMIT_EXCEEDED", "entities"):
        await note(ada, "Many.", *map(str, range(21)))
    with refused("LIMIT_EXCEEDED", "attribute"):
        await note(ada, "Long.", attribute="a" * 201)


async def test_the_sdk_stores_labels_and_it_and_the_command_show_entities(ada, stack):
    async with AsyncClient(stack.grpc_address, workspace=ada.workspace) as client:
        peer = client.peer("ada")
        stored = await peer.remember(
            "Miso is ada's cat.", entities=["Miso"], attribute="Pet", importance="vital"
        )
        assert [e.attributes for e in await peer.entities()] == [["pet"]]
        assert [c.id for c in (await peer.entity("miso")).conclusions] == [stored.id]
        assert await peer.card() == ["Miso is ada's cat."]
    assert await ada.believed("ada", filter_json=json.dumps({"attribute": "pet"}))

    where = "--url", stack.grpc_address, "--workspace", ada.workspace
    assert "Miso" in (await run_cli("entities", "ada", *where))[1]
    assert "ada's cat" in (await run_cli("entities", "ada", "miso", *where))[1]
