"""`peerage init`, and the trial of a model that it shares with `peerage doctor`."""

import asyncio
import json
import os
import pty
import stat
import sys
import tomllib

import pytest

from peerage_models.providers import PROVIDERS
from peerage_runtime.models.endpoints import chat_endpoints
from peerage_runtime.settings import Task, load_settings
from tests.harness.commands import invoke
from tests.harness.scripted_model import completion, refusal, stating
from tests.harness.stack import environment

FACT = {"peanuts": "ada is allergic to peanuts"}
CHANGE = {"Oslo": {"text": "ada lives in Oslo", "replaces": ["Lisbon"]}}
JOKE = {"weightlifter": "ada is a professional weightlifter"}
MARKS = "Keeps a fact", "Replaces an old fact", "Drops a joke"


@pytest.fixture
def peerage(config):
    async def run(*arguments, stdin="", code=0, **variables):
        env = {"COLUMNS": "300", **variables}
        result = await asyncio.to_thread(invoke, *arguments, stdin=stdin, **env)
        assert result.exit_code == code, result.output
        return result.output

    return run


@pytest.fixture
def doctor(peerage, tmp_path, nobody):
    async def run(**options):
        own = {"PEERAGE_CACHE_DIR": str(tmp_path / "cache"), **options}
        where = "--url", nobody, "--data-dir", tmp_path / "data"
        printed = await peerage("doctor", "--json", *where, **own)
        checks = json.loads(printed[printed.index("{") :])["checks"]
        return {check["part"]: (check["state"], check["detail"]) for check in checks}

    return run


@pytest.fixture
def good(own_model):
    own_model.on("deriver", "extract", stating(FACT | CHANGE))
    return own_model


def named(model):
    return {"PEERAGE_LLM_BASE_URL": model.url, "PEERAGE_LLM_MODEL": "m"}


def written(config, text):
    config.parent.mkdir(parents=True)
    config.write_bytes(text.encode())


def keys_sent(model):
    return {call.headers["Authorization"].removeprefix("Bearer ") for call in model.calls}


async def test_init_tries_the_model_and_saves_it_for_the_other_commands(
    peerage, doctor, config, good
):
    flags = "--provider", "vllm", "--base-url", good.url, "--model", "m", "--key-stdin"
    printed = await peerage("init", *flags, stdin="s3cret\r\n")

    assert "became “ada is allergic to peanuts”" in printed
    assert "s3cret" not in printed
    assert len(good.calls) == len(good.calls_to("deriver", "extract")) == 1
    assert stat.S_IMODE(config.stat().st_mode) == 0o600
    assert [path.name for path in config.parent.iterdir()] == ["config.toml"]
    checks = await doctor()
    assert {checks[part][0] for part in ("Settings", "Chat model", *MARKS)} == {"ok"}
    assert keys_sent(good) == {"s3cret"}

    config.chmod(0o644)
    assert "chmod 600" in (await doctor())["Settings"][1]


@pytest.mark.parametrize("variable", ["PEERAGE_LLM_API_KEY", "VLLM_API_KEY"])
async def test_a_key_in_the_environment_is_used_and_not_stored(peerage, config, good, variable):
    flags = "--provider", "vllm", "--base-url", good.url, "--model", "m"
    await peerage("init", *flags, **{variable: "s3cret"})

    assert keys_sent(good) == {"s3cret"}
    assert "s3cret" not in config.read_text()


async def test_another_endpoints_keys_are_not_sent_to_the_new_one(peerage, config, good, nobody):
    old = f"http://{nobody}/v1"
    written(config, f"[llm]\nbase_url='{old}'\nmodel='old'\napi_key='a'\n[models.max]\napi_key='b'")
    shell = {"PEERAGE_LLM_BASE_URL": old, "PEERAGE_LLM_API_KEY": "c"}
    printed = await peerage("init", "--base-url", good.url, "--model", "m", **shell)

    assert keys_sent(good) == {"unset"}
    assert "api_key" not in config.read_text()
    assert "PEERAGE_LLM_BASE_URL is set in this shell" in printed


@pytest.mark.parametrize(
    "model",
    [
        "[llm]\nbase_url = '{}'\nmodel = 'old'\napi_key = 'k'\n",
        "llm_base_url = '{}'\r\nllm_model = 'old'\r\nllm_api_key = 'k'\r\n",
        "llm.base_url = '{}'\nllm.model = 'old'\nllm.api_key = 'k'\n",
        "llm = {{base_url = '{}', model = 'old', api_key = 'k'}}\n",
    ],
)
async def test_running_it_again_keeps_other_settings_and_comments(peerage, config, good, model):
    other = "[models.max]\nmodel = 'large'"
    written(config, f"\ufeffhttp_port = 1234  # Mine.\n{model.format(good.url)}{other}")
    await peerage("init", "--model", 'a "new" one', "--timeout", 300)

    settings = load_settings()
    assert (settings.llm_model, settings.llm_timeout_seconds) == ('a "new" one', 300)
    assert (settings.http_port, settings.models[Task.MAX].model) == (1234, "large")
    assert settings.llm_api_key.get_secret_value() == "k"
    assert "# Mine." in config.read_text()


@pytest.mark.parametrize("name", [name for name, p in PROVIDERS.items() if p.base_url])
async def test_naming_a_provider_is_enough(peerage, config, name):
    await peerage(
        "init", "--provider", name, "--model", "m", "--key-stdin", "--no-check", stdin="k"
    )

    assert tomllib.loads(config.read_text())["llm"].keys() == {"provider", "model", "api_key"}
    assert chat_endpoints(load_settings(), Task.LOW)[0].base_url == PROVIDERS[name].base_url


async def test_the_help_names_every_provider(peerage):
    printed = await peerage("init", "--help")
    assert [name for name in PROVIDERS if name not in printed] == []


@pytest.mark.parametrize(
    ("flags", "stdin", "cause"),
    [
        ("", "", "give --provider"),
        ("--provider olama", "", "Unknown provider 'olama'"),
        ("--provider azure --model m", "", "give --base-url"),
        ("--base-url 127.0.0.1:1 --model m", "", "must start with http"),
        ("--provider openai --model m --key-stdin", "\n", "no key on standard input"),
        ("--provider openai --model m --key-stdin", "Bearer k", "not a key"),
        ("--provider openai --model m --config .", "", "not a file"),
    ],
)
async def test_what_is_missing_or_wrong_is_named(peerage, config, flags, stdin, cause):
    assert cause in await peerage("init", "--no-check", *flags.split(), stdin=stdin, code=1)
    assert not config.exists()


async def test_a_model_that_fails_is_not_saved(peerage, config, own_model):
    own_model.intercept = lambda call: refusal(401, "no")
    printed = await peerage("init", "--base-url", own_model.url, "--model", "m", code=1)

    assert "check the API key" in printed
    assert not config.exists()


@pytest.mark.slow
async def test_at_a_terminal_it_asks_and_offers_the_servers_models(config, good):
    good.listed = ["nomic-embed-text", "llama\x1b[2J", "qwen"]
    good.intercept = lambda call: refusal(503, "loading")
    keyboard, terminal = pty.openpty()
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "peerage_cli", "init"),
        env=environment(config=config),
        stdin=terminal,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,
    )
    answers = [("Provider", "olama"), ("Provider", "Ollama"), ("Address", good.url)]
    answers += [("API key", "s3cret"), ("Model", "2"), ("Save it anyway?", "y")]
    shown = b""
    for question, answer in answers:
        shown += await process.stdout.readuntil(question.encode())
        await process.stdout.readuntil(b": ")
        os.write(keyboard, f"{answer}\n".encode())
    printed, _ = await process.communicate()
    echoed = os.read(keyboard, 4096)
    os.close(keyboard), os.close(terminal)

    assert process.returncode == 0, printed
    assert b"  1  llama\\x1b[2J\n  2  qwen\nModel" in shown
    assert b"s3cret" not in echoed + shown + printed
    assert tomllib.loads(config.read_text())["llm"] == {
        "provider": "ollama",
        "base_url": good.url,
        "api_key": "s3cret",
        "model": "qwen",
    }


@pytest.mark.parametrize(
    ("notes", "missed"),
    [
        (CHANGE, "Keeps a fact"),
        (FACT | {"Oslo": "ada lives in Oslo"}, "Replaces an old fact"),
        (FACT | CHANGE | JOKE, "Drops a joke"),
    ],
)
async def test_the_doctor_says_what_the_model_missed(doctor, own_model, tmp_path, notes, missed):
    own_model.on("deriver", "extract", stating(notes))
    checks = await doctor(**named(own_model))

    assert [part for part in MARKS if checks[part][0] != "ok"] == [missed]
    assert "stronger model" in checks["Verdict"][1]
    assert checks["Cost"][1].startswith("100 tokens in and 10 out")
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("notes", "verdict"),
    [
        (FACT | CHANGE, "m is good."),
        (FACT | CHANGE | JOKE, "m is usable, with these limits: jokes may be"),
        (FACT, "m is usable, with these limits: outdated facts may"),
        (FACT | JOKE, "m is too weak."),
        (CHANGE, "m is too weak."),
    ],
)
async def test_init_ends_with_the_doctors_verdict(
    peerage, doctor, config, own_model, notes, verdict
):
    own_model.on("deriver", "extract", stating(notes))
    printed = await peerage("init", "--base-url", own_model.url, "--model", "m")
    _, detail = (await doctor())["Verdict"]

    assert detail.startswith(verdict)
    assert printed.endswith(f"\nVerdict: {detail}\n")
    assert printed.count("Verdict") == 1
    assert config.exists()


async def test_a_model_that_was_not_tried_gets_no_verdict(peerage, config, good):
    printed = await peerage("init", "--base-url", good.url, "--model", "m", "--no-check")
    assert "Verdict" not in printed


async def test_the_trial_shows_money_if_the_model_has_a_price(peerage, doctor, config, good):
    written(config, "currency = 'EUR'\n[prices.m]\ninput = 10\noutput = 100")

    assert "0.0020 EUR" in await peerage("init", "--base-url", good.url, "--model", "m")
    assert "0.0020 EUR" in (await doctor())["Cost"][1]


async def test_the_doctor_fails_a_model_that_answers_but_cannot_extract(doctor, own_model):
    thought = {"content": "", "reasoning": "Hmm."}
    own_model.on("deriver", "extract", lambda call: completion(thought, "length"))
    checks = await doctor(**named(own_model), code=1)

    assert (checks["Chat model"][0], checks["Extraction"][0]) == ("ok", "failed")
    assert "PEERAGE_LLM_THINKING_TOKENS" in checks["Extraction"][1]
    assert "did not finish the trial" in checks["Verdict"][1]


async def test_the_doctor_shows_a_step_down_and_tries_the_model_that_extracts(doctor, good):
    good.intercept = lambda call: refusal(400, "no tools") if "tools" in call.body else None
    checks = await doctor(**named(good), PEERAGE_MODELS__EXTRACT__MODEL="small")

    assert "Model m refused tools" in checks["Step down"][1]
    assert [call.body["model"] for call in good.calls_to("deriver", "extract")] == ["small"]


async def test_a_key_kept_apart_from_the_old_address_is_not_sent(peerage, config, good, nobody):
    old, move = f"http://{nobody}/v1", ("init", "--base-url", good.url, "--model", "m")
    written(config, f"[llm]\nbase_url='{old}'\nmodel='old'")
    assert "Unset it" in await peerage(*move, code=1, PEERAGE_LLM_API_KEY="a")

    config.write_text("[llm]\napi_key='b'")
    await peerage(*move, PEERAGE_LLM_BASE_URL=old)

    assert keys_sent(good) == {"unset"}
    assert "api_key" not in config.read_text()
