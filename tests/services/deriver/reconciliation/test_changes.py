import pytest

from peerage.v1 import conclusions_pb2 as pb
from tests.harness.api import eventually
from tests.harness.deriver_scripts import converse, gather, judging, on, tell
from tests.harness.scripted_model import stating

DEBIAN, FEDORA = "u1's laptop runs Debian", "u1 replaced Debian with Fedora"
JANUARY, JUNE = ("My laptop runs Debian.", on(1)), ("I replaced Debian with Fedora.", on(6))


@pytest.fixture
def laptop(model):
    old = {"text": DEBIAN, "replaces": ["Fedora"]}
    new = {"text": FEDORA, "replaces": ["runs Debian"]}
    model.on("deriver", "extract", stating({"runs Debian": old, "Fedora": new}))
    model.on("deriver", "reconcile", judging(("runs Debian", "Fedora", "replaced")))


@pytest.mark.parametrize("told", [(JANUARY, JUNE), (JUNE, JANUARY)], ids=["in order", "reversed"])
async def test_the_newer_fact_replaces_the_older_in_either_order(model_api, laptop, told):
    for text, when in told:
        await tell(model_api, "u1", text, when)

    assert await model_api.believed("u1") == [FEDORA]
    history = {b.content: b for b in await model_api.beliefs("u1", include_history=True)}
    assert history[DEBIAN].replaced_by_id == history[FEDORA].id
    assert history[DEBIAN].valid_until.ToSeconds() == on(6).timestamp()
    assert await model_api.believed("u1", as_of=on(3)) == [DEBIAN]


async def test_a_fact_that_arrives_last_takes_its_place_in_the_middle(model_api, model):
    cities = {"Oslo": on(1), "Lima": on(9), "Rome": on(5)}
    notes = {city: f"u1 lives in {city}" for city in cities}
    model.on("deriver", "extract", stating(notes, attribute="home city", replaces=["lives in"]))
    model.on("deriver", "reconcile", judging(("lives in", "lives in", "replaced")))
    for city, when in cities.items():
        await tell(model_api, "u1", f"I live in {city}.", when)

    for month, city in ((2, "Oslo"), (6, "Rome"), (10, "Lima")):
        assert await model_api.believed("u1", as_of=on(month)) == [f"u1 lives in {city}"]


async def test_a_change_is_made_in_the_call_that_reads_it(model_api, model):
    moved = {"text": "u1 lives in Berlin", "replaces": ["Porto"]}
    model.on("deriver", "extract", stating({"Porto": "u1 lives in Porto", "berlin": moved}))
    await converse(model_api, ("assistant", "Where do you live?"), ("u1", "Porto"), at=on(1))
    await tell(model_api, "u1", "moved to berlin last week", on(2), "later")

    assert await model_api.believed("u1") == ["u1 lives in Berlin"]
    assert model.calls_to("deriver", "reconcile") == []


async def test_notes_on_one_attribute_are_compared_whatever_their_wording(model_api, model):
    notes = {"Rui": "u1 reports to Rui", "Anke": "u1's new boss is Anke"}
    model.on("deriver", "extract", stating(notes, attribute="manager"))
    model.on("deriver", "reconcile", judging(("Rui", "Anke", "replaced")))
    await tell(model_api, "u1", "new boss is Anke", on(6), "new")
    await tell(model_api, "u1", "my manager Rui skims", on(1), "old")

    assert await model_api.believed("u1") == [notes["Anke"]]
    asked = model.calls_to("deriver", "reconcile")[0].user
    assert '2025-01-01 reports to Rui | said: "my manager Rui skims"' in asked


async def test_saying_a_replaced_fact_anew_makes_it_current(model_api, laptop):
    for text, when in (JANUARY, JUNE, (JANUARY[0], on(9))):
        await tell(model_api, "u1", text, when)

    assert await model_api.believed("u1") == [DEBIAN]
    assert await model_api.believed("u1", as_of=on(7)) == [FEDORA]


async def test_a_sentence_whose_note_was_refused_is_replaced_too(model_api, model, laptop):
    await tell(model_api, "u1", *JUNE)
    model.on("deriver", "extract", stating({"Debian": "u1 runs Ubuntu", "hens": "u1 keeps hens"}))
    await tell(model_api, "u1", f"{JANUARY[0]} I keep hens.", on(1))

    assert await model_api.believed("u1") == [FEDORA, "u1 keeps hens"]


async def test_forgetting_the_newer_fact_brings_back_the_older(model_api, laptop):
    await tell(model_api, "u1", *JANUARY)
    june = await tell(model_api, "u1", *JUNE)

    await model_api.receipt(await model_api.DeleteMessage(session_id="s", message_id=june))

    assert await model_api.believed("u1") == [DEBIAN]


async def test_a_replacement_outside_a_scope_hides_nothing_inside_it(model_api, laptop):
    await tell(model_api, "u1", *JANUARY, session="work")
    await tell(model_api, "u1", *JUNE, session="home")

    limits = {"sessions": {"session_ids": ["work"]}}
    text = (await model_api.GetRepresentation(observer_id="u1", limits=limits)).representation.text
    assert DEBIAN in text
    assert "Fedora" not in text


async def test_paraphrases_become_the_fullest_of_them_with_three_sources(model_api, model):
    said = {
        "I cycle to work": "u1 cycles to work",
        "I commute by bike": "u1 commutes by bike",
        "I ride my bicycle to the office": "u1 rides a bicycle to the office",
    }
    model.on("deriver", "extract", stating(said, repeats=["u1"]))
    for text in said:
        await tell(model_api, "u1", text)

    (belief,) = await model_api.beliefs("u1")
    assert (belief.content, belief.times_derived) == ("u1 rides a bicycle to the office", 3)
    assert [source.quote for source in belief.sources] == list(said)


async def test_a_merge_hides_no_name(model_api, model):
    notes = {"dinners": "u1 has a partner who shares all the dinners", "Tom": "u1 married Tom"}
    model.on("deriver", "extract", stating(notes, repeats=["partner"]))
    await tell(model_api, "u1", "My partner shares all the dinners.")
    await tell(model_api, "u1", "I married Tom.")

    assert await model_api.believed("u1") == [notes["Tom"]]


async def test_facts_that_look_nothing_alike_are_both_current_and_cost_no_call(model_api, model):
    facts = {"chemistry": "u1 teaches chemistry", "chess": "u1 coaches the chess team"}
    model.on("deriver", "extract", stating(facts))
    await tell(model_api, "u1", "I teach chemistry.")
    await tell(model_api, "u1", "I coach the chess team.")

    assert await model_api.believed("u1") == list(facts.values())
    assert model.calls_to("deriver", "reconcile") == []


async def test_a_conflict_is_a_conclusion_with_both_sides_as_premises(model_api, model):
    facts = {"Porto": "u1 was born in Porto", "Braga": "u1 was born in Braga"}
    model.on("deriver", "extract", stating(facts, conflicts=["born in"]))
    await tell(model_api, "u1", "I was born in Porto.")
    braga = await tell(model_api, "u1", "I was born in Braga.")

    one, other, conflict = await model_api.beliefs("u1")
    assert conflict.level == pb.LEVEL_CONTRADICTION
    assert set(conflict.premise_ids) == {one.id, other.id}

    await model_api.receipt(await model_api.DeleteMessage(session_id="s", message_id=braga))
    assert await model_api.believed("u1", include_history=True) == [facts["Porto"]]


@pytest.mark.parametrize("vouched", ["pinned", "asserted"])
async def test_what_a_user_vouches_for_is_disputed_but_not_replaced(model_api, laptop, vouched):
    if vouched == "pinned":
        await tell(model_api, "u1", *JANUARY)
        await model_api.PinConclusion(conclusion_id=(await model_api.beliefs("u1"))[0].id)
    else:
        await model_api.EnsurePeer(peer_id="u1")
        await model_api.CreateConclusions(
            conclusions=[{"observed_id": "u1", "content": DEBIAN, "valid_from": on(1)}]
        )
    await tell(model_api, "u1", *JUNE)

    old, new, conflict = await model_api.beliefs("u1")
    assert (old.content, new.content, conflict.level) == (DEBIAN, FEDORA, pb.LEVEL_CONTRADICTION)


async def test_a_replacement_is_announced(model_api, laptop):
    await tell(model_api, "u1", *JANUARY)
    (old,) = await model_api.beliefs("u1")
    events = model_api.WatchEvents(types=["conclusions.retired"], deadline=60)
    await anext(events)

    await tell(model_api, "u1", *JUNE)

    assert list((await anext(events)).event.ids) == [old.id]
    await events.aclose()


async def test_an_unreadable_verdict_is_a_visible_failure_and_is_retried(model_api, model, laptop):
    await tell(model_api, "u1", *JUNE)
    model.intercept = lambda call: "Hard to say." if call.uses("deriver", "reconcile") else None
    await model_api.say("s", "u1", JANUARY[0], created_at=JANUARY[1])

    async def failures():
        return (await model_api.GetQueueStatus(hurry=True)).failures

    assert [failure.kind for failure in await eventually(failures)] == ["reconcile"]
    model.intercept = lambda call: None
    await model_api.RetryWork()
    await model_api.settle()
    assert await model_api.believed("u1") == [FEDORA]


BASKET, BOX = "anne says the key is in the basket", "anne moved the key to the box"


@pytest.fixture
async def sally_has_left(model_api, model):
    moved = {"text": BOX, "replaces": ["basket"]}
    model.on("deriver", "extract", stating({"basket": BASKET, "box": moved}))
    model.on("deriver", "reconcile", judging(("basket", "box", "replaced")))
    await gather(model_api, "sally", "anne", "tom")
    await model_api.say("s", "anne", "The key is in the basket.")
    await model_api.ChangeMembers(session_id="s", leave=["sally"])
    await tell(model_api, "anne", "I moved the key to the box.")


async def test_sally_still_believes_the_key_is_in_the_basket(model_api, model, sally_has_left):
    assert await model_api.believed("anne", "sally", include_history=True) == [BASKET]
    assert await model_api.believed("anne", "tom") == await model_api.believed("anne") == [BOX]

    model.calls.clear()
    await model_api.ask("Where is the key?", observer_id="sally", observed_id="anne")
    shown = " ".join(str(call.body["messages"][1:]) for call in model.calls)
    assert "basket" in shown
    assert "box" not in shown


async def test_sally_changes_her_mind_when_she_is_told_in_the_same_words(model_api, sally_has_left):
    await gather(model_api, "sally", "anne", session="later")
    await tell(model_api, "anne", "I moved the key to the box.", session="later")

    assert await model_api.believed("anne", "sally") == [BOX]


async def test_a_paraphrase_lends_no_wording_to_those_who_missed_the_original(model_api, model):
    private, public = "u1 cycles to work at the clinic", "u1 cycles to work"
    model.on("deriver", "extract", stating({"clinic": private, "every day": public}))
    model.on("deriver", "reconcile", judging(("", "", "same")))
    await tell(model_api, "u1", "I cycle to work at the clinic.", session="private")
    await gather(model_api, "u1", "bob")
    await tell(model_api, "u1", "I cycle to work every day.")

    (own,), (heard,) = await model_api.beliefs("u1"), await model_api.beliefs("u1", "bob")
    assert (own.content, own.times_derived) == (private, 2)
    assert (heard.content, heard.times_derived, len(heard.sources)) == (public, 1, 1)


async def test_four_observers_cost_the_same_calls_as_one(model_api, model, laptop):
    async def calls_with(speaker, *listeners):
        model.calls.clear()
        facts = {
            "runs": f"{speaker}'s laptop runs Debian",
            "Fedora": f"{speaker} replaced Debian with Fedora",
        }
        model.on("deriver", "extract", stating(facts, replaces=["runs"]))
        await gather(model_api, speaker, *listeners, session=speaker)
        for text, when in (JANUARY, JUNE):
            await tell(model_api, speaker, text, when, session=speaker)
        for observer in (speaker, *listeners):
            assert await model_api.believed(speaker, observer) == [facts["Fedora"]]
        return len(model.calls)

    assert await calls_with("alone") == await calls_with("heard", "b", "c", "d") == 2
