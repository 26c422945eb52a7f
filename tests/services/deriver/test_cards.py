"""A peer's card, and its typed slots."""

from google.protobuf.json_format import MessageToDict

from peerage.v1.dreams_pb2 import DREAM_TYPE_CARD_REFRESH
from tests.harness.deriver_scripts import dream, tell


async def test_a_secret_on_a_card_is_masked_unless_masking_is_off(stack, api):
    await api.EnsurePeer(peer_id="ada")
    lines = ["Deploys with DEMO_TOKEN=not-a-real-card-123"]

    card = (await api.SetCard(observer_id="ada", lines=lines)).card

    assert card.lines[0].text == "Deploys with DEMO_TOKEN=[secret]"
    assert await stack.tables_holding("not-a-real-card") == []
    await api.UpdateWorkspace(configuration={"mask_secrets": False})
    assert (await api.SetCard(observer_id="ada", lines=lines)).card.lines[0].text == lines[0]


async def test_slots_are_typed_supported_and_forgotten_with_their_source(
    model_stack, model_api, model
):
    types = {"diet": "string", "children": "number", "pets": "list", "born": "date", "town": ""}
    slots = [{"name": name, "type": kind} for name, kind in types.items()]
    await model_api.UpdateWorkspace(configuration={"peer_card": {"slots": slots}})
    diet = await tell(model_api, "u1", "I am a fruitarian.", session="diet")
    await tell(model_api, "u1", "I have two children. I have a cat. I have a newt.")
    offers = [
        ("diet", "fruitarian", "fruitarian"),
        ("children", "children", "2"),
        ("children", "newt", "7"),
        ("pets", "cat", "cat"),
        ("pets", "newt", "newt"),
        ("born", "cat", "some time ago"),
        ("town", "cat", "fruitarian"),
    ]

    def fill(call):
        entries = [{"name": n, "from": call.number_of(w), "value": v} for n, w, v in offers]
        return {"slots": entries}

    async def fields(**limits):
        card = (await model_api.GetCard(observer_id="u1", limits=limits)).card
        assert all(field.conclusion_ids for field in card.fields)
        return {field.name: MessageToDict(field.value) for field in card.fields}

    model.on("deriver", "card", fill)
    await dream(model_api, "u1", type=DREAM_TYPE_CARD_REFRESH)
    assert await fields() == {"diet": "fruitarian", "children": 2, "pets": ["cat", "newt"]}
    assert await fields(sessions={"session_ids": ["diet"]}) == {"diet": "fruitarian"}
    assert model.calls_to("deriver", "dream") == []

    deleted = await model_api.DeleteMessage(session_id="diet", message_id=diet)
    assert "diet" not in await fields()
    await model_api.receipt(deleted)
    assert await model_stack.tables_holding("fruitarian") == []
