import asyncio
import itertools
import shutil

import grpc
import pytest

from peerage_cli.local_postgres import install_postgres
from peerage_runtime.settings import Settings
from tests.harness.api import eventually
from tests.harness.cluster import Cluster
from tests.harness.scripted_model import stating
from tests.harness.stack import new_database

pytestmark = pytest.mark.slow

WRITERS = 4


async def test_a_rolling_restart_under_load_loses_no_write(postgres, nats, tmp_path):
    cluster = Cluster(tmp_path, database_url=await new_database(postgres), nats_url=nats.url)
    api, acknowledged, done = cluster.api(), [[] for _ in range(WRITERS)], asyncio.Event()

    async def write(writer):
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            text = f"I own item {writer} {number}."
            batch = {
                "session_id": f"s{writer}",
                "messages": [{"peer_id": f"p{writer}", "content": text}],
            }
            await eventually(lambda batch=batch, text=text: attempt(batch, text), 120)
            acknowledged[writer].append(text)
            await asyncio.sleep(0.1)

    async def attempt(batch, request_id):
        try:
            return await api.AddMessages(**batch, request_id=request_id)
        except grpc.aio.AioRpcError as refusal:
            assert refusal.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)

    async def progress():
        before = sum(map(len, acknowledged))
        await asyncio.sleep(0.5)
        return sum(map(len, acknowledged)) > before

    try:
        await cluster.start()
        async with asyncio.TaskGroup() as load:
            for writer in range(WRITERS):
                load.create_task(write(writer))
            for process in cluster.processes.values():
                await eventually(progress)
                assert await process.stop() == 0
                await process.start()
            await eventually(progress)
            done.set()
        await api.settle()

        for writer, texts in enumerate(acknowledged):
            stored = await api.ListMessages(session_id=f"s{writer}", page={"size": 1000})
            assert [message.content for message in stored.messages] == texts
            beliefs = await api.beliefs(f"p{writer}")
            assert [(b.content, b.times_derived) for b in beliefs] == [(text, 1) for text in texts]
    finally:
        await cluster.stop()


async def test_a_dump_alone_restores_the_same_answers(postgres, start_stack, own_model, tmp_path):
    async def answers():
        await api.settle()
        evidence = (await api.ask("Where does ada live?", observer_id="ada")).evidence
        context = await api.GetContext(
            session_id="s", observed_id="ada", selection={"query": "pets"}
        )
        return list(evidence), context, await api.found("dog"), await api.beliefs("ada")

    async def postgres_tool(name, *arguments):
        programs = await install_postgres(Settings().cache_dir, print)
        process = await asyncio.create_subprocess_exec(programs / name, *arguments)
        assert await process.wait() == 0

    own_model.on("deriver", "extract", stating({"Oslo": "ada lives in Oslo"}))
    stack = await start_stack(llm_base_url=own_model.url, llm_model="scripted")
    api, dump = stack.api(), tmp_path / "peerage.dump"
    await api.say(
        "s",
        "ada",
        "I live in Oslo.",
        "My puppy is called Rex.",
        *(f"Point {n}?" for n in range(20)),
    )
    before = await answers()
    await postgres_tool(
        "pg_dump", "--format=custom", f"--file={dump}", stack.settings["database_url"]
    )

    await stack.stop()
    shutil.rmtree(stack.data_dir)
    empty = await new_database(postgres)
    await postgres_tool("pg_restore", "--no-owner", "--exit-on-error", f"--dbname={empty}", dump)
    await stack.restart(database_url=empty)
    assert await answers() == before
    assert before[2][0] == "My puppy is called Rex."

    # Postgres goes back in time under an index that is ahead of it.
    await api.say("s", "ada", "My dog is a dog.")
    await api.settle()
    await stack.stop()
    older = await new_database(postgres)
    await postgres_tool("pg_restore", "--no-owner", f"--dbname={older}", dump)
    await stack.restart(database_url=older)
    assert await answers() == before
