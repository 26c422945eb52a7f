import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerage_dialectic.reasoning.citations import CitationCheck
from peerage_gateway.console.citations import split_at_citations

SHOWN = {1: "one", 2: "two", 3: "it reads argv[0]"}


@pytest.mark.parametrize(
    ("written", "checked"),
    [
        ("Oslo [1].", "Oslo [1]."),
        ("Oslo[9].", "Oslo."),
        ("Oslo [1, 9; 2].", "Oslo [1][2]."),
        ("Oslo [2-4]", "Oslo [2][3]"),
        ("It reads argv[0] [3].", "It reads argv[0] [3]."),
        ("Oslo[1][2].", "Oslo [1][2]."),
        (
            "Use argv[9], my_list[9] or `arr[9] + [7]` [9].",
            "Use argv[9], my_list[9] or `arr[9] + [7]`.",
        ),
        ("```\nx = [9]\n```\nSo [9].", "```\nx = [9]\n```\nSo."),
        ("[a link](x) and [", "[a link](x) and ["),
    ],
)
def test_only_citations_of_what_was_shown_are_kept(written, checked):
    assert CitationCheck(SHOWN).whole(written) == checked


@given(
    st.lists(st.sampled_from(["[", "]", "0", "1", "9", ", ", " ", "-", "argv", "`", "[2]", "[7]"]))
)
def test_how_a_stream_is_cut_makes_no_difference(pieces):
    streamed, whole = CitationCheck(SHOWN), CitationCheck(SHOWN)

    text = "".join(map(streamed.feed, pieces)) + streamed.finish()

    assert (text, streamed.cited) == (whole.whole("".join(pieces)), whole.cited)


def test_an_index_in_code_cites_nothing():
    check = CitationCheck(SHOWN)

    answer = check.whole("Read argv[1] or `x = [1]` in Oslo[2][3].")

    assert check.cited == {2, 3}
    assert split_at_citations(answer)[1::2] == ["2", "3"]
