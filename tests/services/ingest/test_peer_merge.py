import aiohttp

from peerage.v1.dreams_pb2 import DREAM_TYPE_CARD_REFRESH
from tests.harness.api import refused
from tests.harness.deriver_scripts import dream, dreaming, tell


async def merged(api):
    done = await api.MergePeers(peer_id="ada", merged_peer_id="tg:7")
    assert not done.memory_pending
    return done.peer


async def test_a_merged_peer_has_the_memory_of_both_under_either_id(api):
    await api.EnsurePeer(peer_id="tg:7", metadata_json='{"app": "telegram", "name": "A"}')
    await api.EnsurePeer(peer_id="ada", metadata_json='{"name": "Ada"}')
    await api.say("web", "ada", "I keep bees.", "I live in Oslo.")
    await api.say("chat", "tg:7", "I play the cello.", "I keep bees.")
    await api.settle()

    peer = await merged(api)

    assert (peer.id, peer.aliases) == ("ada", ["tg:7"])
    assert peer.metadata_json == '{"app": "telegram", "name": "Ada"}'
    assert [peer.id for peer in (await api.ListPeers()).peers] == ["ada"]
    for name in ("ada", "tg:7"):
        held = {belief.content: belief.times_derived for belief in await api.beliefs(name)}
        assert held == {"I keep bees.": 2, "I live in Oslo.": 1, "I play the cello.": 1}
        assert (await api.GetPeer(peer_id=name)).peer == peer
    assert await merged(api) == peer


async def test_the_index_follows_a_merge(api):
    await api.say("web", "ada", "I keep bees.")
    await api.say("chat", "tg:7", "I play the cello.")
    await api.settle()

    await merged(api)
    await api.settle()

    assert (await api.found("cello", author_id="ada"))[0] == "I play the cello."
    hits = (await api.SearchConclusions(query="cello", observed_id="ada", observer_id="ada")).hits
    assert hits[0].conclusion.content == "I play the cello."


async def test_writing_joining_and_leaving_work_by_the_old_id(api):
    await api.say("s", "ada", "I keep bees.")
    await api.say("s", "tg:7", "I play the cello.")
    await merged(api)

    both = [{"peer_id": name, "content": "I live in Oslo."} for name in ("ada", "tg:7")]
    for session in ("s", "s", "new"):
        written = await api.AddMessages(session_id=session, messages=both)
        assert [message.peer_id for message in written.messages] == ["ada", "ada"]
    assert [m.peer.id for m in (await api.ListMembers(session_id="s")).members] == ["ada"]
    assert not (await api.EnsurePeer(peer_id="tg:7")).created
    await api.ChangeMembers(session_id="s", leave=["tg:7"])
    assert not (await api.ListMembers(session_id="s")).members
    await api.settle()
    assert len(await api.believed("ada")) == 3


async def test_what_either_peer_observed_is_held_once_with_its_edits(api):
    watching = {"observe_others": True}
    await api.ChangeMembers(session_id="both", join={"ada": watching, "tg:7": watching})
    await api.ChangeMembers(session_id="one", join={"tg:7": watching})
    await api.say("both", "bob", "I keep bees.", "I dislike jazz.")
    await api.say("one", "bob", "I live in Oslo.")
    await api.SetCard(observer_id="tg:7", observed_id="bob", lines=["Met at a fair"])
    await api.settle()
    await api.RetractConclusion(conclusion_id=(await api.beliefs("bob", "tg:7"))[1].id)

    await merged(api)

    assert sorted(await api.believed("bob", "ada")) == ["I keep bees.", "I live in Oslo."]
    card = (await api.GetCard(observer_id="ada", observed_id="bob")).card
    assert card.lines[0].text == "Met at a fair"


async def test_forgetting_a_merged_peer_takes_both_names(stack, api):
    await api.say("a", "zelphine", "I keep bees.")
    await api.say("b", "orvantine", "I grow sablewort.")
    await api.settle()
    await api.MergePeers(peer_id="zelphine", merged_peer_id="orvantine")

    receipt = await api.receipt(await api.Forget(peer_id="orvantine"))

    assert (receipt.message_count, receipt.conclusion_count) == (2, 2)
    for word in ("zelphine", "orvantine", "sablewort"):
        assert await stack.tables_holding(word) == []


async def test_a_merge_needs_two_peers_that_exist(api):
    await api.EnsurePeer(peer_id="ada")
    with refused("INVALID_ARGUMENT", "two peers"):
        await api.MergePeers(peer_id="ada", merged_peer_id="ada")
    with refused("PEER_NOT_FOUND", "tg:7"):
        await merged(api)


async def test_rest_paths_and_filters_take_the_old_id(stack, api):
    await api.say("s", "ada", "I keep bees.")
    await api.say("s", "tg:7", "I play the cello.")
    await merged(api)
    base = f"{stack.http_url}/v3/workspaces/{api.workspace}"

    async def listed(path, **body):
        async with aiohttp.ClientSession() as http, http.post(base + path, json=body) as reply:
            return (await reply.json())["items"]

    messages = await listed("/sessions/s/messages/list", filters={"peer_id": "tg:7"})
    assert [message["peer_id"] for message in messages] == ["ada", "ada"]
    assert [session["id"] for session in await listed("/peers/tg:7/sessions")] == ["s"]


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
