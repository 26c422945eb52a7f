"""Serves webhooks and the record of their deliveries."""

import re

from peerage.v1 import webhooks_pb2 as pb
from peerage.v1.events_pb2 import Event
from peerage.v1.workspaces_pb2 import EnsureWorkspaceRequest
from peerage.v1.workspaces_pb2_grpc import WorkspaceServiceStub
from peerage_domain.errors import FailedPrecondition, InvalidArgument, NotFound
from peerage_domain.validation import check_id, check_size, new_id
from peerage_gateway.webhooks.addresses import check_url
from peerage_gateway.webhooks.payloads import new_secret
from peerage_queue.dispatcher import nudge_dispatcher
from peerage_queue.store import request_delivery
from peerage_runtime.rpc.client import channel_to
from peerage_runtime.service import Resources
from peerage_store.database import transaction
from peerage_store.erasure.lock import exclude_writers
from peerage_store.ledgers.events import emit
from peerage_store.pages import page_of
from peerage_store.reads.catalog import locate
from peerage_store.statements import Row, Statements

SQL = Statements(__package__, "servicer")

MAX_WEBHOOKS = 10
MAX_TYPES = 50

_EVENT_TYPE = re.compile(r"[a-z_]{1,40}\.[a-z_]{1,40}")


class Webhooks:
    def __init__(self, resources: Resources) -> None:
        self._pool = resources.pool
        self._bus = resources.bus
        self._workspaces = WorkspaceServiceStub(channel_to(resources.services))
        self._allow_private = resources.settings.webhook_allow_private

    async def EnsureWebhook(self, request: pb.EnsureWebhookRequest) -> pb.EnsureWebhookResponse:
        name, url, types = request.workspace_id, request.url.strip(), _types_in(request)
        check_url(url, allow_private=self._allow_private)
        await self._workspaces.EnsureWorkspace(EnsureWorkspaceRequest(workspace_id=name))
        row, created = await self._ensure(await self._workspace(name), url, types)
        return pb.EnsureWebhookResponse(
            webhook=_webhook_from(row, name), created=created, secret=row["secret"]
        )

    async def ListWebhooks(self, request: pb.ListWebhooksRequest) -> pb.ListWebhooksResponse:
        listing = SQL.listing.clause(workspace=await self._workspace(request.workspace_id))
        rows, page = await page_of(self._pool, listing, request.page)
        webhooks = [_webhook_from(row, request.workspace_id) for row in rows]
        return pb.ListWebhooksResponse(webhooks=webhooks, page=page)

    async def DeleteWebhook(self, request: pb.DeleteWebhookRequest) -> pb.DeleteWebhookResponse:
        webhook = await self._find(await self._workspace(request.workspace_id), request.webhook_id)
        await SQL.delete.run(self._pool, webhook=webhook)
        return pb.DeleteWebhookResponse()

    async def TestWebhooks(self, request: pb.TestWebhooksRequest) -> pb.TestWebhooksResponse:
        workspace = await self._workspace(request.workspace_id)
        async with transaction(self._pool) as tx:
            await emit(tx, workspace, [Event(type="test.event", workspace_id=request.workspace_id)])
        await nudge_dispatcher(self._bus)
        return pb.TestWebhooksResponse()

    async def ListDeliveries(self, request: pb.ListDeliveriesRequest) -> pb.ListDeliveriesResponse:
        workspace = await self._workspace(request.workspace_id)
        listing = SQL.deliveries.clause(
            workspace=workspace,
            webhook=await self._find(workspace, request.webhook_id) if request.webhook_id else None,
            only_undelivered=request.only_undelivered,
        )
        rows, page = await page_of(self._pool, listing, request.page, newest_first=True)
        return pb.ListDeliveriesResponse(deliveries=map(_delivery_from, rows), page=page)

    async def RetryDeliveries(
        self, request: pb.RetryDeliveriesRequest
    ) -> pb.RetryDeliveriesResponse:
        workspace = await self._workspace(request.workspace_id)
        webhook = await self._find(workspace, request.webhook_id)
        async with transaction(self._pool) as tx:
            count = await SQL.retry.value(tx, webhook=webhook)
            await request_delivery(tx, workspace, webhook)
        await nudge_dispatcher(self._bus)
        return pb.RetryDeliveriesResponse(retried_count=count)

    async def _ensure(self, workspace: int, url: str, types: list[str]) -> tuple[Row, bool]:
        async with transaction(self._pool) as tx:
            await exclude_writers(tx, workspace)  # So that two calls cannot both add the tenth.
            known = {row["url"]: row for row in await SQL.listing.rows(tx, workspace=workspace)}
            if row := known.get(url):
                types = types or row["types"]
                return await SQL.set_types.one(tx, webhook=row["id"], types=types), False
            if len(known) >= MAX_WEBHOOKS:
                raise FailedPrecondition(
                    f"A workspace has at most {MAX_WEBHOOKS} webhooks; delete one first."
                )
            new = {"id": new_id(), "url": url, "types": types, "secret": new_secret()}
            return await SQL.insert.one(tx, workspace=workspace, **new), True

    async def _workspace(self, name: str) -> int:
        return (await locate(self._pool, name)).workspace.key

    async def _find(self, workspace: int, webhook_id: str) -> int:
        check_id("webhook_id", webhook_id)
        if key := await SQL.find.value(self._pool, workspace=workspace, id=webhook_id):
            return int(key)
        raise NotFound("webhook", webhook_id)


def _types_in(request: pb.EnsureWebhookRequest) -> list[str]:
    check_size("types", request.types, MAX_TYPES)
    for name in request.types:
        if not _EVENT_TYPE.fullmatch(name):
            raise InvalidArgument(f"{name[:100]!r} is not a type of event, such as card.changed.")
    return sorted(set(request.types))


def _webhook_from(row: Row, workspace: str) -> pb.Webhook:
    return pb.Webhook(
        id=row["public_id"],
        workspace_id=workspace,
        url=row["url"],
        types=row["types"],
        created_at=row["created_at"],
    )


def _delivery_from(row: Row) -> pb.Delivery:
    return pb.Delivery(
        id=str(row["public_id"]),
        webhook_id=row["webhook_public_id"],
        type=row["type"],
        created_at=row["created_at"],
        attempts=row["attempts"],
        last_error=row["last_error"],
        next_attempt_at=row["next_attempt_at"],
        delivered_at=row["delivered_at"],
    )
