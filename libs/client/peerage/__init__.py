"""The Peerage SDK.

with peerage.Client() as client:
    ada = client.peer("ada")
    client.session("monday").add_messages(ada.message("I keep bees."))
    print(ada.chat("What are her hobbies?").text)
"""

from peerage.aio.answers import AsyncAnswerStream
from peerage.aio.client import AsyncClient
from peerage.aio.peer import AsyncPeer
from peerage.aio.session import AsyncSession
from peerage.context import Context
from peerage.errors import (
    AlreadyExists,
    DeadlineExceeded,
    FailedPrecondition,
    InvalidArgument,
    NotFound,
    PeerageError,
    PermissionDenied,
    RateLimited,
    Unauthenticated,
    Unavailable,
)
from peerage.sync.answers import AnswerStream
from peerage.sync.client import Client
from peerage.sync.peer import Peer
from peerage.sync.session import Session
from peerage.values import limits, message, metadata, said_at

__all__ = [
    "AlreadyExists",
    "AnswerStream",
    "AsyncAnswerStream",
    "AsyncClient",
    "AsyncPeer",
    "AsyncSession",
    "Client",
    "Context",
    "DeadlineExceeded",
    "FailedPrecondition",
    "InvalidArgument",
    "NotFound",
    "Peer",
    "PeerageError",
    "PermissionDenied",
    "RateLimited",
    "Session",
    "Unauthenticated",
    "Unavailable",
    "limits",
    "message",
    "metadata",
    "said_at",
]
