"""No text costs its reader much more than a fixed amount of CPU for each character.

The texts repeat a short unit, which is what makes a pattern backtrack or a loop start over.
"""

import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from peerage.v1.messages_pb2 import AddMessagesRequest, ToolActivity
from peerage_context.index.passages import located_passages
from peerage_context.index.terms import terms_of
from peerage_context.ranking.query import parse_query
from peerage_deriver.excerpts.selection import excerpts_in
from peerage_deriver.extraction.grounding import ground
from peerage_deriver.extraction.notes import notes_in
from peerage_deriver.memory.expiry import day_spoken_of, expiry_of
from peerage_deriver.repeats.keys import repeat_key
from peerage_deriver.sessions.own_words import own_sentences, pasted_passages
from peerage_deriver.summaries import outlines
from peerage_dialectic.evidence.lines import snippet
from peerage_dialectic.reasoning.citations import CitationCheck
from peerage_domain.errors import InvalidArgument
from peerage_domain.text.markers import without_injected
from peerage_domain.text.secrets import mask_secrets
from peerage_domain.text.words import content_words
from peerage_gateway.bodies import parse_json
from peerage_gateway.files.text import text_of
from peerage_gateway.proxy.history import read_history
from peerage_ingest.document_pieces import pieces_of
from peerage_ingest.messages.metadata_secrets import mask_metadata
from peerage_ingest.messages.tool_messages import masked, readable
from peerage_models.chat.json_repairs import loads_leniently
from peerage_models.chat.think_tags import StreamFilter
from peerage_models.tokens import count_tokens
from peerage_runtime.rpc.decoder import decode
from peerage_store.reads.filters import Resource, compile_filter
from tests.harness.cpu import baseline, cpu_of
from tests.system.fuzz.strategies import EXAMPLES
from tests.system.fuzz.test_model_replies import GROUNDS, NOTE

CHARS = 8000
NOW = datetime(2025, 1, 1, tzinfo=UTC)
ROLES = "system", "user", "assistant", "user"
PIECES = [
    *"a1 \n\t\r.,:;-*_=/\\'\"`()[]{}<>“”。我😀\u0301",
    *("I ", "Aa ", "and ", "not ", "Dr. ", "```", "<pre>", "</pre>", "<think>", "</think>"),
    *("<memories>", "## Goal\n", "in May ", "last week ", "2024-", "password", "token=", "sk-"),
    *("eyJ", "://", "curl ", "-----BEGIN PRIVATE KEY-----", '{"a":', '["a', "said: ", "\x1a\x02"),
]


def streamed(text):
    thinking, citations = StreamFilter(wary=False), CitationCheck({1: "bees"})
    for at in range(0, len(text), 4):
        citations.feed(thinking.feed(text[at : at + 4]))
    thinking.finish()


def as_tool_call(text):
    readable(masked(ToolActivity(calls=[{"id": "1", "name": "run", "arguments": text}])))


def as_filter(text):
    conditions = {"metadata": {"a": {"in": text.split()[:1000]}}, "peer_id": text}
    compile_filter(Resource.MESSAGE, json.dumps(conditions))


def as_chat(text):
    read_history({"messages": [{"role": role, "content": text} for role in ROLES]})


def as_note(text):
    for note in notes_in({"notes": [NOTE | {"text": text, "cues": [text], "entities": [text]}]}):
        ground(note, GROUNDS)


# With the baselines that each may take: several times what its worst known text does.
READERS = {
    "tokens": (count_tokens, 15),
    "masking": (lambda text: mask_secrets(f"token {text}"), 20),
    "metadata": (lambda text: mask_metadata(json.dumps({"token": text.split()})), 40),
    "tool call": (as_tool_call, 20),
    "sentences": (own_sentences, 30),
    "pasted text": (pasted_passages, 15),
    "injected recall": (lambda text: without_injected(f"memory {text}"), 10),
    "excerpts": (excerpts_in, 100),
    "dates": (lambda text: (day_spoken_of(text, NOW), expiry_of(text, NOW)), 60),
    "words": (lambda text: (content_words(text), repeat_key(text), terms_of(text)), 20),
    "passages": (located_passages, 15),
    "question": (lambda text: parse_query(text, {}, NOW.date()), 20),
    "evidence": (lambda text: snippet(text, "bees", 50), 30),
    "filter": (as_filter, 10),
    "proxied chat": (as_chat, 10),
    "document": (lambda text: list(pieces_of(text)), 30),
    "JSON body": (lambda text: parse_json(text.encode() * 5), 10),
    "JSON file": (lambda text: text_of(text.encode(), "application/json", ""), 10),
    "Protobuf body": (lambda text: decode(AddMessagesRequest, text.encode() * 5), 20),
    "model's JSON": (lambda text: loads_leniently(f'{{"notes": [{text}'), 60),
    "model's note": (as_note, 30),
    "model's stream": (streamed, 20),
    "model's outline": (lambda text: outlines.render(outlines.outline_of(text), 500), 10),
}


def repeating(opening, unit):
    return f"{opening}{unit * (CHARS // len(unit))}x"


units = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join)


@pytest.mark.parametrize("name", READERS)
@settings(
    max_examples=EXAMPLES // 4,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate],
)
@given(st.sampled_from(["", *PIECES]), units)
@example("", "{")
@example("a", " ")
@example("", "-")
def test_cost_is_bounded_for_each_character(name, opening, unit):
    reader, baselines = READERS[name]

    def read(text):
        with suppress(InvalidArgument, *[ValueError, RecursionError] * (name == "model's JSON")):
            reader(text)

    # The first reading may load a vocabulary, or meet a garbage collection.
    costs = (cpu_of(read, repeating(opening, unit)) / baseline() for _ in range(2))
    assert any(cost < baselines for cost in costs)
