"""Holds the id of the current caller, which is passed on to other services for the audit log."""

from contextvars import ContextVar

ACTOR_HEADER = "peerage-actor"

_actor: ContextVar[str] = ContextVar("actor", default="")


def set_actor(key_id: str) -> None:
    """The id of the caller's key, in printable ASCII. Empty without authentication."""
    _actor.set(key_id)


def current_actor() -> str:
    return _actor.get()
