"""Keyword search is blind to how a word was typed or encoded."""

from hypothesis import given
from hypothesis import strategies as st

from peerage_context.index.terms import terms_of, terms_to_find

SAME = [
    ("caf\u00e9", "cafe\u0301", "CAFE", "ｃａｆｅ", "caf&eacute;", "caf%C3%A9", "caf\\u00e9"),
    ("confidential", "con\u00adfiden\u200btial", "conﬁdential", "𝐜𝐨𝐧𝐟𝐢𝐝𝐞𝐧𝐭𝐢𝐚𝐥"),
    ("Straße", "STRASSE"),
    ("İstanbul", "i\u0307stanbul", "ıstanbul"),
    ("οδός", "ΟΔΟΣ"),
    ("ёлка", "елка", "ЁЛКА", "е\u0301лка"),
    ("Ọ\u0300yọ\u0301", "oyo"),
    ("O'Brien", "O’Brien", "obrien"),
    ("12,500", "12500", "12\u202f500", "١٢٥٠٠"),
    ("أحمد", "احمد", "أَحْمَد"),
    ("کیک", "كيك"),
    ("リンゴ", "ﾘﾝｺﾞ", "りんご"),
    ("wi-fi", "wi\u2011fi", "wifi"),
]


async def test_each_spelling_of_a_word_finds_all_the_others_and_nothing_else(api):
    await api.say("s", "ada", *(spelling for word in SAME for spelling in word))

    for word in SAME:
        for spelling in word:
            found = await api.found(spelling, skip_steps=["meaning", "neighbours"])
            assert set(found) == set(word), spelling


def test_marks_that_make_another_word_are_kept():
    for one, other in (("बेटा", "बेटी"), ("かき", "かぎ"), ("1,5", "15"), ("C++", "C")):
        assert terms_of(one) != terms_of(other)


def test_a_query_still_finds_a_word_as_an_earlier_version_indexed_it():
    assert {"ёлка", "елка"} <= set(terms_to_find("ёлка"))


@given(st.text() | st.lists(st.sampled_from(["&#", "x", "d800", ";", "\\u", "%ED"])).map("".join))
def test_any_text_is_found_by_its_own_terms(text):
    assert set(terms_of(text)) <= set(terms_to_find(text))
    assert "\ud800" not in "".join(terms_of(text))
