"""Times the hooks that `peerage connect` installs, from the shell's start to its exit.

    python -m bench.hooks

They are installed in a temporary folder, and no agent is run. Peerage has the built-in embedder
and no chat model, and shares the machine with the hooks.
"""

import asyncio
import json
import resource
import socket
import subprocess
import sys
import time

from bench.load import Grpc, Timing, print_heading, print_row, turns
from bench.rig import open_rig
from peerage_hooks.events import EVENTS
from tests.harness.programs import dead_address, run
from tests.harness.stack import environment

HISTORY_MESSAGES = 200
ROUNDS = 10
# For the process that a hook leaves behind to send its write.
PAUSE_SECONDS = 0.15


async def connect(home, address):
    options = "--url", f"http://{address}", "--user", "ada"
    command = sys.executable, "-m", "peerage_cli", "connect", "claude-code", *options
    await run(*command, HOME=home, CLAUDE_CONFIG_DIR=home)
    hooks = json.loads((home / "settings.json").read_bytes())["hooks"]
    return hooks["Stop"][0]["hooks"][0]["command"]


def timed(command, event):
    began = time.perf_counter()
    sent = json.dumps(event).encode()
    done = subprocess.run(command, shell=True, input=sent, env=environment(), capture_output=True)
    waited = 1000 * (time.perf_counter() - began)
    done.check_returncode()
    return waited, b"additionalContext" in done.stdout


def processor_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


async def row(title, home, address):
    command, waits, briefed = await connect(home, address), {name: [] for name in EVENTS}, 0
    before = processor_seconds()
    for number, turn in enumerate(turns(ROUNDS, "ada")):
        event = {"cwd": str(home), "prompt": turn["content"], "last_assistant_message": "Done."}
        for name in EVENTS:
            # A session of its own, since a line is not given twice in one.
            ids = {"hook_event_name": name, "session_id": f"{name}{number}"}
            waited, told = await asyncio.to_thread(timed, command, event | ids)
            waits[name].append(waited)
            briefed += told
            await asyncio.sleep(PAUSE_SECONDS)
    work = 1000 * (processor_seconds() - before) / (ROUNDS * len(EVENTS))
    spreads = (Timing(waits[name], 0).spread for name in EVENTS)
    print_row(title, *spreads, f"{work:.0f} ms", f"{briefed} of {2 * ROUNDS}")


async def main():
    async with open_rig() as rig:
        stack = await rig.stack()
        await Grpc(rig.channel(stack.grpc_address), "default").seed(HISTORY_MESSAGES)
        times = (f"{name}, p50 / p95" for name in EVENTS)
        print_heading("Peerage", *times, "Processor time, mean", "Briefed in time")
        await row("Up", rig.new_folder(), stack.http_url.removeprefix("http://"))
        with dead_address() as dead, socket.create_server(("127.0.0.1", 0)) as silent:
            await row("Down", rig.new_folder(), dead)
            await row("Hanging", rig.new_folder(), f"127.0.0.1:{silent.getsockname()[1]}")


if __name__ == "__main__":
    asyncio.run(main())
