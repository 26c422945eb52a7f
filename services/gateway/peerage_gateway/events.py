"""Streams a workspace's events."""

from collections.abc import AsyncIterator

from peerage.v1 import events_pb2 as pb
from peerage_bus.bus import Bus, events_topic
from peerage_store.reads.catalog import locate
from peerage_store.statements import Pool


class EventWatcher:
    def __init__(self, pool: Pool, bus: Bus) -> None:
        self._pool = pool
        self._bus = bus

    async def WatchEvents(
        self, request: pb.WatchEventsRequest
    ) -> AsyncIterator[pb.WatchEventsResponse]:
        workspace = (await locate(self._pool, request.workspace_id)).workspace
        async with self._bus.listen(events_topic(workspace.key)) as bodies:
            started = pb.Event(type="watch.started", workspace_id=workspace.name)
            started.happened_at.GetCurrentTime()
            yield pb.WatchEventsResponse(event=started)
            async for body in bodies:
                event = pb.Event.FromString(body)
                if not request.types or event.type in request.types:
                    yield pb.WatchEventsResponse(event=event)
