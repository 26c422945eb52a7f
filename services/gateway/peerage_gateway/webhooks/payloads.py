"""What a delivery holds, and how it is signed."""

import base64
import hmac
import json
import secrets
from typing import Any

from peerage.v1.events_pb2 import Event
from peerage_queue.kinds import WorkKind

_SECRET_PREFIX = "whsec_"


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(24)).decode()


def body_of(event: Event) -> bytes:
    """Compact and sorted, as Honcho's is: some receivers serialize it again to check it."""
    payload = {
        "type": event.type,
        "timestamp": event.happened_at.ToJsonString(),
        "data": _data_of(event),
    }
    return json.dumps(payload, separators=(",", ":"), sort_keys=True).encode()


def signatures(
    body: bytes, *, delivery_id: str, sent_at: int, secret: str, server_secret: str
) -> dict[str, str]:
    """The headers of Standard Webhooks, which cover the time of sending, and Honcho's header."""
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    signed = hmac.digest(key, f"{delivery_id}.{sent_at}.".encode() + body, "sha256")
    return {
        "webhook-id": delivery_id,
        "webhook-timestamp": str(sent_at),
        "webhook-signature": f"v1,{base64.b64encode(signed).decode()}",
        "X-Honcho-Signature": hmac.digest((server_secret or secret).encode(), body, "sha256").hex(),
    }


def _data_of(event: Event) -> dict[str, Any]:
    if event.type == "test.event":
        return {"workspace_id": event.workspace_id}
    about = {
        "workspace_id": event.workspace_id,
        "session_id": event.session_id or None,
        "observer": event.observer_id or None,
        "observed": event.observed_id or None,
    }
    if event.type == "queue.empty":
        is_summary = WorkKind.SUMMARIZE in event.ids
        return about | {"queue_type": "summary" if is_summary else "representation"}
    return {**about, "ids": list(event.ids)}
