"""Collects the step downs that every process announces, for the queue's status."""

import json
import time
from dataclasses import astuple

from peerage.v1.queue_pb2 import StepDown
from peerage_runtime.models.step_downs import TOPIC
from peerage_runtime.service import Resources


class StepDownCollector:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._heard_until: dict[tuple[str, ...], float] = {}

    async def listen(self) -> None:
        async with self._resources.bus.listen(TOPIC) as bodies:
            async for body in bodies:
                until = time.monotonic() + self._resources.settings.lease_seconds
                self._heard_until |= {tuple(fields): until for fields in json.loads(body)}

    def current(self) -> list[StepDown]:
        heard = {fields for fields, until in self._heard_until.items() if until > time.monotonic()}
        own = map(astuple, self._resources.models.step_downs())
        return [
            StepDown(model=model, kind=kind, description=description)
            for model, kind, description in sorted(heard.union(own))
        ]
