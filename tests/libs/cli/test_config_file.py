"""The file of settings: where it is found, how it is read, and where its keys may go."""

import os

import pytest

from peerage_domain.errors import StartupError
from peerage_models.providers import PROVIDERS
from peerage_runtime.models.endpoints import chat_endpoints
from peerage_runtime.settings import Task, load_settings
from tests.harness.stack import environment

HERE, THERE = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"
OLLAMA = PROVIDERS["ollama"].base_url
STORED = f"""
[llm]
base_url = "{HERE}"
model = "stored"
api_key = "llm-key"

[embedding]
base_url = "{HERE}"
model = "stored"
api_key = "embedding-key"

[models.dream]
api_key = "dream-key"
fallback_model = "other"
fallback_api_key = "dream-fallback-key"

[models.max]
base_url = "{HERE}"
model = "large"
api_key = "max-key"
"""
KEYS = {"llm-key", "embedding-key", "dream-key", "dream-fallback-key", "max-key"}


def keys_in(settings):
    owners = settings, *settings.models.values()
    secrets = (value for owner in owners for name, value in owner if name.endswith("api_key"))
    return {secret.get_secret_value() for secret in secrets} - {""}


def test_the_default_file_is_found_unless_another_is_named(config, tmp_path):
    assert not load_settings().llm_model
    config.parent.mkdir(parents=True)
    config.write_text(STORED)
    (other := tmp_path / "other.toml").write_text("")

    assert load_settings().llm_model == "stored"
    assert not load_settings(other).llm_model


def test_no_test_reads_the_developers_own_file():
    assert os.environ["PEERAGE_CONFIG"] == environment()["PEERAGE_CONFIG"] == os.devnull


@pytest.mark.parametrize(
    ("variable", "value", "withheld"),
    [
        ("LLM_MODEL", "another", set()),
        ("LLM_BASE_URL", f"{HERE}/", set()),
        ("LLM_BASE_URL", THERE, {"llm-key", "dream-key", "dream-fallback-key"}),
        ("LLM_PROVIDER", "openai", {"llm-key", "dream-key", "dream-fallback-key"}),
        ("MODELS__MAX__PROVIDER", "openai", {"max-key"}),
        ("EMBEDDING_BASE_URL", THERE, {"embedding-key"}),
        ("MODELS__MAX__BASE_URL", THERE, {"max-key"}),
        ("MODELS__DREAM__BASE_URL", THERE, {"dream-key", "dream-fallback-key"}),
        ("MODELS__DREAM__FALLBACK_BASE_URL", THERE, {"dream-fallback-key"}),
    ],
)
def test_a_stored_key_does_not_follow_an_endpoint_that_the_environment_moves(
    config, monkeypatch, variable, value, withheld
):
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(STORED)
    monkeypatch.setenv(f"PEERAGE_{variable}", value)
    settings = load_settings()

    assert keys_in(settings) == KEYS - withheld
    assert settings.models[Task.MAX].model == "large"
    if "PROVIDER" not in variable:  # As 0.1.0 read a file that was named.
        assert keys_in(load_settings(config)) == KEYS


@pytest.mark.parametrize(
    ("stored", "given", "endpoint"),
    [
        ("provider = 'openai'", {"BASE_URL": THERE}, (THERE, "", 0)),
        ("provider = 'lmstudio'\napi_key = 'k'", {"PROVIDER": "ollama"}, (OLLAMA, "", 0)),
        ("provider = 'ollama'\napi_key = 'k'", {"BASE_URL": OLLAMA}, (OLLAMA, "k", 99)),
        (f"provider = 'ollama'\nbase_url = '{HERE}'", {"PROVIDER": "Ollama"}, (HERE, "", 99)),
    ],
)
def test_a_providers_key_and_window_stay_with_its_address(
    tmp_path, monkeypatch, stored, given, endpoint
):
    (config := tmp_path / "t").write_text(f"[llm]\nmodel = 'm'\nwindow_tokens = 99\n{stored}")
    monkeypatch.setenv("OPENAI_API_KEY", "openai-key")
    for name, value in given.items():
        monkeypatch.setenv(f"PEERAGE_LLM_{name}", value)
    (found,) = chat_endpoints(load_settings(config), Task.LOW)

    assert (found.base_url, found.api_key, found.window_tokens) == endpoint


def test_a_key_stored_with_no_address_serves_the_environments(tmp_path, monkeypatch):
    (config := tmp_path / "peerage.toml").write_text("llm_api_key = 'key'\nllm_model = 'm'")
    monkeypatch.setenv("PEERAGE_LLM_BASE_URL", THERE)
    assert keys_in(load_settings(config)) == {"key"}


def test_a_bad_value_names_the_file_that_nobody_named(config):
    config.parent.mkdir(parents=True)
    config.write_text("http_port = 'eighty'")
    with pytest.raises(StartupError, match=f"http_port.*{config}"):
        load_settings()
