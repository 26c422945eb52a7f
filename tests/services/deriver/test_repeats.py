"""What counts as saying the same again, and that each wording keeps its own sources."""

import pytest

from peerage_domain.text.variants import variant_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("My balance is -500.", "My balance is 500."),
        ("I owe $500.", "I owe €500."),
        ("Keep it < 15.", "Keep it > 15."),
        ("My blood type is O.", "My blood type is O-."),
        ("मेरा बेटा डॉक्टर है।", "मेरी बेटी डॉक्टर है।"),
        ("ฉันชอบข้าว", "ฉันชอบข่าว"),
        ("I take 1.5 mg.", "I take 1-5 mg."),
        ("I own 5%.", "I own 5."),
        ("It is 10².", "It is 102."),
        ("It draws 5 mW.", "It draws 5 MW."),
        ("My code is aB3x.", "My code is Ab3X."),
        ("My password is hunter2!", "My password is hunter2"),
        ("Mondays 👍", "Mondays 👎"),
        ("No, dairy is fine.", "No dairy is fine."),
        ("I am fired?", "I am fired."),
        ("!", "."),
    ],
)
def test_a_sign_that_may_carry_meaning_keeps_texts_apart(one, other):
    assert variant_key(one) != variant_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I’m  in Oslo.", "i'm in oslo"),
        ("I KEEP BEES!!", "I keep bees."),
        ("I like cafe\u0301s.", "I like caf\u00e9s"),
        ("我喜欢喝茶。", "我喜欢喝茶！"),
    ],
)
def test_case_spacing_and_the_closing_stop_do_not(one, other):
    assert variant_key(one) == variant_key(other)


async def test_different_signs_make_different_conclusions(api):
    said = ["My balance is -500.", "My balance is 500."]
    await api.say("s", "ada", *said)
    await api.EnsurePeer(peer_id="bob")
    await api.CreateConclusions(conclusions=[{"observed_id": "bob", "content": s} for s in said])
    await api.settle()

    assert sorted(await api.believed("ada")) == sorted(await api.believed("bob")) == said


async def test_a_wording_is_shown_only_while_and_where_its_own_message_is(api):
    first = (await api.say("private", "ada", "I keep BEES!")).messages[0]
    await api.settle()
    await api.say("open", "ada", "i keep bees")
    await api.settle()

    (whole,) = await api.beliefs("ada")
    (limited,) = await api.beliefs("ada", limits={"sessions": {"session_ids": ["open"]}})
    assert (whole.content, whole.times_derived) == ("I keep BEES!", 2)
    assert (limited.content, limited.times_derived) == ("i keep bees", 1)
    await api.receipt(await api.Forget(message_id=first.id))
    assert await api.believed("ada", include_history=True) == ["i keep bees"]


async def test_an_assertion_in_nearly_the_same_words_is_held_once(api):
    await api.EnsurePeer(peer_id="ada")
    for content in ("Ada rows.", "ada rows"):
        await api.CreateConclusions(conclusions=[{"observed_id": "ada", "content": content}])

    assert [(b.content, b.times_derived) for b in await api.beliefs("ada")] == [("Ada rows.", 2)]
