"""Tells the whole installation what each process has found that its models cannot do.

A process repeats its step downs for as long as they hold there. So one fades by itself when the
process forgets it, or stops.
"""

import json
from dataclasses import astuple
from functools import partial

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
