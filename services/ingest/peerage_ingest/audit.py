"""Serves the audit log."""

from peerage.v1 import audit_pb2 as pb
from peerage_domain.errors import InvalidArgument
from peerage_store.ledgers.audit import Action
from peerage_store.pages import page_of
from peerage_store.reads.catalog import locate
from peerage_store.statements import Pool, Row, Statements

SQL = Statements(__package__, "audit")


class AuditLog:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def ListAuditLog(self, request: pb.ListAuditLogRequest) -> pb.ListAuditLogResponse:
        if request.action and request.action not in list(Action):
            raise InvalidArgument(
                f"No action is called {request.action[:100]!r}; use {', '.join(Action)}."
            )
        resolved = await locate(self._pool, request.workspace_id, peers=[request.peer_id])
        listing = SQL.listing.clause(
            workspace=resolved.workspace.key,
            action=request.action,
            actor=request.actor,
            peer=resolved.peer_if_named(request.peer_id),
        )
        rows, page = await page_of(self._pool, listing, request.page, newest_first=True)
        return pb.ListAuditLogResponse(entries=map(_entry_from, rows), page=page)


def _entry_from(row: Row) -> pb.AuditEntry:
    return pb.AuditEntry(
        happened_at=row["happened_at"],
        actor=row["actor"],
        action=row["action"],
        peer_id=row["peer_name"],
        session_id=row["session_name"],
        ids=row["ids"],
    )
