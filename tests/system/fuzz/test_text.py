"""What reads people's words takes any text, and keeps its promise about it."""

import json
from datetime import date
from itertools import pairwise

import pytest
from hypothesis import strategies as st

from peerage_context.index.passages import passages_of
from peerage_context.index.terms import terms_of
from peerage_context.ranking.query import parse_query, possible_names
from peerage_deriver.excerpts.selection import excerpts_in
from peerage_deriver.memory.expiry import day_spoken_of, expiry_of
from peerage_deriver.sessions.own_words import blank_open_block, foreign_spans, own_sentences
from peerage_domain.text.markers import blanked
from peerage_domain.text.pieces import cut
from peerage_domain.text.secrets import mask_secrets
from peerage_domain.text.sentences import sentences
from peerage_ingest.messages.metadata_secrets import mask_metadata
from tests.system.fuzz.strategies import fuzz, moments, spliced

pytestmark = pytest.mark.slow

PROSE = spliced(
    [
        *("I live in Oslo", "I'm", "never", "my wife", "thanks", "but", "Dr.", "e.g.", "3.5", "İ"),
        *(
            "我喜欢茶",
            "。",
            ".",
            "?",
            "!",
            "…",
            "\n",
            "\n\n",
            "\r\n",
            "- ",
            "1. ",
            "> ",
            '"',
            "“",
            "”",
        ),
        *("```", "`", "<memory-context>", "</memory-context>", "<prior_memory_file>", "§"),
        *("[continued] ", "[Tool]", "Ada wrote:", "From: a@b.c", "https://a.example/b.c?d"),
    ],
    most=25,
)
DATES = spliced(
    [
        *("yesterday", "tomorrow", "today", "tonight", "last", "next", "this", "in", "on", "until"),
        *("for", "ago", "since", "between", "and", "the", "of", "week", "weekend", "month", "year"),
        *(
            "days",
            "weeks",
            "months",
            "years",
            "Friday",
            "February",
            "Dec",
            "summer",
            "winter",
            "Q4",
        ),
        *("0", "2", "29", "31st", "0000", "9999", "99999999999", "²", "٣", "2024-02-30", "1/2/24"),
        *("I am sick", "I'm away", "ada", "when", "right now", "in 999 years", "999 weeks ago"),
    ]
)
SECRETS = spliced(
    [
        *("password", "my pin is", "api_key", "token", "Bearer", "=", ":", '"', "'", "\n", "sk-"),
        *("hunter2", "a1B2c3D4e5F6g7H8i9J0k1L2", "4111 1111 1111 1111", "٤", "postgres://u:", "@h"),
        *("-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"),
    ]
)


@fuzz(PROSE)
def test_sentences_are_exact_ordered_and_apart(text):
    for found in (sentences(text), own_sentences(text)):
        assert all(s.text == text[s.start : s.end] != "" for s in found)
        assert all(one.end <= other.start for one, other in pairwise(found))


@fuzz(PROSE)
def test_nothing_is_told_from_foreign_text(text):
    foreign = foreign_spans(text)

    assert len(blanked(text, foreign)) == len(text)
    for told in excerpts_in(text):
        assert not any(start <= told.start and told.end <= end for start, end in foreign)


@fuzz(PROSE, PROSE)
def test_a_block_left_open_moves_nothing_in_the_next_chunk(first, second):
    _, opening = blank_open_block("", first)

    assert len(blank_open_block(opening, second)[0]) == len(second)


@fuzz(PROSE, st.integers(1, 40))
def test_a_document_is_cut_without_loss(text, most):
    pieces = cut(text, most)

    assert "".join(pieces) == text
    assert max(map(len, pieces)) <= most


@fuzz(PROSE)
def test_the_index_gets_no_empty_term_and_no_made_up_word(text):
    assert all(terms_of(text))
    assert all(word in text for passage in passages_of(text) for word in passage.split())


@fuzz(DATES, moments)
def test_a_date_is_read_or_passed_over_at_any_time(text, said_at):
    day, expiry = day_spoken_of(text, said_at), expiry_of(text, said_at)

    assert day is None or isinstance(day, date)
    assert expiry is None or expiry.tzinfo


@fuzz(DATES | PROSE, st.dates())
def test_any_question_is_read(query, today):
    peers = {name: key for key, name in enumerate(possible_names(query))}

    question = parse_query(query, peers, today)

    assert question.speakers <= set(peers.values())
    assert all(period.first <= period.last for period in question.periods)


@fuzz(SECRETS, SECRETS)
def test_a_key_is_masked_whatever_surrounds_it(before, after):
    key = "ghp_" + "Zx9Yw8Vu7Ts6" * 3

    assert key not in mask_secrets(f"{before} {key} {after}")


@fuzz(st.dictionaries(SECRETS, SECRETS | st.lists(SECRETS, max_size=2) | st.integers(), max_size=3))
def test_masking_keeps_the_shape_of_metadata(metadata):
    masked = json.loads(mask_metadata(json.dumps(metadata)))

    assert {k: type(v) for k, v in masked.items()} == {k: type(v) for k, v in metadata.items()}
