"""The bus over NATS JetStream. It uses only what NATS 2.9 has."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import nats
from nats.aio.client import Client
from nats.js import JetStreamContext, api
from nats.js.errors import APIError, NoStreamResponseError, NotFoundError

from peerage_bus.bus import LISTENER_BACKLOG, Notice
from peerage_domain.errors import StartupError

log = logging.getLogger(__name__)

NAME = "PEERAGE_WORK"
SUBJECTS = "peerage.work.>"
STREAM = api.StreamConfig(
    name=NAME,
    subjects=[SUBJECTS],
    retention=api.RetentionPolicy.WORK_QUEUE,
    # Overdue work is offered again, and takes the place of its earlier notice.
    max_msgs_per_subject=1,
)
# Room for about 100,000 notices. One that is pushed out is offered again.
MAX_BYTES = 16 << 20
MAX_BYTES_REQUIRED = 10113  # The server's code for an account that wants every stream bounded.
FETCH_SECONDS = 5
CONNECT_SECONDS = 10


class JetStreamBus:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._stream = client.jetstream()
        self._consumers: dict[str, JetStreamContext.PullSubscription] = {}

    async def offer(self, kind: str, notice: Notice) -> None:
        subject = f"peerage.work.{kind}.{notice.subject}"
        headers = {"traceparent": notice.traceparent} if notice.traceparent else None
        try:
            await self._stream.publish(subject, headers=headers)
        except NoStreamResponseError:  # NATS was wiped.
            await _ensure_stream(self._stream)
            await self._stream.publish(subject, headers=headers)

    async def take(self, kind: str) -> Notice:
        while True:
            try:
                consumer = self._consumers.get(kind) or await self._subscribe(kind)
                (message,) = await consumer.fetch(1, timeout=FETCH_SECONDS)
                # The lease in Postgres guards the work, so the notice needs no redelivery.
                await message.ack()
            except (TimeoutError, nats.errors.Error) as problem:
                await self._recover(kind, problem)
            else:
                subject = int(message.subject.rpartition(".")[2])
                return Notice(subject, (message.headers or {}).get("traceparent"))

    async def broadcast(self, topic: str, body: bytes) -> None:
        await self._client.publish(f"peerage.topic.{topic}", body)

    @asynccontextmanager
    async def listen(self, topic: str) -> AsyncIterator[AsyncIterator[bytes]]:
        subscription = await self._client.subscribe(
            f"peerage.topic.{topic}", pending_msgs_limit=LISTENER_BACKLOG
        )
        await self._client.flush()
        try:
            yield (message.data async for message in subscription.messages)
        finally:
            with suppress(nats.errors.Error):
                await subscription.unsubscribe()

    async def _subscribe(self, kind: str) -> JetStreamContext.PullSubscription:
        stream = await _ensure_stream(self._stream)
        self._consumers[kind] = await self._stream.pull_subscribe(
            f"peerage.work.{kind}.*", durable=kind, stream=stream
        )
        return self._consumers[kind]

    async def _recover(self, kind: str, problem: Exception) -> None:
        """Resubscribes if the consumer is gone.

        A deleted consumer times out just as an idle one does.
        """
        if not isinstance(problem, TimeoutError):
            await asyncio.sleep(1)
        if consumer := self._consumers.get(kind):
            try:
                await consumer.consumer_info()
            except (TimeoutError, nats.errors.Error):
                del self._consumers[kind]
                with suppress(nats.errors.Error):
                    await consumer.unsubscribe()


@asynccontextmanager
async def open_jetstream(
    url: str, tls: ssl.SSLContext | None = None
) -> AsyncIterator[JetStreamBus]:
    client = Client()
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            await client.connect(
                url.split(","), max_reconnect_attempts=-1, error_cb=_log_error, tls=tls
            )
            await _ensure_stream(client.jetstream())
    except (OSError, ValueError, nats.errors.Error) as problem:
        cause = str(client.last_error or problem)
        raise StartupError(
            f"Cannot use NATS JetStream at {url.rpartition('@')[2]}: {cause or 'no answer'}. "
            "Check PEERAGE_NATS_URL, and that the server runs with -js."
        ) from None
    try:
        yield JetStreamBus(client)
    finally:
        with suppress(OSError, nats.errors.Error):
            await client.close()


async def _ensure_stream(jetstream: JetStreamContext) -> str:
    """Returns the stream's name. An existing stream for these subjects is used unchanged."""
    with suppress(NotFoundError):
        return await jetstream.find_stream_name_by_subject(SUBJECTS)
    try:
        # No size limit if allowed, because 0.1.0 refuses a stream configured unlike its own.
        await jetstream.add_stream(STREAM)
    except APIError as refusal:
        if refusal.err_code != MAX_BYTES_REQUIRED:
            raise
        await jetstream.add_stream(STREAM, max_bytes=MAX_BYTES)
    return NAME


async def _log_error(problem: Exception) -> None:
    log.debug("NATS: %r", problem)
