"""The times that a question names."""

from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerage_deriver.memory.expiry import day_spoken_of
from peerage_domain.text.dates import periods_in

WEDNESDAY = date(2024, 5, 15)


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("on 7 May, 2023", "2023-05-07", "2023-05-07"),
        ("on May 7th 2023", "2023-05-07", "2023-05-07"),
        ("2023-05-07", "2023-05-07", "2023-05-07"),
        ("in February 2024", "2024-02-01", "2024-02-29"),
        ("last March", "2024-03-01", "2024-03-31"),
        ("last May", "2023-05-01", "2023-05-31"),
        ("last winter", "2023-12-01", "2024-02-29"),
        ("during 2022", "2022-01-01", "2022-12-31"),
        ("yesterday", "2024-05-14", "2024-05-14"),
        ("last Wednesday", "2024-05-08", "2024-05-08"),
        ("last week", "2024-05-06", "2024-05-12"),
        ("last weekend", "2024-05-11", "2024-05-12"),
        ("last month", "2024-04-01", "2024-04-30"),
        ("this year", "2024-01-01", "2024-12-31"),
        ("two weeks ago", "2024-04-28", "2024-05-04"),
        ("in the last 10 days", "2024-05-05", "2024-05-15"),
        ("over the past month", "2024-04-15", "2024-05-15"),
        ("the day before yesterday", "2024-05-13", "2024-05-13"),
        ("three hours ago", "2024-05-15", "2024-05-15"),
        ("1.5 years ago", "2022-05-17", "2023-05-16"),
        ("at 2023-05-07T10:00:00Z", "2023-05-07", "2023-05-07"),
        ("on 2023/5/7", "2023-05-07", "2023-05-07"),
        ("on 25.12.2023", "2023-12-25", "2023-12-25"),
        ("on 12/25/2023", "2023-12-25", "2023-12-25"),
        ("在2023年5月7日的", "2023-05-07", "2023-05-07"),
        ("2023년 5월에", "2023-05-01", "2023-05-31"),
        ("on May 3-7, 2023", "2023-05-03", "2023-05-07"),
        ("from 3 to 7 May 2023", "2023-05-03", "2023-05-07"),
        ("between March and May 2023", "2023-03-01", "2023-05-31"),
        ("from November to February 2024", "2023-11-01", "2024-02-29"),
        ("in March of last year", "2023-03-01", "2023-03-31"),
        ("this June", "2024-06-01", "2024-06-30"),
        ("in Q3 2023", "2023-07-01", "2023-09-30"),
        ("last quarter", "2024-01-01", "2024-03-31"),
        ("since October", "2023-10-01", "2024-05-15"),
        ("since last week", "2024-05-06", "2024-05-15"),
        ("since Monday", "2024-05-13", "2024-05-15"),
        ("in the last week of August 2023", "2023-08-01", "2023-08-31"),
        ("ayer", "2024-05-14", "2024-05-14"),
        ("vor 3 Tagen", "2024-05-12", "2024-05-12"),
        ("since yesterday", "2024-05-14", "2024-05-15"),
        ("on Monday last week", "2024-05-06", "2024-05-06"),
        ("last\u00a0 week", "2024-05-06", "2024-05-12"),
    ],
)
def test_a_phrase_names_one_period(words, first, last):
    (period,) = periods_in(f"What happened {words}?", WEDNESDAY)

    assert (period.first.isoformat(), period.last.isoformat()) == (first, last)


def test_a_month_with_no_year_is_that_month_of_any_recent_year():
    periods = periods_in("in June", WEDNESDAY)

    assert {period.first.month for period in periods} == {6}
    assert len(periods) > 1


@pytest.mark.parametrize(
    "words",
    [
        "May I march?",
        "port 2023",
        "31 February 2024",
        "my last job",
        "01/02/2024",
        "2023-13-01",
        "this may help",
        "the last day of my trip",
        "our last night in Rome",
        "twenty-one days ago",
        "every Monday",
        "finished in two weeks",
    ],
)
def test_other_words_name_no_period(words):
    assert periods_in(words, WEDNESDAY) == []


WORDS = ["last", "past", "in", "the", "999", "29", "feb", "years", "week", "ago", "2024", "winter"]


@given(st.lists(st.sampled_from(WORDS), max_size=8), st.dates())
def test_a_period_never_ends_before_it_starts(words, today):
    assert all(period.first <= period.last for period in periods_in(" ".join(words), today))


def test_an_hour_does_not_end_a_range_of_days():
    assert periods_in("on May 3 - 5 pm", WEDNESDAY) == periods_in("on May 3", WEDNESDAY)


@pytest.mark.parametrize(
    "words", ["on 25.12.2023", "on May the 3rd 2023", "twelve days ago", "last Friday", "gestern"]
)
def test_learning_and_search_read_the_same_day(words):
    (period,) = periods_in(f"What happened {words}?", WEDNESDAY)

    assert day_spoken_of(f"I moved {words}", datetime(2024, 5, 15, tzinfo=UTC)) == period.first
