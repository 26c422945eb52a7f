"""Reading history again is priced first, and nothing is spent unasked."""

import asyncio
import json
import os
import pty
import sys

import pytest

from peerage_deriver.rederive.sample import MAX_SESSIONS
from tests.harness.api import refused
from tests.harness.deriver_scripts import on, tell
from tests.harness.estimates import ANSWER, PLACES, THINGS, noting, spent, unmetered
from tests.harness.stack import environment, run_cli


@pytest.mark.parametrize(
    ("sessions", "exchanges"),
    [
        (3, 6),
        pytest.param(2, 60, marks=pytest.mark.slow),
        pytest.param(MAX_SESSIONS + 10, 1, marks=pytest.mark.slow),
    ],
)
async def test_the_estimate_is_near_what_the_ledger_then_records(
    model_api, model, sessions, exchanges
):
    api = model_api
    await api.UpdateWorkspace(configuration={"dream": {"enabled": False}})
    model.on("deriver", "extract", noting)
    model.on("deriver", "reconcile", lambda call: unmetered({"replaced": []}))
    for session in range(sessions):
        messages = []
        for n in range(session * exchanges, (session + 1) * exchanges):
            told = f"I own a {THINGS[n % 8]} that I bought in {PLACES[n % 7]} in {1900 + n}."
            for peer, text in (("ada", told), ("assistant", ANSWER)):
                messages.append(
                    {"peer_id": peer, "content": text, "created_at": on(1 + n // 28, 1 + n % 28)}
                )
        for start in range(0, len(messages), 100):
            await api.AddMessages(session_id=f"s{session}", messages=messages[start : start + 100])
    await api.settle()
    before, held = await spent(api), await api.beliefs("ada")

    estimate = await api.EstimateRederive()

    await api.settle()
    assert (await spent(api), await api.beliefs("ada")) == (before, held)
    assert (estimate.session_count, estimate.message_count) == (sessions, 2 * sessions * exchanges)
    await api.Rederive()
    await api.settle()
    used = {
        task: [now - then for now, then in zip(figures, before.get(task, (0, 0, 0)), strict=True)]
        for task, figures in (await spent(api)).items()
    }
    print(estimate, used)
    extract, reconcile = estimate.tasks
    assert (extract.task, reconcile.task) == ("extract", "reconcile")
    assert extract.calls == used["extract"][0]
    total = [estimate.total.calls, estimate.total.input_tokens, estimate.total.output_tokens]
    assert total == pytest.approx(
        [sum(each) for each in zip(*used.values(), strict=True)], rel=0.35
    )


async def test_an_estimate_needs_no_model_and_keeps_to_what_is_named(api):
    await api.say("one", "ada", *(f"I own {n} hives." for n in range(25)))
    await tell(api, "bo", "I play chess.", session="two")
    await api.EnsureSession(session_id="empty")

    assert (await api.EstimateRederive()).message_count == 26
    assert (await api.EstimateRederive(peer_id="bo")).message_count == 1
    assert (await api.EstimateRederive(session_id="empty")).total.input_tokens == 0
    for summaries in (False, True):
        tasks = (await api.EstimateRederive(session_id="one", include_summaries=summaries)).tasks
        assert ("summarize" in [each.task for each in tasks]) == summaries
    with refused("SESSION_NOT_FOUND"):
        await api.EstimateRederive(session_id="nowhere")


async def at_a_terminal(answer, **settings):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = sys.executable, "-m", "peerage_cli", "rederive"
    process = await asyncio.create_subprocess_exec(
        *command, stdin=terminal, env=environment(**settings)
    )
    code = await process.wait()
    os.close(keyboard)
    os.close(terminal)
    return code


async def test_the_command_spends_only_when_it_is_told_to(model_stack, model_api, model):
    client = {"url": model_stack.grpc_address, "workspace": model_api.workspace}
    await tell(model_api, "ada", "I keep bees.")

    async def readings():
        await model_api.settle()
        return len(model.calls_to("deriver", "extract"))

    code, printed, _ = await run_cli("rederive", "--dry-run", "--yes", **client)
    assert (code, await readings()) == (0, 1) and "1 model call" in printed
    code, _, errors = await run_cli("rederive", stdin=b"y\n", **client)
    assert (code, await readings()) == (1, 1) and "Pass --yes" in errors
    assert (await at_a_terminal(b"n\n", **client), await readings()) == (1, 1)
    assert (await at_a_terminal(b"y\n", **client), await readings()) == (0, 2)
    code, printed, _ = await run_cli("rederive", "-p", "ada", "--yes", "--json", **client)
    assert (code, json.loads(printed)["sessionCount"], await readings()) == (0, "1", 3)
