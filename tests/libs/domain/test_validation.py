"""Which ids are accepted."""

import pytest

from peerage_domain.errors import InvalidArgument
from peerage_domain.validation import check_id


@pytest.mark.parametrize("name", [".", ".."])
def test_an_id_that_a_url_would_resolve_is_refused(name):
    with pytest.raises(InvalidArgument, match="URL"):
        check_id("session_id", name)
