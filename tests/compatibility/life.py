"""A short life of one workspace, which leaves a row in every table."""

import httpx

from tests.harness.api import eventually
from tests.harness.deriver_scripts import dream, dreaming, gather, judging, on, tell
from tests.harness.scripted_model import refusal, stating

WORKSPACE = "kept"
FORGOTTEN = {"session": "other", "peer": "ada", "text": "My locker is number 4417.", "month": 4}

_FACTS = {
    "take the bus": "ada takes the bus",
    "ice caps": "ada's daughter asks about the ice caps",
    "live in Oslo": "ada lives in Oslo",
    "moved to Bergen": "ada moved to Bergen",
    "fruitarian": "ada owns 12 yachts on Mars",
    "called Miso": "ada has a cat called Miso",
    # It borrows the name, so erasing the other message leaves this one to be read again.
    "turned 9": "ada's cat Miso is 9",
    "kelpcast": {
        "text": "ada wants uv used in kelpcast",
        "kind": "directive",
        "attribute": "software",
        "project": "kelpcast",
        "entities": ["kelpcast"],
        "cues": ["add a dependency"],
    },
    "packed in": {"text": "ada has packed in fencing", "kind": "ending"},
    "forklift": "ada holds a forklift licence",
}
_NOTES = (
    "<prior_memory_file>\n<context>\nUser profile\n</context>\n\nKeeps bees.\n</prior_memory_file>"
)


async def live_with_a_model(api, model):
    model.on("deriver", "extract", stating(_FACTS))
    model.on("deriver", "dream", dreaming({"ada may care about the climate": ["bus", "ice caps"]}))
    model.on("deriver", "reconcile", judging(("Oslo", "Bergen", "replaced")))
    model.on("deriver", "card", _fill_slot)
    model.intercept = _refuse_one_message
    await _talk(api)
    await tell(api, "bob", "Where is my lockpick?", on(3, 4), "refused")
    await _edit(api)
    await dream(api, "ada")
    # An erasure empties the tables of answers and dropped conclusions, so these come after it.
    await api.receipt(await api.Forget(session_id="cat"))
    await api.Rederive(session_id="cv")
    await _ask(api)


async def leave_work_for_a_model(api):
    await api.CreateConclusions(conclusions=[{"observed_id": "ada", "content": "Ada skates."}])
    await tell(api, "ada", "I bought a kayak in Tromsø. 我喜欢喝茶。", on(5))


async def leave_a_draft(http_url, key):
    async with httpx.AsyncClient(base_url=http_url, cookies={"peerage_key": key}) as web:
        await web.post("/console/ask", data={"q": "Where does ada live?"})


async def grant_access(api, receiver_url):
    """Returns the tokens of a key that works and of one that was revoked."""
    working = await api.CreateKey(peer_id="ada", label="Ada's agent")
    ended = await api.CreateKey(session_id="s")
    await api.RevokeKey(key_id=ended.key.id)
    # No other event goes to it, so opening the fixture posts nothing.
    await api.EnsureWebhook(url=receiver_url, types=["test.event"])
    await api.TestWebhooks()

    async def delivered():
        return any(d.HasField("delivered_at") for d in (await api.ListDeliveries()).deliveries)

    await eventually(delivered)
    return working.token, ended.token


async def _talk(api):
    configuration = {
        "summary": {"messages_per_short_summary": 10},
        "peer_card": {"slots": [{"name": "diet"}]},
    }
    await api.UpdateWorkspace(
        metadata_json='{"n": 12345678901234567890}', configuration=configuration
    )
    await gather(api, "ada", "bob")
    await api.EnsurePeer(peer_id="bob", role="PEER_ROLE_PERSON", display_name="Bob Marley")
    await api.EnsureSession(session_id="s", scope_ids=["home"], metadata_json='{"room": 4}')
    await tell(api, "ada", "I take the bus now. I live in Oslo. I am a fruitarian.", on(1))
    await api.CloneSession(session_id="s", request_id="clone-1")
    await api.ChangeMembers(session_id="s", leave=["bob"])
    await api.say("s", "ada", "My daughter keeps asking about the ice caps.", created_at=on(2))
    await api.say("other", "ada", "I moved to Bergen.", created_at=on(3))
    await tell(api, "ada", "I have a cat called Miso.", on(3, 2), "cat")
    later = "My cat turned 9. Always use uv in kelpcast. I have packed in fencing."
    await tell(api, "ada", later, on(3, 3), "later")
    await api.say("cv", "ada", "I hold a forklift licence.", from_document=True)
    await api.say("notes", "ada", _NOTES)
    await api.say("notes", "bob", "", tool={"calls": [{"id": "1", "name": "ls"}]})
    await api.say("s", "ada2", *(f"Question {n}?" for n in range(9)), utc_offset_minutes=60)
    await api.MergePeers(peer_id="ada", merged_peer_id="ada2")


async def _edit(api):
    session, peer, text, month = FORGOTTEN.values()
    secret = await tell(api, peer, text, on(month), session)
    await api.receipt(await api.Forget(message_id=secret))
    await api.Rederive(session_id="other")
    await api.settle()
    told = [{"observed_id": "ada", "content": f"Ada {verb}."} for verb in ("rows", "sings", "skis")]
    rows, sings, skis = (await api.CreateConclusions(conclusions=told)).conclusions
    await api.PinConclusion(conclusion_id=rows.id)
    await api.RetractConclusion(conclusion_id=sings.id)
    await api.CorrectConclusion(conclusion_id=skis.id, content="Ada climbs.")
    await api.SetCard(observer_id="ada", lines=["Captain"])
    await api.settle()


async def _ask(api):
    await api.ask("Where does ada live?", observer_id="ada")
    question = {"id": "yearly", "cron": "0 0 1 1 *", "paused": True, "chat": {"query": "Bus?"}}
    await api.SetStandingQuestion(question=question)
    (operation,) = (await api.RunStandingQuestion(question_id="yearly")).operation_ids
    assert (await api.GetChatOperation(operation_id=operation, wait=True)).operation.done


def _refuse_one_message(call):
    if call.uses("deriver", "extract") and "lockpick" in call.user:
        return refusal(400, "flagged")
    return None


def _fill_slot(call):
    slot = {"name": "diet", "from": call.number_of("fruitarian"), "value": "fruitarian"}
    return {"slots": [slot]}
