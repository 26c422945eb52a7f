"""An edit changes only the pieces beside it, whatever the text's shape."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerage_ingest.document_pieces import MAX_PIECE_CHARS, pieces_of

# What stands between runs of words, and the most words in a run.
SHAPES = {
    "paragraphs": (".\n\n", 80),
    "short items": ("\n\n", 5),
    "one paragraph": (". ", 20),
    "lines": ("\n", 10),
    "words": (" ", 1),
    "no spaces": ("。", 1),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_text_put_in_near_the_start_leaves_the_later_pieces_as_they_were(shape):
    chance, (gap, most) = random.Random(1), SHAPES[shape]
    runs = (chance.choices(range(10**5), k=chance.randint(1, most)) for _ in range(20_000 // most))
    text = gap.join(" ".join(f"w{word}" for word in run) for run in runs)
    before = set(pieces_of(text))

    for at in range(0, 2000, 400):
        after = pieces_of(f"{text[:at]} some new words {text[at:]}")
        assert 1 <= len(set(after) - before) <= 3
    assert len(before) > 50


@given(st.lists(st.tuples(st.text("ab。.\n ", max_size=6), st.integers(1, 900)), max_size=8))
def test_pieces_fit_and_hold_all_of_the_text(runs):
    text = "".join(run * times for run, times in runs)

    pieces = list(pieces_of(text))

    assert all(0 < len(piece) <= MAX_PIECE_CHARS for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_a_heading_stays_with_what_it_heads():
    first, second = "One. " * 30, "Two. " * 30

    pieces = list(pieces_of(f"# A\n\n{first}\n\n## B\n\n{second}"))

    assert pieces == [f"# A\n\n{first}".strip(), f"## B\n\n{second}".strip()]
