"""What has been released stays as it is."""

import re
from importlib.metadata import version

import pytest

from tests.compatibility.checksums import RELEASED, ROOT, line_for, refuse_if_released


@pytest.mark.parametrize("checksums", sorted(RELEASED.iterdir()), ids=lambda file: file.stem)
def test_released_migrations_and_fixtures_are_unchanged(checksums):
    lines = checksums.read_text().splitlines()

    assert [line_for(ROOT / line.split()[1]) for line in lines] == lines


def test_a_released_version_is_not_written_again():
    with pytest.raises(SystemExit, match="is released"):
        refuse_if_released("0.1.0")


def test_every_part_states_the_same_version():
    parts = (
        "libs/client/pyproject.toml",
        "deploy/k8s/Chart.yaml",
        "integrations/hermes/peerage_hermes/plugin.yaml",
    )
    for part in parts:
        stated = re.findall(r"(?m)^(?:appV|v)ersion\W+([\d.]+)", (ROOT / part).read_text())
        assert set(stated) == {version("peerage")}, part
