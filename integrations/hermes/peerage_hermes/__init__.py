"""Peerage as a Hermes MemoryProvider. It uses only the standard library, so it clashes with no pin.

`peerage hermes install` copies this folder to $HERMES_HOME/plugins/peerage. Hermes loads it under
a name of its own, which is why the imports are relative.
"""

from typing import Any


def register(ctx: Any) -> None:
    from .provider import PeerageProvider

    ctx.register_memory_provider(PeerageProvider())
