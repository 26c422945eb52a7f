from datetime import UTC, datetime, timedelta

from peerage.v1 import conclusions_pb2 as pb
from peerage.v1.conclusions_pb2 import IMPORTANCE_VITAL
from tests.harness.api import refused
from tests.harness.scripted_model import stating

MAY, JUNE = datetime(2024, 5, 1, tzinfo=UTC), datetime(2024, 6, 1, tzinfo=UTC)


async def told(api, text, session="s", **fields):
    await api.say(session, "ada", text, **fields)
    await api.settle()
    return (await api.beliefs("ada"))[-1]


async def explained(api, belief, **fields):
    return (await api.Explain(conclusion_id=belief.id, **fields)).explanation


async def test_a_correction_takes_the_place_of_what_was_wrong(api):
    wrong = await told(api, "I live in Olso.", created_at=MAY)

    done = await api.CorrectConclusion(conclusion_id=wrong.id, content="ada lives in Oslo")

    (held,) = await api.beliefs("ada")
    assert (held.content, held.origin, held.session_id) == (
        "ada lives in Oslo",
        pb.ORIGIN_USER,
        "s",
    )
    assert held.valid_from.ToDatetime(UTC) == MAY
    assert done.previous.replaced_by_id == held.id
    changes = {c.type: c.other_content for c in (await explained(api, held)).history}
    assert changes == {"learned": "", "replaces": wrong.content, "correct": wrong.content}
    with refused("FAILED_PRECONDITION", held.id):
        await api.CorrectConclusion(conclusion_id=wrong.id, content="ada lives in Bergen")


async def test_a_refused_correction_changes_nothing(api):
    held = await told(api, "I live in Oslo.")

    with refused("INVALID_ARGUMENT", "blank"):
        await api.CorrectConclusion(conclusion_id=held.id, content=" ")

    assert await api.believed("ada") == ["I live in Oslo."]


async def test_a_correction_reaches_other_observers_only_when_asked(api):
    await api.ChangeMembers(session_id="s", join={"bob": {"observe_others": True}})
    first, second = await told(api, "I live in Olso."), await told(api, "I keep beez.")

    await api.CorrectConclusion(conclusion_id=first.id, content="Oslo")
    await api.CorrectConclusion(conclusion_id=second.id, content="bees", every_observer=True)

    assert await api.believed("ada") == ["Oslo", "bees"]
    assert await api.believed("ada", "bob") == ["I live in Olso.", "bees"]


async def test_restoring_undoes_a_retraction_or_a_correction(api):
    held = await told(api, "I keep bees.")
    await api.RetractConclusion(conclusion_id=held.id)
    assert await api.believed("ada") == []
    with refused("FAILED_PRECONDITION", "restore it first"):
        await api.PinConclusion(conclusion_id=held.id)

    assert not (await api.RestoreConclusion(conclusion_id=held.id)).conclusion.pinned
    await api.CorrectConclusion(conclusion_id=held.id, content="ada keeps wasps")
    restored = (await api.RestoreConclusion(conclusion_id=held.id)).conclusion

    assert (restored.pinned, restored.replaced_by_id) == (False, "")
    assert await api.believed("ada") == ["I keep bees."]


async def test_restoring_parts_a_merged_sentence_from_its_paraphrase(model_api, model):
    model.on("deriver", "extract", stating({"Oslo": "ada lives in Oslo"}))
    head = await told(model_api, "I live in Oslo.")
    (reason,) = (await explained(model_api, head)).reasons
    assert [source.quote for source in reason.sources] == ["I live in Oslo."]
    (covered,) = reason.covered_conclusion_ids

    await model_api.RestoreConclusion(conclusion_id=covered)

    assert await model_api.believed("ada") == ["I live in Oslo.", "ada lives in Oslo"]


async def test_a_pin_outlasts_expiry_and_can_put_a_conclusion_on_the_card(api):
    await api.EnsurePeer(peer_id="ada")
    past = datetime.now(UTC) - timedelta(days=1)
    given = {
        "observed_id": "ada",
        "content": "Ran a race",
        "kind": "KIND_EVENT",
        "expires_at": past,
    }
    (expired,) = (await api.CreateConclusions(conclusions=[given])).conclusions
    assert await api.believed("ada") == []

    await api.PinConclusion(conclusion_id=expired.id, in_every_context=True)
    assert len((await api.GetCard(observer_id="ada")).card.lines) == 1
    await api.PinConclusion(conclusion_id=expired.id)
    assert await api.believed("ada") == ["Ran a race"]
    assert not (await api.GetCard(observer_id="ada")).card.lines

    await api.PinConclusion(conclusion_id=expired.id, unpin=True)
    assert await api.believed("ada") == []


async def test_an_explanation_stops_at_what_its_observer_witnessed(api):
    await api.ChangeMembers(session_id="open", join={"bob": {"observe_others": True}})
    await told(api, "I keep bees.", "private")
    await told(api, "Well. I keep bees!", "open")

    async def quoted(observer):
        (belief,) = await api.beliefs("ada", observer)
        reasons = (await explained(api, belief)).reasons
        return [(source.session_id, source.quote) for r in reasons for source in r.sources]

    assert await quoted("ada") == [("private", "I keep bees."), ("open", "I keep bees!")]
    assert await quoted("bob") == [("open", "I keep bees!")]


async def test_counts_dates_and_links_tell_nothing_of_what_lies_outside_a_read(api):
    await told(api, "I keep bees.", "private", created_at=MAY)
    belief = await told(api, "I keep bees.", "open", created_at=JUNE)
    await api.CorrectConclusion(conclusion_id=belief.id, content="ada keeps wasps")

    seen = await explained(api, belief, limits={"sessions": {"session_ids": ["open"]}})
    inside = seen.conclusion
    assert (inside.times_derived, inside.session_id, inside.replaced_by_id) == (1, "open", "")
    assert inside.valid_from.ToDatetime(UTC) == JUNE
    assert not inside.HasField("valid_until")
    assert "wasps" not in str(seen)

    (then,) = await api.beliefs("ada", as_of=MAY, include_history=True)
    assert (then.times_derived, then.last_said_at.ToDatetime(UTC)) == (1, MAY)
    with refused("CONCLUSION_NOT_FOUND"):
        await explained(api, belief, limits={"sessions": {"session_ids": []}})


async def test_rederiving_replaces_a_models_work_and_keeps_every_edit(model_api, model):
    words = ("Oslo", "bees", "jazz", "rowing")
    model.on("deriver", "extract", stating({word: f"ada old {word}" for word in words}))
    await told(model_api, "I live in Oslo. I keep bees. I dislike jazz. I like rowing.")
    ids = {belief.content.split()[-1]: belief.id for belief in await model_api.beliefs("ada")}
    await model_api.PinConclusion(conclusion_id=ids["bees"])
    await model_api.RetractConclusion(conclusion_id=ids["jazz"])
    await model_api.CorrectConclusion(conclusion_id=ids["rowing"], content="ada likes sailing")
    await model_api.say("s", "assistant", "You dislike jazz.")
    await model_api.settle()

    better = {word: f"ada new {word}" for word in words} | {"bees": "ada old bees"}
    model.on("deriver", "extract", stating(better))
    done = await model_api.Rederive()
    await model_api.settle()

    assert (done.session_count, done.dropped_count) == (1, 1)
    assert await model_api.believed("ada") == ["ada old bees", "ada likes sailing", "ada new Oslo"]


async def test_rederiving_needs_a_model(api):
    await api.EnsureWorkspace()
    with refused("FAILED_PRECONDITION", "No chat model"):
        await api.Rederive()


async def test_the_audit_log_lists_each_change_newest_first_without_text(api):
    held = await told(api, "I keep bees.")
    await api.PinConclusion(conclusion_id=held.id)
    await api.RetractConclusion(conclusion_id=held.id)
    await api.RestoreConclusion(conclusion_id=held.id)
    done = await api.CorrectConclusion(conclusion_id=held.id, content="ada keeps bees")

    log = await api.ListAuditLog(peer_id="ada")

    assert [entry.action for entry in log.entries] == ["correct", "restore", "retract", "pin"]
    assert log.entries[0].ids == [held.id, done.conclusion.id]
    assert "bees" not in str(log)
    assert len((await api.ListAuditLog(action="pin")).entries) == 1
    with refused("INVALID_ARGUMENT", "unpin"):
        await api.ListAuditLog(action="pinned")


async def test_a_peers_name_does_not_make_an_assertion_vital(api):
    await api.EnsurePeer(peer_id="leucemia")
    told = ["leucemia saw a film about trains", "leucemia is allergic to peanuts"]

    made = await api.CreateConclusions(
        conclusions=[{"observed_id": "leucemia", "content": content} for content in told]
    )

    assert [c.importance == IMPORTANCE_VITAL for c in made.conclusions] == [False, True]
