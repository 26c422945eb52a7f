import os

import pytest

from peerage_runtime.models.chat_models import ChatModels
from peerage_runtime.settings import load_settings
from tests.harness.stack import environment


@pytest.fixture
def settings_from(monkeypatch):
    """Reads settings as a server does, from variables alone."""

    def load(**given):
        others = [name for name in os.environ if name.endswith(("_API_KEY", "_API_TOKEN"))]
        for name in {*others, *(os.environ.keys() - environment().keys())}:
            monkeypatch.delenv(name)
        for name, value in environment(**given).items() - os.environ.items():
            monkeypatch.setenv(name, value)
        return load_settings()

    return load


@pytest.fixture
async def models_from(settings_from):
    """The chat models of these settings."""
    opened = []

    def open_models(**given):
        opened.append(models := ChatModels(settings_from(**given)))
        return models

    yield open_models
    for models in opened:
        await models.close()


@pytest.fixture
async def provider(request):
    """The mock whose class the test is parametrized with."""
    async with request.param() as mock:
        yield mock
