"""The released 0.1.0, run from this repository's history."""

import io
import subprocess
import tarfile
from pathlib import Path

COMMIT = "de693b8"
_GIT = ["git", "-C", Path(__file__).parents[2]]


def is_in_this_clone():
    return not subprocess.run([*_GIT, "cat-file", "-e", COMMIT], capture_output=True).returncode


def released_code(folder):
    """Settings that make a process run the code of 0.1.0, on this version's libraries."""
    archive = subprocess.check_output([*_GIT, "archive", COMMIT, "libs", "services"])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return {"PYTHONPATH": ":".join(map(str, folder.glob("*/*")))}
