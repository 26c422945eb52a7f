"""Writes this version's fixtures: a backup, an export, and what the API said of them.

Run it with `make fixtures`.
"""

import asyncio
import json
import shutil
import tempfile
from contextlib import AsyncExitStack
from importlib.metadata import version
from pathlib import Path

from peerage.v1.events_pb2 import Event
from peerage_cli.local_postgres import local_postgres
from peerage_runtime.settings import Settings
from tests.compatibility import life
from tests.compatibility.checksums import FIXTURES, refuse_if_released
from tests.compatibility.readings import record
from tests.harness.keys import SECRET, signed
from tests.harness.scripted_model import ScriptedModel
from tests.harness.stack import Stack, run_cli
from tests.harness.webhook_receiver import Receiver


async def write(scratch, folder):
    async with AsyncExitStack() as running:
        url = await running.enter_async_context(
            local_postgres(scratch, Settings().cache_dir, print)
        )
        stack = Stack(scratch, database_url=url, auth_secret=SECRET, webhook_allow_private=True)
        running.push_async_callback(stack.stop)
        recorded = await _live(stack)
        (folder / "recorded.json").write_text(json.dumps(recorded, indent=1) + "\n")
        client = {"url": stack.grpc_address, "workspace": life.WORKSPACE}
        await _peerage("export", folder / "export.jsonl", api_key=signed(ad=True), **client)
        await stack.stop()
        await _leave_what_a_crash_would(stack)
        await _leave_a_rebuild_unfinished(stack)
        await _check_no_table_is_empty(stack)
        await _peerage("backup", folder / "database.dump", database_url=url)


async def _live(stack):
    api = stack.api(life.WORKSPACE, signed(ad=True))
    async with AsyncExitStack() as running:
        model, receiver = await ScriptedModel().start(), await Receiver().start()
        running.push_async_callback(model.stop)
        running.push_async_callback(receiver.stop)
        await stack.restart(llm_base_url=model.url, llm_model="scripted")
        await life.live_with_a_model(api, model)
        working, ended = await life.grant_access(api, receiver.url)
        leaked = signed(w=life.WORKSPACE)
        await api.RevokeKey(token=leaked)
        await stack.restart(llm_base_url="", llm_model="")
    await life.leave_work_for_a_model(api)
    await life.leave_a_draft(stack.http_url, working)
    return {"working_key": working, "revoked_keys": [ended, leaked], "reads": await record(api)}


async def _leave_what_a_crash_would(stack):
    """A running relay empties `events`, and a deriver that stops empties `model_runners`."""
    event = Event(type="card.changed", workspace_id=life.WORKSPACE)
    insert = "INSERT INTO events (workspace_id, body) SELECT id, $1 FROM workspaces"
    await stack.sql(insert, event.SerializeToString())
    await stack.sql("INSERT INTO model_runners VALUES (gen_random_uuid(), '{distill}', now())")


async def _leave_a_rebuild_unfinished(stack):
    """The table is empty unless the index is being rebuilt."""
    await stack.sql(
        "INSERT INTO index_rebuilds SELECT kind, subject, cursor, cursor FROM work "
        "WHERE kind = 'index_messages'"
    )


async def _check_no_table_is_empty(stack):
    tables = await stack.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    if empty := [name for (name,) in tables if not await stack.sql(f"SELECT 1 FROM {name}")]:
        raise SystemExit(f"No row in {', '.join(empty)}; extend tests/compatibility/life.py.")


async def _peerage(*arguments, **settings):
    code, _, errors = await run_cli(*arguments, **settings)
    assert code == 0, errors


if __name__ == "__main__":
    refuse_if_released(version("peerage"))
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as draft:
        asyncio.run(write(Path(scratch), Path(draft)))
        kept = FIXTURES / version("peerage")
        kept.mkdir(parents=True, exist_ok=True)
        for file in Path(draft).iterdir():
            shutil.copyfile(file, kept / file.name)
    print(f"Wrote {kept}.")
