"""How an error is sent over HTTP."""

from typing import Any

from peerage_domain.errors import PeerageError

HTTP_STATUS = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}


def error_json(error: PeerageError) -> dict[str, Any]:
    return {"error": {"status": error.status, "reason": error.reason, "message": str(error)}}
