"""Webhooks, delivered to a receiver on loopback."""

import base64
import hmac
import json
import signal

import pytest

from peerage_gateway.webhooks.sender import Undelivered, WebhookSender
from tests.harness.api import eventually, refused
from tests.harness.keys import WEBHOOK_SECRET
from tests.harness.webhook_receiver import Receiver, tls_for_localhost


@pytest.fixture
async def admin(admin, receiver):
    """Its webhooks go before the receiver does, so that nothing is sent to a port given up."""
    await admin.EnsureWorkspace()
    yield admin
    await admin.EnsureWorkspace()
    await admin.DeleteWorkspace()


async def failing(api):
    async def listed():
        return [d for d in (await api.ListDeliveries()).deliveries if d.last_error]

    return await eventually(listed)


async def test_a_delivery_is_signed_honchos_way_and_the_standard_way(admin, receiver):
    secret = (await admin.EnsureWebhook(url=f"{receiver.url}?a=1")).secret

    await admin.TestWebhooks()

    post = await receiver.accepted("test.event")
    assert post.path == "/hook?a=1"
    assert post.event["data"] == {"workspace_id": admin.workspace}
    assert post.body.decode() == json.dumps(post.event, separators=(",", ":"), sort_keys=True)
    honcho = hmac.new(WEBHOOK_SECRET.encode(), post.body, "sha256").hexdigest()
    assert post.headers["X-Honcho-Signature"] == honcho
    covered = f"{post.headers['webhook-id']}.{post.headers['webhook-timestamp']}.".encode()
    standard = hmac.digest(base64.b64decode(secret[6:]), covered + post.body, "sha256")
    assert post.headers["webhook-signature"] == f"v1,{base64.b64encode(standard).decode()}"


async def test_changes_to_memory_are_told_by_id_and_never_by_text(admin, receiver):
    await admin.EnsureWebhook(url=receiver.url)

    await admin.say("s", "ada", "I keep bees.")
    added = (await receiver.accepted("conclusions.added")).event["data"]
    await admin.SetCard(observer_id="ada", lines=["Keeps bees"])
    await admin.RetractConclusion(conclusion_id=added["ids"][0])

    assert (added["observer"], added["observed"]) == ("ada", "ada")
    assert (await receiver.accepted("conclusions.retired")).event["data"]["ids"] == added["ids"]
    assert (await receiver.accepted("card.changed")).event["data"]["observed"] == "ada"
    assert (await receiver.accepted("queue.empty")).event["data"] == {
        "workspace_id": admin.workspace,
        "queue_type": "representation",
        "session_id": "s",
        "observer": None,
        "observed": None,
    }
    assert not any(b"bees" in post.body for post in receiver.posts)


async def test_a_webhook_gets_only_its_workspaces_events_of_its_types(admin, receiver, locked):
    await admin.EnsureWebhook(url=receiver.url, types=["conclusions.added"])

    await admin.say("s", "bob", "I keep a boat.")
    await admin.AddMessages(
        workspace_id=locked.api().workspace,
        session_id="s",
        messages=[{"peer_id": "eve", "content": "I keep bees."}],
    )
    await admin.settle()
    await admin.TestWebhooks()

    await receiver.accepted("test.event")
    told = [(post.event["type"], post.event["data"].get("observed")) for post in receiver.posts]
    assert told == [("conclusions.added", "bob"), ("test.event", None)]


async def test_a_failed_delivery_is_sent_again_later_under_the_same_id(admin, receiver):
    receiver.statuses = [500, 307]
    await admin.EnsureWebhook(url=receiver.url)

    await admin.TestWebhooks()

    await receiver.accepted("test.event")
    first, second, third = receiver.posts
    assert second.at - first.at >= 1 and third.at - second.at >= 2
    assert len({(p.path, p.headers["webhook-id"], p.body) for p in receiver.posts}) == 1


async def test_a_receiver_that_is_down_shows_its_cause_and_holds_nothing_up(admin, receiver):
    receiver.status = 503
    await admin.EnsureWebhook(url=receiver.url)

    await admin.say("s", "ada", "I keep bees.")

    assert "503" in (await failing(admin))[0].last_error
    await admin.settle()


async def test_a_delivery_is_given_up_after_a_day_and_can_be_retried(admin, receiver, locked):
    receiver.status = 503
    webhook = (await admin.EnsureWebhook(url=receiver.url)).webhook
    await admin.TestWebhooks()
    (delivery,) = await failing(admin)
    aged = "UPDATE deliveries SET created_at = now() - interval '25h' WHERE public_id::text = $1"
    await locked.sql(aged, delivery.id)

    async def given_up():
        return not (await failing(admin))[0].HasField("next_attempt_at")

    await eventually(given_up)
    receiver.status = 200

    assert (await admin.RetryDeliveries(webhook_id=webhook.id)).retried_count == 1
    await receiver.accepted("test.event")


@pytest.mark.slow
async def test_a_delivery_outlives_the_process_and_its_bus(start_stack, receiver):
    stack = await start_stack(webhook_allow_private=True)
    api, receiver.status = stack.api(), 503
    secret = (await api.EnsureWebhook(url=f"http://localhost:{receiver.port}/hook")).secret
    await api.TestWebhooks()
    await failing(api)

    await stack.stop(signal.SIGKILL)
    receiver.status = 200
    await stack.start()

    post = await receiver.accepted("test.event")
    assert post.headers["Host"] == f"localhost:{receiver.port}"
    own = hmac.new(secret.encode(), post.body, "sha256").hexdigest()
    assert post.headers["X-Honcho-Signature"] == own
    await stack.stop()


async def test_by_default_nothing_is_sent_to_a_private_address_by_any_name(api, receiver):
    with refused("INVALID_ARGUMENT", "PEERAGE_WEBHOOK_ALLOW_PRIVATE"):
        await api.EnsureWebhook(url=receiver.url)
    await api.EnsureWebhook(url=f"http://localhost:{receiver.port}/hook")

    await api.TestWebhooks()

    assert "not at a public address" in (await failing(api))[0].last_error
    assert receiver.posts == []
    await api.DeleteWorkspace()


async def test_a_workspace_has_ten_webhooks_and_a_url_counts_once(admin, receiver):
    made = [await admin.EnsureWebhook(url=f"{receiver.url}/{number}") for number in range(10)]

    again = await admin.EnsureWebhook(url=f"{receiver.url}/0")
    assert (again.created, again.webhook, again.secret) == (False, made[0].webhook, made[0].secret)
    with refused("FAILED_PRECONDITION", "at most 10"):
        await admin.EnsureWebhook(url=receiver.url)
    await admin.DeleteWebhook(webhook_id=made[0].webhook.id)
    assert list((await admin.ListWebhooks()).webhooks) == [m.webhook for m in made[1:]]


@pytest.mark.parametrize("target", ["peer_id", "session_id", "whole_workspace"])
async def test_deliveries_are_erased_with_what_they_name(admin, receiver, locked, target):
    name, receiver.status = f"subject-{admin.workspace}", 503
    whole = target == "whole_workspace"
    await admin.EnsureWebhook(url=f"{receiver.url}/{name if whole else ''}")
    session, peer = ("s", name) if target == "peer_id" else (name, "ada")
    await admin.say(session, peer, "I keep bees.")
    await failing(admin)
    assert "deliveries" in await locked.tables_holding(name)

    await admin.receipt(await admin.Forget(**{target: whole or name}))

    assert not {"deliveries", "webhooks"} & set(await locked.tables_holding(name))


async def test_a_certificate_is_checked_against_the_name_not_the_pinned_address(
    tmp_path, monkeypatch
):
    receiver = await Receiver().start(tls_for_localhost(tmp_path / "localhost.pem"))
    by_name = f"https://localhost:{receiver.port}"
    with pytest.raises(Undelivered, match="CERTIFICATE_VERIFY_FAILED"):
        await WebhookSender(allow_private=True).post(by_name, b"{}", {})
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "localhost.pem"))
    trusting = WebhookSender(allow_private=True)

    await trusting.post(by_name, b"{}", {})

    with pytest.raises(Undelivered, match="mismatch"):
        await trusting.post(f"https://127.0.0.1:{receiver.port}", b"{}", {})
    assert len(receiver.posts) == 1
    await receiver.stop()
