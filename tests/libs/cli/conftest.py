import os

import pytest


@pytest.fixture
def config(tmp_path, monkeypatch):
    """The default file of settings, not yet written, of a user who has no PEERAGE_ variables."""
    for name in [name for name in os.environ if name.startswith("PEERAGE_")]:
        if name != "PEERAGE_CACHE_DIR":
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return tmp_path / "config" / "peerage" / "config.toml"
