import os
import sys
import types
from pathlib import Path

import pytest

from peerage_hermes.config import Config

SECRETS = {}


@pytest.fixture
def home(tmp_path, stack, api):
    (folder := tmp_path / "hermes").mkdir()
    Config(url=stack.http_url, workspace=api.workspace).save(folder)
    return folder


@pytest.fixture
def secrets():
    """The secret scope of the profile whose turn it is."""
    SECRETS.clear()
    return SECRETS


@pytest.fixture
def start(home, secrets, monkeypatch):
    """Starts the provider as Hermes does. test_real_hermes.py has Hermes itself do it."""
    for name, members in {
        "agent": {},
        "agent.memory_provider": {"MemoryProvider": object},
        "agent.secret_scope": {"get_secret": SECRETS.get},
        "hermes_constants": {"get_hermes_home": lambda: Path(os.environ["HERMES_HOME"])},
    }.items():
        monkeypatch.setitem(sys.modules, name, types.SimpleNamespace(**members))
    monkeypatch.setenv("HERMES_HOME", str(home))
    from peerage_hermes.provider import PeerageProvider

    started = []

    def start(session="s", **given):
        started.append(PeerageProvider())
        started[-1].initialize(session, hermes_home=str(home), **{"platform": "cli", **given})
        return started[-1]

    yield start
    for provider in started:
        provider.shutdown()
