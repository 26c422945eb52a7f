"""Turns any exception into an error that a caller can be shown."""

import logging
import traceback

import asyncpg
import grpc
from google.rpc import error_details_pb2, status_pb2

from peerage_domain.errors import DeadlineExceeded, InvalidArgument, PeerageError, Unavailable

log = logging.getLogger(__name__)

REASON_TRAILER = "peerage-reason"

_STORE_DOWN = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,
    asyncpg.InterfaceError,
    # For a connection that Postgres has ended, until its socket is seen to close.
    asyncpg.InternalClientError,
)


def public_error(problem: Exception) -> PeerageError:
    if isinstance(problem, PeerageError):
        return problem
    if isinstance(problem, grpc.aio.AioRpcError):
        return _from_grpc(problem)
    if isinstance(
        problem, asyncpg.CharacterNotInRepertoireError | asyncpg.UntranslatableCharacterError
    ):
        return InvalidArgument("A field holds a NUL character; remove it.")
    if isinstance(problem, asyncpg.ForeignKeyViolationError):
        return Unavailable("Something that the call names was erased meanwhile; try again.")
    if isinstance(problem, asyncpg.DiskFullError):
        return Unavailable("The disk that holds the database is full.")
    if isinstance(problem, _STORE_DOWN):
        return Unavailable(f"A store did not answer ({type(problem).__name__}); try again.")
    # An exception's own message may quote a user's text, so only its type and place are logged.
    frames = "".join(traceback.format_tb(problem.__traceback__))
    log.error("Unexpected %s\n%s", type(problem).__qualname__, frames)
    log.debug("Its message: %s", problem)
    return PeerageError(f"Peerage failed with {type(problem).__name__}; see the server's log.")


def trailers_for(error: PeerageError) -> tuple[tuple[str, str | bytes], ...]:
    status = status_pb2.Status(code=grpc.StatusCode[error.status].value[0], message=str(error))
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain="peerage"))
    return (REASON_TRAILER, error.reason), ("grpc-status-details-bin", status.SerializeToString())


def relayed(message: str, status: str, reason: str) -> PeerageError:
    """Rebuilds an error that another service returned."""
    error = PeerageError(message)
    error.status, error.reason = status, reason
    return error


def _from_grpc(problem: grpc.aio.AioRpcError) -> PeerageError:
    if reason := (problem.trailing_metadata() or grpc.aio.Metadata()).get(REASON_TRAILER):
        return relayed(problem.details() or "", problem.code().name, str(reason))
    if problem.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
        return DeadlineExceeded()
    return Unavailable(f"A Peerage service did not answer ({problem.code().name}); try again.")
