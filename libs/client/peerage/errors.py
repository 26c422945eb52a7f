"""What the SDK raises: one class for each gRPC status that a caller can act on."""

from typing import Any


class PeerageError(Exception):
    """`reason` is a value of peerage.v1.ErrorReason without its prefix; it is stable."""

    status = "INTERNAL"

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason or self.status


class InvalidArgument(PeerageError):
    status = "INVALID_ARGUMENT"


class NotFound(PeerageError):
    status = "NOT_FOUND"


class AlreadyExists(PeerageError):
    status = "ALREADY_EXISTS"


class FailedPrecondition(PeerageError):
    status = "FAILED_PRECONDITION"


class Unauthenticated(PeerageError):
    status = "UNAUTHENTICATED"


class PermissionDenied(PeerageError):
    status = "PERMISSION_DENIED"


class RateLimited(PeerageError):
    status = "RESOURCE_EXHAUSTED"


class Unavailable(PeerageError):
    status = "UNAVAILABLE"


class DeadlineExceeded(PeerageError):
    status = "DEADLINE_EXCEEDED"


_BY_STATUS = {kind.status: kind for kind in PeerageError.__subclasses__()}


def from_rpc_error(problem: Any, address: str) -> PeerageError:
    status, details = problem.code().name, problem.details() or ""
    reason = dict(tuple(problem.trailing_metadata() or ())).get("peerage-reason", "")
    if not reason and status == "UNAVAILABLE":
        return Unavailable(
            f"No Peerage answers at {address}. Start one with `peerage up`, or set PEERAGE_URL "
            "to its gRPC address (port 50051 by default, not the HTTP port)."
        )
    if not reason and status == "RESOURCE_EXHAUSTED":
        # gRPC's own refusal of an oversized message, which a retry cannot fix.
        return InvalidArgument(f"{details}; send less at a time.", "LIMIT_EXCEEDED")
    error = _BY_STATUS.get(status, PeerageError)(details, reason or status)
    error.status = status
    return error
