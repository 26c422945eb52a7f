"""Settings that are read from the file."""

from pathlib import Path

import pytest

from peerage_domain.errors import StartupError
from peerage_runtime.settings import load_settings


def test_a_path_in_the_file_may_start_at_home(tmp_path):
    (config := tmp_path / "peerage.toml").write_text("data_dir = '~/memory'")
    assert load_settings(config).data_dir == Path.home() / "memory"


@pytest.mark.parametrize(
    ("line", "saying"),
    [
        ("base_url = '127.0.0.1:1/v1'", "must start with http"),
        ("fallback_base_url = 'http://127.0.0.1:1/v1'", "needs a fallback_model"),
    ],
)
def test_a_tasks_unusable_endpoint_is_named(tmp_path, line, saying):
    (config := tmp_path / "peerage.toml").write_text(f"[models.dream]\nmodel = 'm'\n{line}")
    with pytest.raises(StartupError, match=f"models.dream.*{saying}"):
        load_settings(config)
