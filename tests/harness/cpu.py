"""CPU time, which other load on the machine does not change as it does the time on the clock."""

import json
import time
from contextlib import contextmanager, suppress
from functools import cache

import psutil


def cpu_of(work, *arguments):
    began = time.thread_time()
    work(*arguments)
    return time.thread_time() - began


@cache
def baseline():
    """The cost of a fixed piece of plain Python on this machine: some 10 ms on a recent one."""
    words = [str(number) for number in range(60_000)]
    return min(cpu_of(lambda: json.dumps([w.upper() for w in words])) for _ in range(5))


def file_readers(stack):
    return [p for p in _peerage_processes(stack) if _is_running(p, "child_process")]


@contextmanager
def little_work_on_the_loop(stack, baselines=50):
    """Fails if the threads that run the server's event loops work for longer than that."""
    servers = [p for p in _peerage_processes(stack) if not _is_running(p, "child_process")]
    before = sum(map(_main_thread_cpu, servers))
    yield
    spent = sum(map(_main_thread_cpu, servers)) - before
    assert spent / baseline() < baselines, f"{spent:.2f} s of CPU on the event loop"


def _peerage_processes(stack):
    server = psutil.Process(stack.process.pid)
    return [server, *(p for p in server.children(recursive=True) if _is_running(p, "python"))]


def _is_running(process, name):
    with suppress(psutil.Error):
        return any(name in part for part in process.cmdline())
    return False


def _main_thread_cpu(process):
    main = min(process.threads(), key=lambda thread: thread.id != process.pid)
    return main.user_time + main.system_time
