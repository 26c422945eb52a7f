import pytest

from tests.harness.programs import dead_address


@pytest.fixture
def nobody():
    with dead_address() as address:
        yield address
