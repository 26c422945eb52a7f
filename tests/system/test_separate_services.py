import asyncio
import itertools

import httpx
import pytest

from tests.harness.api import Api, refused
from tests.harness.cluster import Cluster
from tests.harness.scripted_model import NUMBERED, lettered
from tests.harness.stack import new_database

pytestmark = pytest.mark.slow

SESSIONS, BATCHES = 12, 3


async def test_five_processes_with_two_derivers_derive_every_message_once(
    postgres, nats, own_model, tmp_path
):
    replies, keys = itertools.count(), set()

    async def extract(call):
        keys.add(call.headers["Authorization"])
        lines, reply = NUMBERED.findall(call.user), next(replies)
        await asyncio.sleep(0.2)
        # Each reply is worded apart, so a message that is derived twice shows twice.
        notes = [
            {"from": [int(n)], "text": f"{peer} owns {text.split()[-1]} {lettered(reply)}"}
            for n, peer, text in lines
        ]
        return {"notes": notes}

    own_model.on("deriver", "extract", extract)
    own_model.otherwise = lambda call: "Yes [1]."
    cluster = Cluster(
        tmp_path,
        derivers=2,
        database_url=await new_database(postgres),
        nats_url=nats.url,
        llm_base_url=own_model.url,
        llm_model="scripted",
        embedding_base_url=own_model.url,
        embedding_model="hashed",
        deriver_concurrency=1,
        quiet_seconds=0,
    )
    for name in ("deriver", "deriver2"):
        cluster.processes[name].settings["llm_api_key"] = name
    try:
        api = (await cluster.start()).api()
        async with httpx.AsyncClient() as http:
            assert (await http.get(f"{cluster.http_url}/health")).json() == {"status": "ok"}

        async def talk(session):
            for batch in range(BATCHES):
                await api.say(f"s{session}", f"p{session}", f"I own item{session}x{batch}")

        await asyncio.gather(*map(talk, range(SESSIONS)))
        await api.settle()

        assert keys == {"Bearer deriver", "Bearer deriver2"}
        for session in range(SESSIONS):
            beliefs = await api.beliefs(f"p{session}")
            expected = [(f"p{session} owns item{session}x{batch}", 1) for batch in range(BATCHES)]
            assert [(b.content.rpartition(" ")[0], b.times_derived) for b in beliefs] == expected
        assert (await api.found("item3x1"))[0] == "I own item3x1"
        assert (await api.ask("Does p3 own item3x1?", observer_id="p3")).text == "Yes [1]."
        with refused("UNAUTHENTICATED", "call the gateway"):
            await Api(lambda: cluster.settings["ingest_address"], "w").GetWorkspace()
    finally:
        exit_codes = await cluster.stop()
    assert set(exit_codes) == {0}
