"""What a query is read to be about."""

from datetime import date

import pytest

from peerage_context.ranking.query import parse_query, possible_names

PEERS = ["ada", "ben", "cy", "will", "travel", "田中"]


def read(query):
    named = {word: PEERS.index(word) for word in possible_names(query) if word in PEERS}
    return parse_query(query, named, date(2024, 5, 15))


@pytest.mark.parametrize(
    ("query", "speakers", "meaning"),
    [
        ("Where is Ada Lovelace's dog?", ["ada"], "Where is my dog?"),
        ("where is @ada_lovelace's dog?", ["ada"], "where is my dog?"),
        ("Where did Ada, Ben, and Cy go?", ["ada", "ben", "cy"], "Where did we go?"),
        ("What did Ben say about Ada?", ["ben"], "What did I say about Ada?"),
        ("Will's dog is how old?", ["will"], "my dog is how old?"),
        ("Will it rain?", [], None),
        ("What did I tell Ada about the lease?", [], None),
        ("What are my travel plans?", [], None),
        ("Ada?", ["ada"], None),
        ("田中さんの猫の名前は何ですか", ["田中"], None),
        ("Ada最喜欢吃什么水果", ["ada"], None),
    ],
)
def test_the_peers_that_a_query_is_about_are_its_speakers(query, speakers, meaning):
    question = read(query)

    assert [PEERS[key] for key in sorted(question.speakers)] == speakers
    assert question.meaning == (meaning or query)


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("Can you find me a hotel?", True),
        ("What is the best way to learn Greek?", True),
        ("Could you tell me where I can swim?", True),
        ("Could you tell me where I live?", False),
        ("Can you tell me what Ada's dog is called?", False),
        ("Who is my best friend?", False),
        ("What is my best time for 10k?", False),
    ],
)
def test_a_polite_question_of_fact_is_no_request_for_advice(query, advice):
    assert read(query).wants_advice == advice


def test_tell_me_does_not_make_a_query_about_the_asker():
    assert not read("Tell me about the outage").about_asker
    assert read("Tell me about my outage").about_asker


@pytest.mark.parametrize(
    ("query", "literal"),
    [
        ("What is getUser for?", True),
        ("What is in config.yaml now?", True),
        ("Which iPhone plays YouTube on macOS?", False),
    ],
)
def test_an_identifier_is_told_from_a_brand(query, literal):
    assert read(query).literal == literal
