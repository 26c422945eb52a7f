"""Tells the whole installation what each process has found that its models cannot do.

A process repeats its step downs for as long as they hold there. So one fades by itself when the
process forgets it, or stops.
"""

import json
import time
from dataclasses import astuple
from functools import partial

from peerage.v1.queue_pb2 import StepDown
from peerage_runtime.periodic import Loop, every
from peerage_runtime.service import Resources

TOPIC = "step-downs"
REPEATS_IN_A_LEASE = 3


def announcing_step_downs(resources: Resources) -> Loop:
    seconds = resources.settings.lease_seconds / REPEATS_IN_A_LEASE
    return every(seconds, partial(_announce, resources))


async def _announce(resources: Resources) -> None:
    if held := resources.models.step_downs():
        await resources.bus.broadcast(TOPIC, json.dumps(list(map(astuple, held))).encode())


class StepDownBoard:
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
