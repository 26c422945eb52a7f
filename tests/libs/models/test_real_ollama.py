"""Peerage against a real Ollama. The model's words are junk, so no test relies on them."""

import json
import tomllib
from datetime import UTC, datetime

import jsonschema
import pytest

from peerage.v1 import dialectic_pb2 as pb
from tests.harness.ollama import MODEL, Ollama, Wiretap
from tests.harness.stack import Stack, new_database, run_cli

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

SECONDS = 280
SMALL_WINDOW = 512
QUESTION = {"query": "What is ada allergic to?", "observer_id": "ada", "timeout_seconds": SECONDS}
# A level can have a model of its own, so one stack serves every test.
COUNTING, TAPPED, CRAMPED = (
    QUESTION | {"reasoning_level": level}
    for level in (pb.REASONING_LEVEL_MINIMAL, pb.REASONING_LEVEL_LOW, pb.REASONING_LEVEL_MEDIUM)
)
# Having begun to count, the model goes on to the stop word, whatever it was asked.
COUNTER = {"opening": "1, 2, 3, 4, 5, 6, 7, 8, 9,", "stop": ["25"], "repeat_penalty": 1}


@pytest.fixture(scope="module")
async def ollama(tmp_path_factory):
    server = Ollama(tmp_path_factory.mktemp("ollama"))
    try:
        await server.install()
        await server.variant("counting", **COUNTER)
        await server.variant("cramped", **COUNTER, num_ctx=SMALL_WINDOW)
        yield server
    finally:
        await server.kill()


@pytest.fixture(scope="module")
async def wiretap(ollama):
    tap = await Wiretap().start(ollama)
    yield tap
    await tap.stop()


@pytest.fixture(scope="module")
async def stack(postgres, tmp_path_factory, ollama, wiretap):
    shared = Stack(
        tmp_path_factory.mktemp("stack"),
        database_url=await new_database(postgres),
        llm_provider="ollama",
        llm_base_url=wiretap.url,
        llm_model=MODEL,
        llm_timeout_seconds=SECONDS,
        models=json.dumps(
            {
                "minimal": {"model": "counting", "provider": "ollama", "base_url": ollama.url},
                "low": {"model": "counting"},
                "medium": {"model": "cramped"},
            }
        ),
    )
    yield await shared.start()
    await shared.stop()


@pytest.fixture
async def api(stack, wiretap):
    wiretap.exchanges.clear()
    api = stack.api()
    await api.EnsureWorkspace()
    yield api
    await api.DeleteWorkspace()


async def tell_unlearned(api, *texts):
    """Chat finds the messages, and the model is spared from reading them first."""
    unlearned = {"reasoning": {"enabled": False}, "summary": {"enabled": False}}
    await api.EnsureSession(session_id="s", configuration=unlearned)
    await api.say("s", "ada", *texts)
    await api.settle()


async def usage_of(api):
    total = (await api.GetUsage()).total
    return total.input_tokens, total.output_tokens


def counted_by_ollama(wiretap):
    counts = [exchange.last["usage"] for exchange in wiretap.exchanges]
    return tuple(sum(c[name] for c in counts) for name in ("prompt_tokens", "completion_tokens"))


async def test_an_extraction_fits_its_schema_and_is_billed_as_the_server_counted(api, wiretap):
    said_at = datetime(2025, 3, 10, tzinfo=UTC)
    await api.say("s", "ada", "I am allergic to peanuts.", created_at=said_at)
    waited = await api.WaitForMemory(timeout_seconds=SECONDS)

    assert waited.ready, waited.failures
    extraction = wiretap.exchanges[0]
    notes = json.loads(extraction.last["choices"][0]["message"]["content"])
    jsonschema.validate(notes, extraction.request["response_format"]["json_schema"]["schema"])
    assert await usage_of(api) == counted_by_ollama(wiretap) > (1000, 0)
    assert any("peanuts" in belief for belief in await api.believed("ada"))


async def test_a_streamed_answer_is_billed_as_the_server_counted(api, wiretap):
    await tell_unlearned(api, "I am allergic to peanuts.")
    answer = await api.ask(**TAPPED)

    assert (answer.model, answer.shortfall_cause) == ("counting", "")
    assert wiretap.exchanges[-1].request["stream"]
    assert (answer.input_tokens, answer.output_tokens) == counted_by_ollama(wiretap) > (0, 0)
    assert await usage_of(api) == counted_by_ollama(wiretap)


async def test_a_chat_streams_and_a_restart_in_mid_stream_is_a_shortfall(api, ollama):
    await tell_unlearned(api, "I am allergic to peanuts.")
    # A model's first reply is held back, in case it thinks without an opening tag.
    await api.ask(**COUNTING | {"query": "Which allergy has ada?"})

    chat = api.Chat(**COUNTING)
    assert (await anext(chat)).delta
    await ollama.kill()
    broken = [step async for step in chat][-1].answer
    await ollama.start()
    *pieces, last = [step async for step in api.Chat(**COUNTING)]

    assert (broken.shortfall, broken.truncated) == (pb.SHORTFALL_MODEL_FAILED, True)
    assert (last.answer.shortfall_cause, last.answer.cached) == ("", False)
    assert len(pieces) > 3
    assert "".join(piece.delta for piece in pieces) == last.answer.text
    assert len(last.answer.text) > len(broken.text)


async def test_a_prompt_that_ollama_cut_is_sent_again_shorter(api, wiretap):
    meals = (f"At meal {n} I was allergic to the peanuts in the satay sauce." for n in range(16))
    await tell_unlearned(api, *meals)
    answer = await api.ask(**CRAMPED)

    first, *_, last = (exchange.last["usage"]["prompt_tokens"] for exchange in wiretap.exchanges)
    assert last < first == SMALL_WINDOW
    assert (answer.model, answer.shortfall_cause) == ("cramped", "")
    assert await usage_of(api) == counted_by_ollama(wiretap)


async def test_init_refuses_a_window_that_cannot_hold_the_instructions(ollama, tmp_path):
    config = tmp_path / "peerage.toml"
    flags = "init", "--provider", "ollama", "--base-url", ollama.url, "--timeout", SECONDS
    _, _, offered = await run_cli(*flags, config=config)
    code, printed, _ = await run_cli(*flags, "--model", "cramped", config=config, COLUMNS=300)

    assert f"{MODEL}:latest" in offered
    assert (code, config.exists()) == (1, False)
    assert f"Ollama gives cramped {SMALL_WINDOW} tokens" in printed
    assert "OLLAMA_CONTEXT_LENGTH" in printed


async def test_init_saves_the_window_that_ollama_reports(ollama, tmp_path):
    config, model = tmp_path / "peerage.toml", await ollama.variant("roomy", num_ctx=2560)
    flags = "--provider", "ollama", "--base-url", ollama.url, "--model", model
    code, printed, errors = await run_cli("init", *flags, "--timeout", SECONDS, config=config)

    assert code == 0, printed + errors
    assert "Keeps a fact" in printed
    assert tomllib.loads(config.read_text())["llm"]["window_tokens"] == 2560
