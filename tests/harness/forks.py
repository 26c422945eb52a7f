"""Forks `peerage` from a process that has imported it, since imports are most of a start.

A fork is a real process with its own environment, signals and exit code. Only pytest turns this
on, so the benchmarks always measure a new interpreter.
"""

import asyncio
import multiprocessing
import os
import runpy
import signal
import sys
from contextlib import contextmanager, suppress
from multiprocessing import forkserver

_CONTEXT = multiprocessing.get_context("forkserver")
enabled = False


@contextmanager
def fork_server():
    """The server itself starts with the first fork, or with `warm_up`."""
    global enabled
    _CONTEXT.set_forkserver_preload(["tests.harness.preload"])
    enabled = True
    yield
    # Python would wait at its exit for any that a failed test has left running.
    for child in _CONTEXT.active_children():
        child.kill()


def warm_up():
    forkserver.ensure_running()


class Fork:
    """Has what the tests use of an asyncio subprocess. The streams are paths of files."""

    def __init__(self, arguments, environment, stdin, stdout, stderr):
        streams = stdin, stdout, stderr
        self._process = _CONTEXT.Process(target=_run, args=(arguments, environment, streams))
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    async def wait(self):
        while self.returncode is None:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return self.returncode


def _run(arguments, environment, streams):
    for number, path in enumerate(streams):
        opened = os.open(path, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY)
        os.dup2(opened, number)
        os.close(opened)
    sys.stdin = os.fdopen(0, closefd=False)
    # What Peerage's own imports have set stays, as it would in a new interpreter.
    kept = {name: value for name, value in os.environ.items() if name.startswith("GRPC_")}
    os.environ.clear()
    os.environ.update(kept | environment)
    sys.argv[1:] = arguments
    runpy.run_module("peerage_cli", run_name="__main__", alter_sys=True)
