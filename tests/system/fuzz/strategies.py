"""Inputs that are nearly right, since those get furthest into a parser."""

import copy
import os
from datetime import UTC, timedelta, timezone

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

EXAMPLES = int(os.environ.get("PEERAGE_TEST_FUZZ_EXAMPLES", "40"))

TIMES = [
    *("2024-02-29T23:59:60Z", "2024-02-30", "0001-01-01T00:00:00+23:59", "0000-00-00", "24:00"),
    *("9999-12-31T23:59:59-23:59", "9999-12-31", "0001-01-01", "2024-03-31 02:30", "2024-W09-5"),
    *("2024-03-01T09:30:00+00:00:30", "1/2/24", "31/12/9999 11:59 PM", "1709285400", "1e30"),
]
AWKWARD = ["", " ", "\0", "\ud83d", "İ", "ß", "²", "٣", "%", "_", "\\", "'", "$1", "*", "/", "😀"]
NUMBERS = [0, -1, 1, 2**31 - 1, 2**31, 2**63 - 1, 2**63, 10**400, 0.5, 1e308, -1e18]


def fuzz(*strategies, cost=1):
    """`given`, with the number of examples that `make fuzz` raises. Dear tests run a share."""
    budget = settings(
        max_examples=max(5, EXAMPLES // cost), suppress_health_check=list(HealthCheck)
    )
    return lambda test: budget(given(*strategies)(test))


def spliced(pieces, most=12):
    """Text from a parser's own vocabulary, with noise between."""
    piece = (
        st.sampled_from(pieces) | st.sampled_from(pieces).map("{} ".format) | st.text(max_size=3)
    )
    return st.lists(piece, max_size=most).map("".join)


scalars = st.one_of(
    st.sampled_from([None, True, False, *NUMBERS, float("nan"), float("inf")]),
    st.sampled_from([*AWKWARD, *TIMES]),
    st.text(max_size=8),
)


def json_values(keys=("a", "")):
    names = st.sampled_from([*keys, *AWKWARD[:4]])
    return st.recursive(
        scalars,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
        max_leaves=6,
    )


any_json = json_values()
zones = st.sampled_from([UTC, timezone(timedelta(hours=14)), timezone(timedelta(hours=-12))])
moments = st.datetimes(timezones=zones)


@st.composite
def mutated(draw, sample):
    """A JSON object or array, with one to three of its parts replaced or removed."""
    value = copy.deepcopy(sample)
    for _ in range(draw(st.integers(1, 3))):
        if places := list(_places(value)):
            holder, key = places[draw(st.integers(0, len(places) - 1))]
            if draw(st.integers(0, 4)):
                holder[key] = draw(scalars | any_json)
            else:
                del holder[key]
    return value


@st.composite
def damaged(draw, data):
    """Bytes with one to three stretches overwritten, cut or added."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.sampled_from([0, 1, 1, 4, len(data)]))
        marks = st.sampled_from([b'"', b"\n", b"\r", b",", b"{", b"]", b"\0", b"\xff"])
        data = data[:start] + draw(marks | st.binary(max_size=4)) + data[end:]
    return data


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
