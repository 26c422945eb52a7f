from peerage_deriver.memory.similarity import Neighbourhood
from peerage_deriver.reconciliation.candidates import MIN_LONG_SHOTS, Nominator
from peerage_deriver.reconciliation.rules import Belief
from peerage_domain.memory import Level, Origin
from tests.memory.scripts import on

CROWD = ["heron marsh", "otter river", "lynx ridge", "crane field", "badger wood"]


def belief(key, text, **fields):
    return Belief(key, key, 1, text, Level.EXPLICIT, Origin.MODEL, on(1), on(1), key, **fields)


def asked(new, rival, similarity, crowd_similarity, **crowd_fields):
    """Whether the pair is asked about, in a batch whose long shots are all taken."""
    crowd = [belief(10 + n, f"u saw a {text}", **crowd_fields) for n, text in enumerate(CROWD)]
    pair = belief(1, rival), belief(100, new)
    batch = [Neighbourhood(pair[1], {pair[0]: similarity} | dict.fromkeys(crowd, crowd_similarity))]
    batch += [
        Neighbourhood(belief(300 + n, f"u owns {n} cats"), {belief(200 + n, "u has pets"): 0.6})
        for n in range(MIN_LONG_SHOTS)
    ]
    return pair in Nominator("u", set()).pairs(batch)


def test_one_more_of_a_kind_is_only_a_long_shot_however_alike():
    assert not asked("u saw a fox in the park", "u saw a stag on the moor", 0.9, 0.88)


def test_a_rival_that_stands_out_from_the_crowd_is_always_asked_about():
    assert asked("u replaced Debian with Fedora", "u's laptop runs Debian", 0.7, 0.3)


def test_a_value_that_keeps_changing_is_asked_about_though_it_is_a_crowd():
    assert asked("u weighs 79.5 kg", "u weighs 81.2 kg", 0.95, 0.94)
    assert asked("u's build is green", "u's build is red", 0.9, 0.89)


def test_what_has_been_replaced_is_no_crowd():
    assert asked("u saw a fox in the park", "u saw a stag on the moor", 0.9, 0.88, replaced_by=1)
