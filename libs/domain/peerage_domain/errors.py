"""Errors that callers see. Each has a stable reason for programs and a next step for people."""


class PeerageError(Exception):
    """`status` names a gRPC status code, and `reason` a value of peerage.v1.ErrorReason."""

    status: str = "INTERNAL"
    reason: str = "INTERNAL"


class InvalidArgument(PeerageError):
    status = reason = "INVALID_ARGUMENT"


class LimitExceeded(InvalidArgument):
    reason = "LIMIT_EXCEEDED"


class InvalidFilter(InvalidArgument):
    reason = "INVALID_FILTER"


class NotFound(PeerageError):
    status = reason = "NOT_FOUND"

    _OWN_REASON = frozenset(
        {"workspace", "peer", "session", "message", "conclusion", "scope", "member"}
    )

    def __init__(self, kind: str, name: str, advice: str = "check the id") -> None:
        super().__init__(f"No {kind} {name[:100]!r}; {advice}.")
        if kind in self._OWN_REASON:
            self.reason = f"{kind.upper()}_NOT_FOUND"


class RequestIdReused(PeerageError):
    status = "ALREADY_EXISTS"
    reason = "REQUEST_ID_REUSED"

    def __init__(self) -> None:
        super().__init__("This request id was used for a different request; send a new id.")


class FailedPrecondition(PeerageError):
    status = reason = "FAILED_PRECONDITION"


class TooManyObservers(FailedPrecondition):
    reason = "TOO_MANY_OBSERVERS"


class WorkspaceNotEmpty(FailedPrecondition):
    reason = "WORKSPACE_NOT_EMPTY"


class Unauthenticated(PeerageError):
    status = reason = "UNAUTHENTICATED"


class PermissionDenied(PeerageError):
    status = reason = "PERMISSION_DENIED"


class RateLimited(PeerageError):
    status = "RESOURCE_EXHAUSTED"
    reason = "RATE_LIMITED"


class DeadlineExceeded(PeerageError):
    status = reason = "DEADLINE_EXCEEDED"

    def __init__(self) -> None:
        super().__init__("The call ran out of time; try again with a longer deadline.")


class Unavailable(PeerageError):
    status = reason = "UNAVAILABLE"


class ModelUnavailable(Unavailable):
    """The message is stored as the cause of failed work, so it must never quote a prompt."""

    reason = "MODEL_UNAVAILABLE"

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class StartupError(Exception):
    """Peerage cannot start. The message is the one line that the operator sees."""
