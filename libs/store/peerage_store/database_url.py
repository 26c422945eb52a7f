"""Parses a Postgres URL, whether it was written for libpq or for another language's driver.

asyncpg sends any parameter that it does not know to the server as a setting, and the server then
refuses the connection.
"""

import math
import re
import ssl
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import parse_qsl, quote, urlencode

import certifi

CONNECT_SECONDS = 10
SUPABASE_TRANSACTION_PORT = 6543

_HOST = r"(?:\[[^\]]*\]|[^@/?#:,\[\]]*)(?::\d*)?"
# A driver's name may follow the scheme, as in SQLAlchemy's postgresql+psycopg://.
_URL = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://"
    rf"(?P<location>(?:[^@/?#\[\]]*@)?(?P<hosts>{_HOST}(?:,{_HOST})*)(?:/[^@?#]*)?)"
    r"(?:\?(?P<query>[^#]*))?"
)
_SSLMODE_SPELLED = {"true": "require", "1": "require", "no-verify": "require"}
_SSLMODE_SPELLED |= {"false": "disable", "0": "prefer"}
# Parameters of Prisma, SQLAlchemy and Supabase. None affects security, so they are dropped.
_OTHER_DRIVERS_PARAMETERS = (
    "connection_limit",
    "pool_timeout",
    "socket_timeout",
    "statement_cache_size",
    "prepared_statement_cache_size",
    "supa",
    "uselibpqcompat",
)
# libpq's tuning, which asyncpg does without.
_TUNING_PARAMETERS = (
    "client_encoding",
    "fallback_application_name",
    "gssdelegation",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "load_balance_hosts",
    "sslcompression",
    "sslsni",
    "tcp_user_timeout",
)
# libpq's security parameters that asyncpg lacks, each with the values that are safe to ignore.
_SECURITY_PARAMETERS = {
    "channel_binding": ("prefer", "disable"),
    "gssencmode": ("prefer", "disable"),
    "sslcertmode": ("allow",),
    "hostaddr": (),
    "require_auth": (),
    "requirepeer": (),
    "sslcrldir": (),
}


@dataclass(frozen=True, slots=True)
class DatabaseUrl:
    # Everything between the scheme and the query, including the password.
    location: str = field(repr=False)
    # As libpq spells them.
    parameters: dict[str, str] = field(repr=False)
    # A pooler gives each transaction any of its connections, which other programs use too.
    pooled: bool
    keeps_statements: bool

    @classmethod
    def parse(cls, url: str) -> Self:
        """Raises ValueError, which never quotes the URL: the password may be anywhere in it."""
        parts = _URL.fullmatch(url.strip())
        if not parts or "@" in (parts["query"] or "").partition("=")[0]:
            raise ValueError(
                "it must look like postgresql://user:password@host:5432/database, "
                "with any of @ / ? # [ ] in the password percent-encoded"
            )
        given = dict(parse_qsl(parts["query"] or ""))
        no_statements = given.pop("pgbouncer", "") == "true"
        no_statements |= parts["hosts"].endswith(f":{SUPABASE_TRANSACTION_PORT}")
        # Neon marks its pooler in the host's name, and that one keeps prepared statements.
        pooled = no_statements or "-pooler." in parts["hosts"]
        return cls(parts["location"], _in_libpq_terms(given), pooled, not no_statements)

    @property
    def shown(self) -> str:
        return self.location.rpartition("@")[2]

    @property
    def connect_seconds(self) -> float:
        given = self.parameters.get("connect_timeout", str(CONNECT_SECONDS))
        if not re.fullmatch(r"-?\d+", given):
            raise ValueError("connect_timeout must be a whole number of seconds")
        return int(given) if int(given) > 0 else math.inf

    @property
    def wants_channel_binding(self) -> bool:
        return self.parameters.get("channel_binding") == "require"

    def for_libpq(self) -> str:
        return self._with(self.parameters)

    def for_asyncpg(self) -> str:
        kept = {
            k: v
            for k, v in self.parameters.items()
            if k not in (*_TUNING_PARAMETERS, "connect_timeout")
        }
        if self.wants_channel_binding:
            # Verifying the certificate also prevents a man-in-the-middle attack.
            del kept["channel_binding"]
            kept = {"sslrootcert": "system", **kept, "sslmode": "verify-full"}
        if kept.get("sslrootcert") == "system":
            if kept.setdefault("sslmode", "verify-full") != "verify-full":
                raise ValueError("sslrootcert=system needs sslmode=verify-full")
            kept["sslrootcert"] = ssl.get_default_verify_paths().cafile or certifi.where()
        for name, harmless in _SECURITY_PARAMETERS.items():
            if name in kept and kept.pop(name) not in harmless:
                raise ValueError(
                    f"Peerage's driver cannot enforce {name}, and will not ignore it. "
                    "Remove it, and use sslmode=verify-full to be sure of the server"
                )
        return self._with(kept)

    def _with(self, parameters: dict[str, str]) -> str:
        return f"postgresql://{self.location}?{urlencode(parameters, quote_via=quote)}".rstrip("?")


def _in_libpq_terms(given: dict[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in given.items() if name not in _OTHER_DRIVERS_PARAMETERS}
    spellings = [kept.pop(name) for name in ("sslmode", "ssl", "requiressl") if name in kept]
    if spellings:
        kept["sslmode"] = _SSLMODE_SPELLED.get(spellings[0], spellings[0])
    if kept.get("schema") == "public":  # Prisma writes out the default.
        del kept["schema"]
    return kept
