"""Signs and verifies the token of a key: an HS256 JWT with Honcho's claims."""

import hashlib
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import jwt

from peerage_domain.errors import InvalidArgument, Unauthenticated
from peerage_domain.validation import check_id, clean_text

MAX_TOKEN_CHARS = 16_384

# A short secret is reported once, at start-up, in words that name the setting.
warnings.filterwarnings("ignore", category=jwt.InsecureKeyLengthWarning)


@dataclass(frozen=True, slots=True)
class Key:
    """With no workspace, it is an admin key."""

    id: str = ""
    workspace: str = ""
    peer: str = ""
    session: str = ""
    expires_at: datetime | None = None
    # CreateKey issued it, so it has a row. Any other key's id is a hash of its token.
    issued: bool = False

    @property
    def is_admin(self) -> bool:
        return not self.workspace

    @property
    def is_narrow(self) -> bool:
        return bool(self.peer or self.session)


def sign(key: Key, secret: str) -> str:
    claims = {
        "t": datetime.now(UTC).isoformat(),
        "exp": key.expires_at and key.expires_at.timestamp(),
        "ad": key.is_admin,
        "w": key.workspace,
        "p": key.peer,
        "s": key.session,
        "k": key.id if key.issued else "",
    }
    return jwt.encode({name: value for name, value in claims.items() if value}, secret, "HS256")


def verify(token: str, secret: str) -> Key:
    """Checks the signature and the claims' form. Expiry is left to the caller, who caches this."""
    if len(token) > MAX_TOKEN_CHARS or not token.isascii():
        raise Unauthenticated("The key is malformed; send the token that `peerage keys` printed.")
    try:
        claims = jwt.decode(token, secret, ["HS256"], options={"verify_exp": False})
    except jwt.InvalidSignatureError:
        raise Unauthenticated("The key was not signed with this server's secret.") from None
    except jwt.InvalidTokenError:
        raise Unauthenticated(
            "The key is not a valid token; copy all of it, or make one with `peerage keys create`."
        ) from None
    workspace, peer, session, issued_as = (_name(claims, claim) for claim in "wpsk")
    # The narrowest claim rules: `ad` counts only when nothing else is claimed.
    if not workspace and (peer or session or claims.get("ad") is not True):
        raise Unauthenticated("The key names no workspace, and is not an admin key.")
    # The signature is left out, because base64 can spell it in several ways.
    digest = hashlib.sha256(token.rpartition(".")[0].encode()).hexdigest()[:21]
    expiry = _expiry(claims.get("exp"))
    return Key(issued_as or digest, workspace, peer, session, expiry, issued=bool(issued_as))


def _name(claims: dict[str, Any], claim: str) -> str:
    value = claims.get(claim)
    # An empty name is a mistake of the signer's, and taking it for no name would widen the key.
    if isinstance(value, str) and value == clean_text(value):
        with suppress(InvalidArgument):
            return check_id(claim, value)
    if value is not None:
        raise Unauthenticated(f"The key's claim {claim!r} must be an id, or absent.")
    return ""


def _expiry(claim: Any) -> datetime | None:
    """Honcho writes it as an ISO 8601 string, and JWT libraries as a number."""
    if claim is None:
        return None
    try:
        if not isinstance(claim, str):
            return datetime.fromtimestamp(claim, UTC)
        moment = datetime.fromisoformat(claim)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        raise Unauthenticated("The key's claim 'exp' is not a time.") from None
