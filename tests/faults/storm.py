"""Runs the separate services under load while faults strike, then audits what is stored.

A long run: python -m tests.faults.storm --seed 7 --rounds 5
"""

import argparse
import asyncio
import itertools
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

from tests.faults.audit import audit
from tests.faults.load import Load
from tests.faults.site import Site


async def storm(folder, seed, rounds, only=None, sabotage=None):
    """Returns a report. Each round strikes with every fault once, in a seeded order."""
    dice = random.Random(seed)
    async with Site(folder).running() as site:
        if sabotage:
            await site.sql(sabotage)
        load, struck = Load(site.cluster.api(), random.Random(seed)), Counter()
        faults = {name: fault for name, fault in site.faults().items() if not only or name in only}
        order = (dice.sample(sorted(faults), len(faults)) for _ in range(rounds))
        async with load.running():
            for name in itertools.chain.from_iterable(order):
                await load.progress()
                await faults[name]()
                struck[name] += 1
            await load.progress()
        problems = await audit(site, load)
    return {
        "seed": seed,
        "faults": dict(struck),
        "messages_acknowledged": sum(map(len, load.acknowledged.values())),
        "messages_forgotten": len(load.forgotten),
        "calls_retried": load.retries,
        "problems": problems,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        report = asyncio.run(storm(Path(scratch), given.seed, given.rounds))
    print(json.dumps(report, indent=2))
    raise SystemExit(any(report["problems"].values()))
