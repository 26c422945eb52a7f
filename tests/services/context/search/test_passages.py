"""The passage that a hit matched in, and how relevant it is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerage_context.index.passages import located_passages, passages_to_embed
from peerage_domain.text.markers import without_injected
from tests.harness.api import refused

FILLER = "The committee reviewed the quarterly figures and found them in order. " * 160
FLOOR = 0.3


@pytest.mark.parametrize(
    ("query", "needle"),
    [
        ("What is the gate code?", "The gate code is 4471."),
        ("clothing for dogs", "A greyhound needs a warm coat in winter. " * 8),
        ("parse_header", "\n```python\ndef parse_header(): ...\n```\n"),
    ],
)
async def test_a_match_deep_in_a_long_message_comes_with_its_place(busy, query, needle):
    recalled = "<memory-context>The gate code was 1234.</memory-context>"
    await busy.say("s", "ada", f"🦉 Notes. {recalled} {FILLER}{needle} {FILLER}")

    hits = (await busy.SearchMessages(query=query)).hits
    hit = max(hits, key=lambda hit: hit.relevance)

    assert needle.strip()[:20] in hit.passage.text
    assert hit.message.content[hit.passage.start : hit.passage.end] == hit.passage.text
    assert len(hit.passage.text) <= 600 < hit.passage.start


PARTS = ["Word. ", "word " * 130, "\n", "\r\n", " ", "- item", "```", "猫。", "<memory-context>"]


@given(st.lists(st.sampled_from([*PARTS, "</memory-context>"]), max_size=20).map("".join))
def test_passages_lie_in_order_and_are_numbered_as_the_index_numbers_them(content):
    passages = located_passages(content)

    edges = [edge for passage in passages for edge in passage[:2]]
    assert edges == sorted(edges)
    assert all(content[p.start] + content[p.end - 1] == p.text[0] + p.text[-1] for p in passages)
    embedded = {p.chunk: p.text for p in passages if p.chunk is not None}
    assert embedded == dict(enumerate(passages_to_embed(without_injected(content))))


async def test_one_floor_drops_the_hits_for_nonsense_and_keeps_real_matches(busy):
    await busy.say("s", "ada", "My greyhound sleeps on the sofa.", "The log shows ERR-4012 twice.")

    for nonsense in ("xqzt blorf wibble", "medieval tax law in Burgundy"):
        assert await busy.found(nonsense)
        assert await busy.found(nonsense, min_relevance=FLOOR) == []
    for query, word in (("Where does the dog sleep?", "greyhound"), ("ERR-4012", "log")):
        assert word in (await busy.found(query, min_relevance=FLOOR))[0]
    for bad in (-0.1, 1.5, float("nan")):
        with refused("INVALID_ARGUMENT", "min_relevance"):
            await busy.found("dog", min_relevance=bad)


async def test_a_relevance_does_not_depend_on_the_other_hits(api):
    async def relevance():
        hits = (await api.SearchMessages(query="green tea from Kyoto", limit=100)).hits
        return next(hit.relevance for hit in hits if hit.message.content == "I like tea.")

    await api.say("s", "ada", "I like tea.")
    alone = await relevance()
    await api.say("t", "ada", *(f"Green tea from Kyoto, lot {n}." for n in range(60)))

    assert await relevance() == alone


async def test_a_reply_is_as_relevant_as_the_question_that_it_answers(busy):
    await busy.say("s", "ben", "How long have you been doing pottery?")
    await busy.say("s", "ada", "Seven years now.")

    assert "Seven years now." in await busy.found("Who has been doing pottery?", min_relevance=0.5)


async def test_conclusions_have_a_relevance_and_a_floor_too(api):
    await api.EnsurePeer(peer_id="ada")
    facts = ["Plays the cello", "Owns a greyhound"]
    await api.CreateConclusions(conclusions=[{"observed_id": "ada", "content": c} for c in facts])

    (hit,) = (await api.SearchConclusions(query="musical instrument", min_relevance=FLOOR)).hits

    assert (hit.conclusion.content, FLOOR <= hit.relevance < 1) == ("Plays the cello", True)


async def test_skipping_passages_changes_no_hit(busy):
    await busy.say("s", "ada", "My greyhound sleeps on the sofa.", "The log shows ERR-4012 twice.")

    whole = (await busy.SearchMessages(query="greyhound")).hits
    quick = (await busy.SearchMessages(query="greyhound", skip_passages=True)).hits

    assert [(hit.message, hit.score) for hit in quick] == [(h.message, h.score) for h in whole]
    assert whole[0].passage.text
    assert not any(hit.HasField("passage") or hit.relevance for hit in quick)
