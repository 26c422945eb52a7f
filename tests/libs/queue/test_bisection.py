import random

from hypothesis import given
from hypothesis import strategies as st

from peerage_queue import policy
from peerage_queue.bisection import MAX_SETBACKS, PROOF, Bisection, Culprit, NoCulprit
from peerage_queue.item_filter import Item
from peerage_queue.kinds import PURGE_ORDER
from peerage_queue.outcomes import Fault, Retry


def searched(count, fails, fault=Fault.UNKNOWN, answered=True):
    """The verdict, and the number of trials."""
    items, state, trials = [Item.message(key) for key in range(count)], Bisection(True), 0
    while isinstance(state, Bisection):
        state, trials = Bisection.from_json(state.to_json()), trials + 1
        if fails({item.key for item in state.on_trial}):
            state = state.failed(Retry("no", fault=fault))
        else:
            state = state.passed(items, answered=answered)
    return state, trials


@given(st.integers(1, 300), st.data())
def test_a_failing_item_is_found_by_halving(count, data):
    bad = data.draw(st.sets(st.integers(0, count - 1), min_size=1))

    verdict, trials = searched(count, lambda keys: keys & bad)

    assert verdict == Culprit(Item.message(min(bad)), "no")
    assert trials <= 1 + count.bit_length() + len(PROOF)


@given(st.integers(1, 40), st.integers(0, 20), st.integers(1, 20))
def test_no_item_is_blamed_whenever_an_outage_starts_and_ends(count, start, length):
    clock = iter(range(1000))

    verdict, _ = searched(count, lambda _: start <= next(clock) < start + length)

    assert isinstance(verdict, NoCulprit)


@given(st.integers(1, 40), st.lists(st.booleans(), min_size=2, max_size=5))
def test_no_item_is_blamed_for_some_dead_servers_behind_a_balancer(count, dead):
    clock = iter(range(1000))

    verdict, _ = searched(count, lambda _: dead[next(clock) % len(dead)])

    assert isinstance(verdict, NoCulprit)


def test_failures_at_random_seldom_look_like_an_items():
    chance = random.Random(1)

    verdicts = [searched(8, lambda _: chance.random() < 0.5)[0] for _ in range(4000)]

    assert sum(isinstance(verdict, Culprit) for verdict in verdicts) <= 3


def test_a_rate_limit_or_a_control_that_called_no_model_blames_no_item():
    assert searched(4, bool, Fault.OUTSIDE)[0] is NoCulprit.CONTROL_FAILED
    assert searched(4, bool, answered=False)[0] is NoCulprit.CONTROL_FAILED


def test_a_purge_is_never_passed():
    assert not policy.CAN_SKIP_ITEMS.intersection(PURGE_ORDER)


@given(st.integers(0, 199), st.randoms(use_true_random=False))
def test_a_search_for_a_refused_text_outlasts_other_failures(bad, dice):
    items, state = [Item.message(key) for key in range(200)], Bisection(True, refused=True)
    while isinstance(state, Bisection):
        for _ in range(dice.randint(0, MAX_SETBACKS)):
            state = state.failed(Retry("slow", fault=dice.choice([Fault.UNKNOWN, Fault.OUTSIDE])))
        refusal = Retry("no", fault=Fault.INPUT)
        is_bad = items[bad] in state.on_trial
        state = state.failed(refusal) if is_bad else state.passed(items, answered=True)

    assert state == Culprit(items[bad], "no")
