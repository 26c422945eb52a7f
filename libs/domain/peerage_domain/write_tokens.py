"""The opaque token that names a write, for a caller to wait on."""

import re
from typing import NamedTuple

from peerage_domain.errors import InvalidArgument

_FORM = re.compile(r"w([0-9a-f]{1,15})\.([0-9a-f]{1,15})")


class WriteToken(NamedTuple):
    session: int
    position: int

    def encode(self) -> str:
        return f"w{self.session:x}.{self.position:x}"

    @classmethod
    def decode(cls, text: str) -> "WriteToken":
        if not (parts := _FORM.fullmatch(text)):
            raise InvalidArgument("write_token is malformed; pass the one that AddMessages gave.")
        return cls(int(parts[1], 16), int(parts[2], 16))
