import pytest

from tests.harness.released import COMMIT, is_in_this_clone, released_code


@pytest.fixture(scope="session")
def old_version(tmp_path_factory):
    if not is_in_this_clone():
        pytest.skip(f"Commit {COMMIT} is not in this clone.")
    return released_code(tmp_path_factory.mktemp("0.1.0"))
