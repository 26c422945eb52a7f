"""What a user changes holds through later model work, and every read keeps to its limits."""

from peerage.v1.dreams_pb2 import DREAM_TYPE_CARD_REFRESH
from tests.harness.api import refused
from tests.harness.deriver_scripts import dream, dreaming, on, tell
from tests.harness.scripted_model import stating

CLAUSE = "Thanks, I dislike jazz, can you suggest something?"


async def test_a_retracted_clause_is_not_taught_again_by_its_sentence(model_api, model):
    # A sentence whose note is refused stays as the excerpt that it was.
    model.on("deriver", "extract", stating({"jazz": "u1 owns 12 trumpets"}))
    await tell(model_api, "u1", CLAUSE)
    (clause,) = await model_api.beliefs("u1")
    assert clause.sources[0].start > 0
    await model_api.RetractConclusion(conclusion_id=clause.id)

    model.on("deriver", "extract", stating({"jazz": "u1 dislikes jazz"}))
    await model_api.Rederive()
    await model_api.settle()

    assert await model_api.believed("u1") == []


async def test_a_distilled_sentence_covers_its_clause_and_is_retracted_with_it(model_api, model):
    model.on("deriver", "extract", stating({"jazz": "u1 dislikes jazz"}))
    await tell(model_api, "u1", CLAUSE)

    (distilled,) = await model_api.beliefs("u1")
    await model_api.RetractConclusion(conclusion_id=distilled.id)

    assert await model_api.believed("u1") == []


async def test_a_retracted_inference_is_not_dreamed_again_in_any_wording(model_api, model):
    await tell(model_api, "u1", "I take the bus.")
    await tell(model_api, "u1", "I sold my car.")
    model.on("deriver", "dream", dreaming({"u1 is short of money": ["bus", "car"]}))
    await dream(model_api, "u1")
    *said, inferred = await model_api.beliefs("u1")
    assert inferred.content == "u1 is short of money"
    await model_api.RetractConclusion(conclusion_id=inferred.id)

    await tell(model_api, "u1", "I keep bees.")
    again = {
        "u1 is short of money": ["bus", "bees"],
        "u1 has little cash": ["bus", "car"],
        "u1 cares for nature": ["car", "bees"],
    }
    model.on("deriver", "dream", dreaming(again))
    await dream(model_api, "u1", rebuild=True)

    assert (await model_api.believed("u1"))[len(said) :] == ["I keep bees.", "u1 cares for nature"]


async def test_a_merge_keeps_card_fields_and_has_a_dream_read_both_peers(model_api, model):
    await model_api.UpdateWorkspace(configuration={"peer_card": {"slots": [{"name": "diet"}]}})

    def fill(call):
        found = call.number_of("fruitarian")
        slot = {"name": "diet", "from": found, "value": "fruitarian"}
        return {"slots": [slot] if found else []}

    model.on("deriver", "card", fill)
    model.on("deriver", "dream", dreaming({"ada grows her own food": ["fruitarian", "orchard"]}))
    await tell(model_api, "chat_1001", "I am a fruitarian.", session="one")
    await tell(model_api, "ada", "I own an orchard.", session="two")
    await dream(model_api, "chat_1001", type=DREAM_TYPE_CARD_REFRESH)
    await dream(model_api, "ada")

    await model_api.MergePeers(peer_id="ada", merged_peer_id="chat_1001")

    (field,) = (await model_api.GetCard(observer_id="ada")).card.fields
    assert field.value.string_value == "fruitarian"
    await dream(model_api, "ada")
    assert "ada grows her own food" in await model_api.believed("ada")


async def test_getting_and_listing_conclusions_keep_to_their_limits(api):
    await tell(api, "ada", "I keep bees.", on(1), session="one")
    await tell(api, "ada", "I play the tuba.", on(6), session="two")
    bees, tuba = await api.beliefs("ada")

    for limits in ({"sessions": {"session_ids": ["one"]}}, {"as_of": on(3)}):
        assert await api.believed("ada", limits=limits) == [bees.content]
        assert (await api.GetConclusion(conclusion_id=bees.id, limits=limits)).conclusion.sources
        with refused("CONCLUSION_NOT_FOUND"):
            await api.GetConclusion(conclusion_id=tuba.id, limits=limits)
    assert await api.believed("ada", limits={"sessions": {}}) == []


async def test_a_secret_on_a_card_is_masked_unless_masking_is_off(stack, api):
    await api.EnsurePeer(peer_id="ada")
    lines = ["Deploys with DEMO_TOKEN=not-a-real-card-123"]

    card = (await api.SetCard(observer_id="ada", lines=lines)).card

    assert card.lines[0].text == "Deploys with DEMO_TOKEN=[secret]"
    assert await stack.tables_holding("not-a-real-card") == []
    await api.UpdateWorkspace(configuration={"mask_secrets": False})
    assert (await api.SetCard(observer_id="ada", lines=lines)).card.lines[0].text == lines[0]
