"""An import says what learning it will take, before it sends anything."""

import json

import pytest

from peerage_deriver.rederive.sample import MAX_SESSIONS
from tests.harness.estimates import (
    ANSWER,
    PLACES,
    THINGS,
    noting,
    spent,
    unmetered,
)
from tests.harness.programs import dead_address
from tests.libs.importer.sources import MARCH, chatgpt_conversation, zipped

PRICED = {"PEERAGE_PRICES": json.dumps({"m": {"input": 2, "output": 10}})}


def export_of(folder, sessions, exchanges):
    conversations = []
    for session in range(sessions):
        said = []
        for n in range(session * exchanges, (session + 1) * exchanges):
            told = f"I own a {THINGS[n % 8]} that I bought in {PLACES[n % 7]} in {1700 + n}."
            when = {"create_time": MARCH + 60 * n}
            said += [("user", [told], when), ("assistant", [ANSWER], when)]
        conversations.append(chatgpt_conversation(f"c{session}", *said))
    return zipped(folder / "chatgpt.zip", {"conversations.json": conversations})


@pytest.mark.parametrize(
    ("sessions", "exchanges"),
    [
        (3, 6),
        pytest.param(2, 100, marks=pytest.mark.slow),
        pytest.param(MAX_SESSIONS + 10, 2, marks=pytest.mark.slow),
    ],
)
async def test_the_estimate_is_near_what_the_import_then_spends(
    model_api, model, through, tmp_path, sessions, exchanges
):
    off = {"enabled": False}
    await model_api.UpdateWorkspace(configuration={"dream": off, "summary": off})
    model.on("deriver", "extract", noting)
    model.on("deriver", "reconcile", lambda call: unmetered({"replaced": []}))
    export = export_of(tmp_path, sessions, exchanges)

    foretold = (await through(model_api, "import", export, "--dry-run"))["learning"]
    assert not model.calls
    assert (await through(model_api, "import", export))["learning"] == foretold
    await model_api.settle()

    used = await spent(model_api)
    print(foretold, used)
    total = foretold["total"]
    assert [each["task"] for each in foretold["tasks"]] == ["extract", "reconcile"]
    assert int(total["inputTokens"]) + int(total["outputTokens"]) == pytest.approx(
        sum(sent + received for _, sent, received in used.values()), rel=0.35
    )


def test_a_dry_run_with_no_server_takes_this_machines_prices(peerage, tmp_path, monkeypatch):
    export = export_of(tmp_path, 1, 30)
    monkeypatch.delenv("PEERAGE_URL", raising=False)

    def learning(*more):
        return json.loads(peerage("import", export, "--dry-run", "--json", *more).stdout)[
            "learning"
        ]

    assert "cost" not in learning()["total"]
    assert [each["task"] for each in learning("--no-learn")["tasks"]] == ["summarize"]
    with dead_address() as address:
        assert learning("--url", address) == learning() | {"currency": ""}
        model = {"PEERAGE_LLM_BASE_URL": f"http://{address}", "PEERAGE_LLM_MODEL": "m"}
        for name, value in (PRICED | model).items():
            monkeypatch.setenv(name, value)
        total = learning()["total"]
        printed = " ".join(peerage("import", export, "--dry-run").stdout.split())

    cost = (int(total["inputTokens"]) * 2 + int(total["outputTokens"]) * 10) / 1e6
    assert total["cost"] == pytest.approx(cost)
    assert f"output tokens, for {cost:.4f} USD." in printed
