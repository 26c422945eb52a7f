"""Makes writes idempotent: a retry with the same request id gets the first result."""

import hmac
from dataclasses import dataclass

from google.protobuf.message import Message

from peerage_domain.errors import RequestIdReused
from peerage_domain.validation import check_size
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Connection, Executor, Statements

SQL = Statements(__package__, "request_ids")


@dataclass(frozen=True, slots=True)
class KeyedRequest:
    workspace: int
    id: str
    digest: bytes

    @classmethod
    def of(cls, workspace: Workspace, request_id: str, request: Message) -> "KeyedRequest":
        check_size("request_id", request_id, 256)
        if not request_id:
            return cls(workspace.key, "", b"")
        body = request.SerializeToString(deterministic=True)
        # Callers build request ids from names and text, which must not outlive an erasure.
        hashed = hmac.digest(workspace.hash_key, request_id.encode(), "sha256").hex()
        return cls(workspace.key, hashed, hmac.digest(workspace.hash_key, body, "sha256"))

    async def earlier_results(self, db: Executor) -> list[str] | None:
        row = await SQL.earlier.row(db, workspace=self.workspace, id=self.id) if self.id else None
        if row is None:
            return None
        if row["digest"] != self.digest:
            raise RequestIdReused
        return list(row["results"])

    async def record(self, tx: Connection, results: list[str]) -> None:
        """Call it under a lock that `earlier_results` was also read under."""
        if self.id:
            await SQL.record.run(
                tx, workspace=self.workspace, id=self.id, digest=self.digest, results=results
            )
