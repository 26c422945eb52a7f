"""The released 0.1.0, run from this repository's history."""

import io
import subprocess
import tarfile

import pytest

from tests.compatibility.checksums import ROOT

COMMIT = "de693b8"


@pytest.fixture(scope="session")
def old_version(tmp_path_factory):
    """Settings that make a process run the code of 0.1.0, on this version's libraries."""
    git = ["git", "-C", ROOT]
    if subprocess.run([*git, "cat-file", "-e", COMMIT], capture_output=True).returncode:
        pytest.skip(f"Commit {COMMIT} is not in this clone.")
    folder = tmp_path_factory.mktemp("0.1.0")
    archive = subprocess.check_output([*git, "archive", COMMIT, "libs", "services"])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return {"PYTHONPATH": ":".join(map(str, folder.glob("*/*")))}
