"""The routes that register, list, test and delete webhooks."""

from datetime import datetime

from fastapi import HTTPException, Response
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from peerage.v1 import webhooks_pb2 as pb
from peerage_domain.errors import PeerageError
from peerage_gateway.rest import resources
from peerage_gateway.rest.pages import Page, Paging
from peerage_gateway.rest.route import (
    MAY_CREATE,
    WORKSPACE,
    Api,
    found_or_created,
    new_router,
    no_content,
    or_empty,
    reply,
)

router = new_router("webhooks")

WEBHOOKS = WORKSPACE + "/webhooks"


class NewWebhook(BaseModel):
    url: str
    types: list[str] | None = Field(default=None, description="Only these types of event.")


class Webhook(TypedDict):
    id: str
    workspace_id: str
    url: str
    created_at: datetime


class WebhookWithSecret(Webhook):
    secret: str


@router.post(WEBHOOKS, response_model=WebhookWithSecret, responses=MAY_CREATE)
async def get_or_create_webhook(api: Api, workspace_id: str, body: NewWebhook) -> Response:
    """Refused with 409 when the workspace has 10 others."""
    request = pb.EnsureWebhookRequest(workspace_id=workspace_id, url=body.url, types=body.types)
    try:
        ensured = await api.webhooks.EnsureWebhook(request)
    except PeerageError as error:
        if error.status == "FAILED_PRECONDITION":
            raise HTTPException(409, str(error)) from None
        raise
    shown: WebhookWithSecret = {**_webhook(ensured.webhook), "secret": ensured.secret}
    return found_or_created(shown, ensured.created)


@router.get(WEBHOOKS, response_model=Page[Webhook])
async def list_webhooks(api: Api, workspace_id: str, paging: Paging) -> Response:
    request = pb.ListWebhooksRequest(workspace_id=workspace_id, page=paging.request())
    listed = await or_empty(api.webhooks.ListWebhooks(request), pb.ListWebhooksResponse)
    return paging.reply(map(_webhook, listed.webhooks), listed.page.total)


@router.get(WEBHOOKS + "/test", response_model=None)
async def test_webhooks(api: Api, workspace_id: str) -> Response:
    """Sends a `test.event` to each webhook."""
    await api.webhooks.TestWebhooks(pb.TestWebhooksRequest(workspace_id=workspace_id))
    return reply(None)


@router.delete(WEBHOOKS + "/{webhook_id}", status_code=204)
async def delete_webhook(api: Api, workspace_id: str, webhook_id: str) -> Response:
    request = pb.DeleteWebhookRequest(workspace_id=workspace_id, webhook_id=webhook_id)
    await api.webhooks.DeleteWebhook(request)
    return no_content()


def _webhook(given: pb.Webhook) -> Webhook:
    return Webhook(
        id=given.id,
        workspace_id=given.workspace_id,
        url=given.url,
        created_at=resources.moment(given.created_at),
    )
