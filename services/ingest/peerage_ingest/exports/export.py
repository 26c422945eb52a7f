"""Streams a workspace, or one peer's part of it, from one snapshot."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Any

from google.protobuf.json_format import ParseDict

from peerage.v1 import transfer_pb2 as pb
from peerage.v1.messages_pb2 import ToolActivity
from peerage.v1.standing_questions_pb2 import StandingQuestion
from peerage_domain import exports
from peerage_domain.errors import RateLimited, Unavailable
from peerage_ingest.exports.guard import ExportGuard, export_selection
from peerage_ingest.messages.batch import fingerprint
from peerage_runtime.offload import offload_each
from peerage_store.exports import ERASURE_UNDER_WAY, POLL_SECONDS, POLLS, is_quiescent
from peerage_store.reads.catalog import ResolvedNames, Workspace, locate
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "export")

# Each holds a connection for as long as its caller takes to read.
MAX_AT_ONCE = 4
MAX_FOR_A_WORKSPACE = 2


class Exporter:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._running: list[str] = []

    async def ExportWorkspace(
        self, request: pb.ExportWorkspaceRequest
    ) -> AsyncIterator[pb.ExportWorkspaceResponse]:
        async with (
            self._slot(request.workspace_id),
            self._quiescent_snapshot(request) as (tx, resolved, now),
        ):
            peer = resolved.peer_if_named(request.peer_id)
            guard = ExportGuard(self._pool, tx, resolved.workspace, peer)
            yield _header(request, now)
            count = 0
            async for entries in _entries(tx, resolved.workspace, peer):
                count += len(entries)
                await guard.confirm()
                yield pb.ExportWorkspaceResponse(entries=entries)
            await guard.confirm()
        end = pb.ExportEntry(end=pb.ExportEnd(entry_count=count))
        yield pb.ExportWorkspaceResponse(entries=[end])

    @asynccontextmanager
    async def _slot(self, workspace: str) -> AsyncIterator[None]:
        running = self._running
        if len(running) >= MAX_AT_ONCE or running.count(workspace) >= MAX_FOR_A_WORKSPACE:
            raise RateLimited("Too many exports are running; try again when one ends.")
        running.append(workspace)
        try:
            yield
        finally:
            running.remove(workspace)

    @asynccontextmanager
    async def _quiescent_snapshot(
        self, request: pb.ExportWorkspaceRequest
    ) -> AsyncIterator[tuple[Connection, ResolvedNames, datetime]]:
        for _ in range(POLLS):
            async with (
                self._pool.acquire() as tx,
                tx.transaction(isolation="repeatable_read", readonly=True),
            ):
                now = await SQL.begin.value(tx)
                resolved = await locate(tx, request.workspace_id, peers=[request.peer_id])
                if await is_quiescent(tx, resolved.workspace):
                    yield tx, resolved, now
                    return
            await asyncio.sleep(POLL_SECONDS)
        raise Unavailable(ERASURE_UNDER_WAY)


def _header(request: pb.ExportWorkspaceRequest, now: datetime) -> pb.ExportWorkspaceResponse:
    header = pb.ExportHeader(
        version=exports.VERSION,
        workspace_id=request.workspace_id,
        peer_id=request.peer_id,
    )
    header.exported_at.FromDatetime(now)
    return pb.ExportWorkspaceResponse(entries=[pb.ExportEntry(peerage_export=header)])


async def _entries(
    tx: Connection, workspace: Workspace, peer: int | None
) -> AsyncIterator[list[pb.ExportEntry]]:
    selection = export_selection(workspace, peer)
    for kind in (*exports.RECORDS, *exports.MEMORY):
        await SQL.open.run(tx, query=getattr(SQL, kind).clause(**selection))
        while rows := await SQL.fetch.column(tx):
            entries = (_entry(kind, json.loads(row), workspace) for row in rows)
            yield await offload_each(sum(map(len, rows)), entries)
        await SQL.close.run(tx)
    if peer is None and (asked := await SQL.standing_questions.rows(tx, workspace=workspace.key)):
        yield [_standing_question(*row) for row in asked]


def _entry(kind: str, fields: dict[str, Any], workspace: Workspace) -> pb.ExportEntry:
    if kind == "message":
        aliases, stored = fields.pop("aliases") or (), bytes.fromhex(fields.pop("fingerprint"))
        tool = ParseDict(fields["tool"], ToolActivity()) if fields["tool"] else None
        said = datetime.fromisoformat(fields["created_at"]), fields["content"], tool
        known_by = (a for a in aliases if fingerprint(workspace.hash_key, a, *said) == stored)
        fields["sent_as"] = next(known_by, None)
    return ParseDict({kind: fields}, pb.ExportEntry())


def _standing_question(name: str, definition: bytes) -> pb.ExportEntry:
    question = StandingQuestion.FromString(definition)
    question.id = name
    question.chat.ClearField("workspace_id")
    return pb.ExportEntry(standing_question=question)
