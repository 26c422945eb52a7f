"""How `peerage up` starts, stops and refuses to start."""

import asyncio
import os
import shutil
import signal
import socket

import httpx
import pytest

from tests.harness.scripted_model import stating
from tests.harness.stack import ANY_PORTS, Stack, free_port, run_cli


@pytest.mark.slow
async def test_memory_outlives_kill_9_and_a_wiped_index_and_is_upgraded_by_a_model(
    start_stack, own_model
):
    stack = await start_stack(fresh=True, database_url="", lease_seconds=2)
    api = stack.api()
    await api.say("s", "ada", "My puppy is called Rex.")
    await api.settle()
    await api.say("s", "ada", "I play chess.")

    await stack.stop(signal.SIGKILL)
    shutil.rmtree(stack.data_dir / "index")
    notes = {"puppy": "ada has a puppy called Rex", "chess": "ada plays chess"}
    own_model.on("deriver", "extract", stating(notes))
    await stack.restart(llm_base_url=own_model.url, llm_model="scripted")
    async with httpx.AsyncClient() as http:
        assert (await http.get(f"{stack.http_url}/health")).status_code == 200
    assert (await api.found("dog"))[0] == "My puppy is called Rex."
    await api.settle()
    assert await api.believed("ada") == list(notes.values())

    assert (await api.Reindex()).queued_count == 4
    assert await stack.stop(signal.SIGINT) == 0
    assert not (stack.data_dir / "postgres" / "postmaster.pid").exists()
    assert "Traceback" not in stack.log.read_text()


async def one_line(*arguments, **settings):
    code, _, errors = await run_cli(*arguments, **settings)
    assert (code, errors.count("\n")) == (1, 1), errors
    return errors


async def test_a_folder_in_use_gets_one_line(stack):
    assert "Another Peerage is using" in await one_line(
        "up", "--data-dir", stack.data_dir, *ANY_PORTS
    )


@pytest.mark.parametrize("flag", ["--http-port", "--grpc-port"])
async def test_a_taken_port_gets_one_line(tmp_path, flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = await one_line("up", "--data-dir", tmp_path, *ANY_PORTS, flag, port)
    assert f"{port}: Address already in use" in line and flag in line


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "url"),
    [
        ("database_url", "postgresql://u:hunter2@{}/x"),
        ("nats_url", "nats://u:hunter2@{}"),
        ("qdrant_url", "http://{}"),
    ],
)
async def test_an_unreachable_dependency_gets_one_line_with_no_password(
    tmp_path, stack, setting, url
):
    settings = {
        "database_url": stack.settings["database_url"],
        setting: url.format(f"127.0.0.1:{free_port()}"),
    }
    line = await one_line("up", "--data-dir", tmp_path, *ANY_PORTS, **settings)
    assert f"PEERAGE_{setting.upper()}" in line and "hunter2" not in line


async def test_serving_beyond_loopback_needs_a_secret(tmp_path):
    assert "--insecure" in await one_line("up", "--data-dir", tmp_path, "--host", "0.0.0.0")


@pytest.mark.parametrize(
    ("toml", "variables", "saying"),
    [
        ("[llm]\nmodle = 'x'", {}, "'llm.modle'"),
        ("\ufeffmodle = 'x'\r\n", {}, "'modle'"),
        ("[models.extract]\nmodle = 'x'", {}, "models.extract.modle"),
        ("", {"llm_modle": "x"}, "PEERAGE_LLM_MODLE. Did you mean llm_model?"),
        ("", {"llm_model": "x"}, "no default vendor"),
        ("http_port = 'many'", {}, "http_port"),
    ],
)
async def test_a_bad_setting_is_named(tmp_path, toml, variables, saying):
    (config := tmp_path / "peerage.toml").write_text(toml)
    assert saying in await one_line("up", "--config", config, **variables)


async def test_peerage_stops_with_one_line_when_its_own_postgres_does(tmp_path):
    stack = await Stack(tmp_path).start()
    try:
        pid = (stack.data_dir / "postgres" / "postmaster.pid").read_text().splitlines()[0]
        os.kill(int(pid), signal.SIGQUIT)
        assert await asyncio.wait_for(stack.process.wait(), 60) == 1
    finally:
        await stack.stop()

    assert stack.log.read_text().splitlines()[-1].startswith("peerage: PostgreSQL stopped")
