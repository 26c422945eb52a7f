"""`peerage eval` on lives, and the floor for briefings with no model."""

import json

import pytest

from peerage_cli.evaluation.corpus import BadData
from peerage_cli.evaluation.formats import read_corpora
from tests.harness.programs import ROOT
from tests.harness.stack import run_cli

# Model-written and model-labelled.
LIVES = ROOT / "bench" / "lives.json"


def fact(name, kind, **rest):
    return {"id": name, "kind": kind, "says": f"About {name}", "match": name, **rest}


def session(day, *texts):
    messages = [{"role": "user", "text": text} for text in texts]
    return {"id": f"s{day}", "at": f"2025-03-0{day}T09:00:00Z", "messages": messages}


LIFE = {
    "id": "bo",
    "user": "bo",
    "sessions": [
        session(1, "I am allergic to peanuts.", "I live in Oslo."),
        session(2, "I live in Bergen now.", "I keep bees."),
    ],
    "facts": [
        fact("peanuts", "current", vital=True),
        fact("bergen", "current"),
        fact("bees", "current"),
        fact("untold", "current"),
        fact("oslo", "stale", replaced_by="bergen"),
        fact("llama", "junk"),
    ],
    "turns": [
        {"text": "find me a cafe", "needs": ["bergen", "untold"], "avoids": ["oslo", "llama"]},
        {"text": "order more hives", "needs": ["bees", "peanuts"], "avoids": []},
    ],
}


def saved(folder, *items):
    (path := folder / "lives.json").write_text(json.dumps(items))
    return path


async def evaluated(stack, api, path, *options):
    given = "--url", stack.grpc_address, "--name", api.workspace
    code, printed, errors = await run_cli("eval", path, *given, *options, COLUMNS=200)
    assert code == 0, errors
    return json.loads(printed) if "--json" in options else printed


async def test_each_measure_is_counted_and_a_second_run_agrees(stack, api, tmp_path):
    path = saved(tmp_path, LIFE)

    report = await evaluated(stack, api, path, "--json", "--shuffle")
    printed = await evaluated(stack, api, path, "--misses")

    expected = {"kept": 75, "stale": 100, "junk": 0, "served": 75, "vital": 100, "misled": 50}
    assert {measure: report[measure] for measure in expected} == expected
    assert report["shuffled"] == {"served": 75, "vital": 100, "misled": 50}
    rows = [line.split() for line in printed.splitlines()]
    assert {row[0]: float(row[1]) for row in rows[-6:]} == expected
    assert ["served", "bo", "About", "untold", "find", "me", "a", "cafe"] in rows


@pytest.mark.slow
@pytest.mark.timeout(1200)
async def test_briefings_with_no_model_stay_above_the_floor_and_ranking_adds(stack, api):
    report = await evaluated(stack, api, LIVES, "--json", "--shuffle", "--backlog")

    assert report["served"] >= max(55, report["shuffled"]["served"] + 8)
    assert report["vital"] >= 55
    assert report["misled"] <= 33


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"turns": [{"text": "hi", "needs": ["nope"]}]}, "nope is the id of no fact"),
        ({"facts": [fact("(", "junk")], "turns": []}, "match is not a regular expression"),
        ({"sessions": []}, "sessions"),
    ],
)
def test_a_faulty_life_is_refused_with_the_cause(tmp_path, change, cause):
    with pytest.raises(BadData, match=f"item 1: .*{cause}"):
        list(read_corpora(saved(tmp_path, LIFE | change)))
