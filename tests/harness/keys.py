"""Keys signed as another program would sign them."""

import jwt

SECRET = "a secret for tests, long enough for HS256"
WEBHOOK_SECRET = "the server-wide secret for webhooks"


def signed(secret=SECRET, **claims):
    return jwt.encode({"t": "2026-01-01T00:00:00Z", **claims}, secret, "HS256")


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}
