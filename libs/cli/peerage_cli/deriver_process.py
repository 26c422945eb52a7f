"""The second process of `peerage up`, which runs the deriver.

Reading messages keeps a core busy, and within one process Python would make requests wait for it.
The process is forked before anything starts, so that it shares the libraries already loaded.
"""

import asyncio
import gc
import json
import os
import signal
import socket
import sys
import traceback
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from typing import Any, NoReturn

import psutil

from peerage_bus.bus import Bus
from peerage_bus.shared import share_bus
from peerage_domain.errors import StartupError
from peerage_models.tokens import count_tokens
from peerage_runtime.settings import Settings

# When every core is busy, requests come first. The step is small, because a local model's threads
# could starve the deriver, which would then lose its leases and pay for its model calls again.
NICENESS = 3
# The two processes share the connections to Postgres, and each needs two.
LEAST_CONNECTIONS = 4
STOP_SECONDS = 15
STOPPED = "The deriver's process stopped; start again."


@dataclass(frozen=True, slots=True)
class Sockets:
    """One process's ends of the two connections between the processes."""

    control: socket.socket
    bus: socket.socket

    def close(self) -> None:
        self.control.close()
        self.bus.close()


class Control:
    """Carries the few messages of a start. Its closing tells either process that the other ends."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    def send(self, value: object) -> None:
        self._writer.write(json.dumps(value).encode() + b"\n")

    def close(self) -> None:
        self._writer.close()

    async def receive(self) -> Any:
        try:
            return json.loads(await self._reader.readuntil())
        except (ConnectionError, asyncio.IncompleteReadError):
            raise StartupError(STOPPED) from None


@asynccontextmanager
async def open_control(sockets: Sockets) -> AsyncIterator[Control]:
    reader, writer = await asyncio.open_connection(sock=sockets.control)
    with closing(writer):
        yield Control(reader, writer)


@dataclass(frozen=True, slots=True)
class DeriverProcess:
    process: psutil.Process
    sockets: Sockets

    async def serve_bus(self, bus: Bus) -> None:
        await share_bus(bus, self.sockets.bus)
        raise StartupError(STOPPED)

    async def stop(self, control: Control) -> None:
        control.close()
        try:
            await asyncio.to_thread(self.process.wait, STOP_SECONDS)
        except psutil.TimeoutExpired:
            self.process.kill()


def wants_own_process(settings: Settings) -> bool:
    """Metrics are counted in one process. Forking is safe only on Linux."""
    if settings.one_process or settings.exports_metrics or sys.platform != "linux":
        return False
    return len(os.sched_getaffinity(0)) > 1 and settings.database_pool_size >= LEAST_CONNECTIONS


def fork_deriver(run: Callable[[Sockets], None]) -> DeriverProcess:
    """Call it before any thread or event loop has started."""
    count_tokens("")  # Loads the vocabulary once, for both.
    gc.freeze()  # A collection would write to the shared pages, and so copy them.
    ours, theirs = map(Sockets, socket.socketpair(), socket.socketpair())
    if (pid := os.fork()) == 0:
        ours.close()
        _run_as_child(run, theirs)
    theirs.close()
    return DeriverProcess(psutil.Process(pid), ours)


def _run_as_child(run: Callable[[Sockets], None], sockets: Sockets) -> NoReturn:
    # A terminal or a supervisor signals both processes. The first one stops this one in its turn.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    os.nice(NICENESS)
    try:
        run(sockets)
    except StartupError as problem:
        if str(problem) != STOPPED:
            print(f"peerage: {problem}", file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    sys.stderr.flush()
    os._exit(0)
