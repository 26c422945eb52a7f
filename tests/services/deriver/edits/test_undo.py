"""What a preview or a reply says of an edit is what happens, and an undo gives back the start."""

import random

import pytest

from peerage.v1.conclusions_pb2 import IMPORTANCE_PROFILE
from tests.harness.api import refused
from tests.harness.deriver_scripts import converse, dream, dreaming, gather, on, tell
from tests.harness.scripted_model import stating

pytestmark = pytest.mark.slow

OBSERVERS = "ada", "bot"
FACTS = {"Oslo": "lives in", "Volvo": "drives a", "Steinway": "plays a", "Rex": "walks"}
SAID = "I live in Oslo.", "I drive a Volvo.", "I play a Steinway.", "I walk Rex."
INFERRED = "ada is well off"
RPCS = {
    change: f"{change.title()}Conclusion" for change in ("correct", "pin", "retract", "restore")
}


async def live(api, model):
    """Two observers hold four notes, and an inference that either of two pairs supports."""
    notes = {word: f"ada {verb} {word}" for word, verb in FACTS.items()}
    model.on("deriver", "extract", stating(notes, importance="profile"))
    model.on("deriver", "summarize_short", lambda call: call.user)
    await api.UpdateWorkspace(configuration={"summary": {"messages_per_short_summary": 10}})
    await gather(api, *OBSERVERS)
    chatter = (("bot", f"What is the capital of country {n}?") for n in range(6))
    await converse(api, *(("ada", text) for text in SAID), *chatter, at=on(1))
    ways = [dreaming({INFERRED: [first, "Rex"]}) for first in ("Volvo", "Steinway")]
    model.on("deriver", "dream", lambda c: {"inferred": [way(c)["inferred"][0] for way in ways]})
    for observer in OBSERVERS:
        await dream(api, observer, observed_id="ada")
    return {(b.observer_id, b.content.split()[-1]): b.id for b in await held(api)}


async def held(api, **fields):
    return [b for observer in OBSERVERS for b in await api.beliefs("ada", observer, **fields)]


def keys(conclusions):
    return {(c.observer_id, c.content) for c in conclusions}


def effects(edit):
    lists = edit.gained, edit.lost, edit.pinned, edit.unpinned
    return *map(keys, lists), list(edit.still_held_by)


async def views(api, observer):
    """What the observer's agent is given, by each way in."""
    pair = {"observer_id": observer, "observed_id": "ada"}
    answer = await api.ask(f"What of {', '.join(FACTS)} and ada's wealth?", **pair)
    return {
        "briefing": (await api.Brief(**pair)).text,
        "card": [line.text for line in (await api.GetCard(**pair)).card.lines],
        "evidence": sorted(
            e.conclusion.content + e.message.content + e.card_line for e in answer.evidence
        ),
        "summary": (await api.GetSummaries(session_id="s")).short_summary.content,
    }


async def check_views(api):
    await api.settle()
    beliefs, every = await held(api), await held(api, include_history=True)
    for observer in OBSERVERS:
        seen = await views(api, observer)
        own = {b.content for b in beliefs if b.observer_id == observer}
        for content in {b.content for b in every}:
            words = content.removeprefix("ada ")[1:]  # A line may open with a capital.
            assert (words in seen["briefing"]) == (content in own)
            assert content in own or words not in str([seen["card"], seen["evidence"]])
        for word in FACTS:
            assert (word in str(seen["evidence"])) == any(word in content for content in own)
    # A summary is shared, so it follows what the speaker holds.
    for word in FACTS:
        holds = any(word in b.content for b in beliefs if b.observer_id == "ada")
        assert (word in seen["summary"]) == holds


def some_change(dice, beliefs, number):
    belief = dice.choice(beliefs)
    fields = {"conclusion_id": belief.id, "every_observer": dice.random() < 0.6}
    if belief.HasField("retracted_at"):
        return "restore", {"conclusion_id": belief.id}
    return dice.choice(
        [
            ("correct", fields | {"content": f"ada owns painting {number} of the set"}),
            ("retract", fields),
            ("pin", fields | ({"unpin": True} if belief.pinned else {"in_every_context": True})),
        ]
    )


@pytest.mark.parametrize("seed", range(1, 9))
async def test_every_view_agrees_with_each_notice_and_undoing_gives_back_the_start(
    model_api, model, seed
):
    api, dice, edits = model_api, random.Random(seed), []
    await live(api, model)
    start = await held(api, include_history=True), [await views(api, o) for o in OBSERVERS]

    for number in range(8):
        before = await held(api)
        change, fields = some_change(dice, await held(api, include_history=True), number)
        preview = (await api.PreviewEdit(**{change: fields})).edit
        assert await held(api) == before
        edit = (await getattr(api, RPCS[change])(**fields)).edit
        after = await held(api)

        assert effects(preview) == effects(edit)
        assert keys(edit.lost) == keys(before) - keys(after)
        assert keys(edit.gained) == keys(after) - keys(before)
        assert keys(edit.pinned) <= keys(b for b in after if b.pinned)
        await check_views(api)
        edits += [edit] if edit.id else []

    for edit in reversed(edits):
        undone = (await api.UndoEdit(edit_id=edit.id)).edit
        assert (keys(undone.lost), keys(undone.gained)) == (keys(edit.gained), keys(edit.lost))
    await api.settle()
    assert await held(api, include_history=True) == start[0]
    assert [await views(api, observer) for observer in OBSERVERS] == start[1]


async def test_an_inference_falls_only_with_its_last_support_and_rises_with_any(model_api, model):
    ids = await live(model_api, model)

    await model_api.RetractConclusion(conclusion_id=ids["ada", "Volvo"])
    assert INFERRED in await model_api.believed("ada")
    await model_api.RetractConclusion(conclusion_id=ids["ada", "Steinway"])
    assert INFERRED not in await model_api.believed("ada")
    await model_api.RestoreConclusion(conclusion_id=ids["ada", "Volvo"])
    assert INFERRED in await model_api.believed("ada")


async def test_a_retraction_names_who_still_holds_it_or_reaches_them_all(model_api, model):
    ids = await live(model_api, model)
    named = {"conclusion_id": ids["ada", "Rex"]}

    assert (await model_api.PreviewEdit(retract=named)).edit.still_held_by == ["bot"]
    edit = (await model_api.RetractConclusion(**named, every_observer=True)).edit

    assert keys(edit.lost) == {(o, text) for o in OBSERVERS for text in ("ada walks Rex", INFERRED)}
    assert not edit.still_held_by
    assert "Rex" not in str([await views(model_api, observer) for observer in OBSERVERS])


async def test_restoring_undoes_a_chain_of_corrections_for_all_with_the_pin(model_api, model):
    ids = await live(model_api, model)
    await model_api.PinConclusion(conclusion_id=(latest := ids["ada", "Rex"]))
    before = [(b.id, b.pinned) for b in await held(model_api)]
    for wording in "ada walks Fido", "ada walks Bo":
        asked = {"conclusion_id": latest, "content": wording, "every_observer": True}
        corrected = await model_api.CorrectConclusion(**asked)
        assert corrected.conclusion.pinned
        assert await model_api.CorrectConclusion(**asked) == corrected
        latest = corrected.conclusion.id

    await model_api.RestoreConclusion(conclusion_id=ids["ada", "Rex"])

    assert [(b.id, b.pinned) for b in await held(model_api)] == before


async def test_an_undo_waits_for_later_edits_of_the_same_conclusion(api):
    await tell(api, "ada", "I keep bees.")
    (bees,) = await api.beliefs("ada")
    first = await api.CorrectConclusion(conclusion_id=bees.id, content="ada keeps wasps")
    second = await api.PinConclusion(conclusion_id=first.conclusion.id)

    with refused("FAILED_PRECONDITION", second.edit.id):
        await api.UndoEdit(edit_id=first.edit.id)
    for edit in second.edit, first.edit, first.edit:
        await api.UndoEdit(edit_id=edit.id)

    assert await api.beliefs("ada", include_history=True) == [bees]
    assert (await api.GetEdit(edit_id=first.edit.id)).edit.undone


async def test_a_correction_keeps_its_place_among_many(api):
    await api.EnsurePeer(peer_id="ada")
    city = {
        "attribute": "residence",
        "importance": IMPORTANCE_PROFILE,
        "entities": ["Lima", "Peru"],
    }
    about = {"observed_id": "ada", "valid_from": on(1)}
    given = about | city | {"content": "Ada is in Lima, Peru", "cues": ["near Lima", "weather"]}
    (wrong,) = (await api.CreateConclusions(conclusions=[given])).conclusions
    others = [{"observed_id": "ada", "content": f"Ada saw film {n}"} for n in range(100)]
    await api.CreateConclusions(conclusions=others)

    asked = {"conclusion_id": wrong.id, "content": "Ada is in Cusco, Peru"}
    right = (await api.CorrectConclusion(**asked)).conclusion

    assert (right.importance, right.attribute) == (IMPORTANCE_PROFILE, "residence")
    assert (right.entities, right.cues) == (["Peru"], ["weather"])
    assert "Cusco" in (await api.Brief(observed_id="ada", max_tokens=100)).text
    assert "Cusco" in str(await api.GetCard(observer_id="ada"))


@pytest.mark.parametrize("undoing", [True, False])
@pytest.mark.parametrize(
    ("first", "second", "supported"),
    [("Volvo", "Steinway", True), ("Rex", "Volvo", True), ("Volvo", "Rex", False)],
)
async def test_an_inference_follows_its_support_in_any_order(
    model_api, model, undoing, first, second, supported
):
    ids = await live(model_api, model)
    edit = (await model_api.RetractConclusion(conclusion_id=ids["ada", first])).edit
    await model_api.RetractConclusion(conclusion_id=ids["ada", second])

    if undoing:
        await model_api.UndoEdit(edit_id=edit.id)
    else:
        await model_api.RestoreConclusion(conclusion_id=ids["ada", first])

    assert (INFERRED in await model_api.believed("ada")) == supported


async def test_an_undone_correction_leaves_its_place_to_what_was_said_since(model_api, model):
    moved = {"text": "ada is based in Bergen", "repeats": ["Bergen"]}
    model.on("deriver", "extract", stating({"Oslo": "ada lives in Oslo", "Bergen": moved}))
    await tell(model_api, "ada", "I live in Oslo.", on(1))
    asked = {"conclusion_id": (await model_api.beliefs("ada"))[0].id}
    edit = (await model_api.CorrectConclusion(**asked, content="ada lives in Bergen")).edit
    await tell(model_api, "ada", "I live in Bergen.", on(2))
    assert await model_api.believed("ada") == ["ada lives in Bergen"]

    await model_api.UndoEdit(edit_id=edit.id)

    assert await model_api.believed("ada") == ["ada is based in Bergen"]


async def test_a_correction_names_a_card_line_that_stays(api):
    await tell(api, "ada", "I work at Nasa.")
    await api.SetCard(observer_id="ada", lines=["Works at Nasa", "Tall"])
    (wrong,) = await api.beliefs("ada")

    edit = (await api.CorrectConclusion(conclusion_id=wrong.id, content="I work at NASA.")).edit

    assert (edit.still_on_card, edit.still_held_by) == (["Works at Nasa"], [])
