"""Finds the key in a call's authorization header, and checks that it is still valid."""

import asyncio
import logging
import time
from datetime import UTC, datetime

from peerage_domain.errors import Unauthenticated, Unavailable
from peerage_gateway.auth.tokens import Key, sign, verify
from peerage_runtime.rpc.server import Headers
from peerage_store.statements import Pool, Statements

log = logging.getLogger(__name__)

SQL = Statements(__package__, "keyring")

# How long a check is cached. A revocation on another replica takes this long to apply here.
CACHE_SECONDS = 2
# While Postgres is down, the proxy accepts a key that was valid this recently.
OUTAGE_CACHE_SECONDS = 3600
MAX_CACHED = 10_000
MIN_SECRET_BYTES = 32

_ANYONE = Key()


class Keyring:
    def __init__(self, pool: Pool, secret: str) -> None:
        self._pool = pool
        self._secret = secret
        self._checked: dict[str, tuple[Key, float]] = {}
        if 0 < len(secret.encode()) < MIN_SECRET_BYTES:
            log.warning(
                "PEERAGE_AUTH_SECRET is short enough to be guessed from a key; "
                "make one with `peerage keys secret`."
            )

    @property
    def enabled(self) -> bool:
        return bool(self._secret)

    async def identify(self, headers: Headers) -> Key:
        if not self._secret:
            return _ANYONE
        header = headers.get("authorization", "")
        key, trusted_until = self._checked.get(header, (_ANYONE, 0))
        if time.monotonic() >= trusted_until:
            key = await self._check(header)
        return _unexpired(key)

    async def identify_despite_outage(self, headers: Headers, seconds: float) -> Key:
        """For the proxy, which must keep working while Postgres is down."""
        try:
            async with asyncio.timeout(seconds):
                return await self.identify(headers)
        except Unauthenticated:
            raise
        except Exception as problem:
            known = self._checked.get(headers.get("authorization", ""))
            if known is None or time.monotonic() >= known[1] + OUTAGE_CACHE_SECONDS:
                cause = type(problem).__name__
                raise Unavailable(f"The key cannot be checked now ({cause}); try again.") from None
            return _unexpired(known[0])

    def clear_cache(self, workspace: str) -> None:
        """Drops one workspace's checks.

        The rest stay, because the proxy needs them in an outage.
        """
        # A new dictionary, so that a check that is under way is stored in the old one.
        self._checked = {
            header: check
            for header, check in self._checked.items()
            if check[0].workspace != workspace
        }

    def token_for(self, key: Key) -> str:
        return sign(key, self._secret)

    def key_in(self, token: str) -> Key:
        return verify(token.strip(), self._secret)

    async def _check(self, header: str) -> Key:
        scheme, _, token = header.strip().partition(" ")
        if scheme.lower() != "bearer" or not token:
            raise Unauthenticated("This server needs a key; send `Authorization: Bearer <key>`.")
        key = self.key_in(token)
        if len(self._checked) >= MAX_CACHED:
            self._checked = {}
        checked, begun = self._checked, time.monotonic()
        is_valid = SQL.issued_key_is_valid if key.issued else SQL.token_is_valid
        if not await is_valid.value(self._pool, id=key.id):
            self._checked.pop(header, None)
            raise Unauthenticated("The key was revoked, or what it was for has been erased.")
        checked[header] = key, begun + CACHE_SECONDS
        return key


def _unexpired(key: Key) -> Key:
    if key.expires_at and key.expires_at <= datetime.now(UTC):
        raise Unauthenticated(f"The key expired on {key.expires_at:%Y-%m-%d at %H:%M} UTC.")
    return key
