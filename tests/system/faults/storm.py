"""Runs the separate services under load while faults strike, then audits what is stored.

A long run: python -m tests.system.faults.storm --seed 7 --faults 1000
"""

import argparse
import asyncio
import json
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.system.faults.audit import audit
from tests.system.faults.load import Load
from tests.system.faults.site import Site

# So many small faults strike during and just after each outage.
MISHAPS_PER_OUTAGE = 10
SPREAD_SECONDS = 2
# Against 2 for each of the others.
WEIGHTS = {"erase during a chat": 4, "poison": 1}


async def storm(folder, seed, faults, only=None, sabotage=None):
    """Returns a report. It goes on until every outage, and so many faults in all, have struck."""
    dice, struck, began = random.Random(seed), Counter(), time.monotonic()
    folder.mkdir(parents=True, exist_ok=True)
    async with Site(folder).running() as site:
        if sabotage:
            await site.sql(sabotage)
        load = Load(site, random.Random(seed))
        own = {"erase during a chat": load.erase_during_chat, "poison": load.poison}
        outages, mishaps = (_among(only, f) for f in (site.outages(), site.mishaps() | own))
        order = _shuffled_for_ever(sorted(outages), dice)
        async with load.running():
            await load.progress()
            while struck.total() < faults or not struck.keys() >= outages.keys():
                struck.update(await _strike(outages, next(order), mishaps, dice))
                await load.progress()
        stormed = time.monotonic()
        problems, set_aside = await audit(site, load)
    return {
        "seed": seed,
        "fault_count": struck.total(),
        "faults": dict(sorted(struck.items())),
        "seconds": {"storm": round(stormed - began), "audit": round(time.monotonic() - stormed)},
        "messages_acknowledged": sum(map(len, load.acknowledged.values())),
        "messages_forgotten": len(load.forgotten),
        "calls_retried": load.retries,
        "set_aside": set_aside,
        "erased_text_already_on_its_way": dict(site.leaks.within_grace),
        "first_leaks": site.leaks.found[:5],
        "problems": problems,
    }


async def _strike(outages, outage, mishaps, dice):
    """One outage, with mishaps all through it. Returns the names of those that struck."""

    async def after(delay, name):
        await asyncio.sleep(delay)
        return name if await mishaps[name]() else None

    weights = [WEIGHTS.get(name, 2) for name in mishaps]
    chosen = dice.choices(list(mishaps), weights, k=MISHAPS_PER_OUTAGE) if mishaps else []
    small = [after(dice.uniform(0, SPREAD_SECONDS), name) for name in chosen]
    _, *names = await asyncio.gather(outages[outage](), *small)
    return [outage, *filter(None, names)]


def _among(names, faults):
    return {name: fault for name, fault in faults.items() if not names or name in names}


def _shuffled_for_ever(names, dice):
    while True:
        yield from dice.sample(names, len(names))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave logs and data")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        report = asyncio.run(storm(given.keep or Path(scratch), given.seed, given.faults))
    print(json.dumps(report, indent=2))
    raise SystemExit(any(report["problems"].values()))
