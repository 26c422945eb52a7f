"""Peerage as its users run it: a process, on a database of its own."""

import asyncio
import itertools
import os
import re
import signal
import socket
import sys
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg

from tests.harness import forks
from tests.harness.api import Api

READ_LATE = re.compile(r"\w+_API_KEY|OTEL_(EXPORTER|BSP|METRIC)_\w+")
ANY_PORTS = ("--http-port", "0", "--grpc-port", "0")


# Below the range that the system hands out, or a connection could take a port before its server.
_ports = itertools.count(20_000 + os.getpid() % 20 * 500)


def free_port():
    """Never the same one twice."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", next(_ports))) as listener:
            return listener.getsockname()[1]


def environment(**settings):
    """This environment, with only the given Peerage settings. Upper-case names pass as they are."""
    kept = {
        k: v
        for k, v in os.environ.items()
        if not k.startswith(("PEERAGE_", "OTEL_", "PYTHONDONTWRITE"))
    }
    # An empty file of settings stands in for the developer's own.
    kept["PEERAGE_CONFIG"] = os.devnull
    if cache := os.environ.get("PEERAGE_CACHE_DIR"):
        kept["PEERAGE_CACHE_DIR"] = cache
    given = {k if k.isupper() else f"PEERAGE_{k.upper()}": str(v) for k, v in settings.items()}
    return kept | given


async def start_peerage(arguments, settings, stdin, stdout, stderr, fresh=False):
    """A `peerage` process whose streams are these files. `fresh` asks for a new interpreter."""
    arguments, variables = [*map(str, arguments)], environment(**settings)
    # Python or a library may read a variable that is not Peerage's own as it loads.
    foreign = any(k.isupper() and v and not READ_LATE.fullmatch(k) for k, v in settings.items())
    if forks.enabled and not (fresh or foreign):
        return forks.Fork(arguments, variables, stdin, stdout, stderr)
    with stdin.open("rb") as given, stdout.open("ab") as out, stderr.open("ab") as errors:
        streams = {"stdin": given, "stdout": out, "stderr": errors}
        command = sys.executable, "-m", "peerage_cli", *arguments
        return await asyncio.create_subprocess_exec(*command, env=variables, **streams)


async def run_cli(*arguments, stdin=None, fresh=False, **settings):
    """Runs `peerage` to its end, and returns its exit code, output and errors."""
    with tempfile.TemporaryDirectory() as folder:
        given, out, errors = (Path(folder, name) for name in ("in", "out", "errors"))
        given.write_bytes(stdin or b"")
        out.touch()
        errors.touch()
        process = await start_peerage(arguments, settings, given, out, errors, fresh)
        return await process.wait(), out.read_bytes().decode(), errors.read_bytes().decode()


async def new_database(server_url, template_url=None):
    """Returns the URL of an empty database, or of a copy of the one at `template_url`."""
    name = f"test_{uuid.uuid4().hex}"
    template = _name_in(template_url) if template_url else "template1"
    await _execute(server_url, f"CREATE DATABASE {name} TEMPLATE {template}")
    return server_url.replace("/postgres?", f"/{name}?")


async def drop_database(server_url, url):
    await _execute(server_url, f"DROP DATABASE {_name_in(url)} WITH (FORCE)")


def _name_in(url):
    return urlsplit(url).path.lstrip("/")


async def _execute(url, statement):
    connection = await asyncpg.connect(url)
    try:
        await connection.execute(statement)
    finally:
        await connection.close()


class Process:
    """One `peerage up` or `peerage serve`. Its output goes to a log file."""

    def __init__(self, log, arguments, settings, fresh=False):
        self.fresh = fresh
        self.log = log
        self.arguments = arguments
        self.settings = settings
        self.process = None

    async def start(self):
        """Returns what it printed on becoming ready."""
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.log.touch()
        begun, streams = self.log.stat().st_size, (Path(os.devnull), self.log, self.log)
        self.process = await start_peerage(self.arguments, self.settings, *streams, self.fresh)
        while "is ready" not in (printed := self.log.read_bytes()[begun:].decode()):
            assert self.process.returncode is None, printed
            await asyncio.sleep(0.05)
        return printed

    async def stop(self, how=signal.SIGTERM):
        if self.process and self.process.returncode is None:
            self.process.send_signal(how)
            return await self.process.wait()
        return None


class Stack(Process):
    def __init__(self, folder, fresh=False, **settings):
        self.data_dir = folder / "data"
        arguments = ["up", "--data-dir", self.data_dir, *ANY_PORTS]
        super().__init__(folder / "peerage.log", arguments, settings, fresh)

    async def start(self):
        printed = await super().start()
        self.http_url = re.search(r"HTTP +(\S+)", printed)[1]
        self.grpc_address = re.search(r"gRPC +(\S+)", printed)[1]
        return self

    async def restart(self, how=signal.SIGTERM, **changed):
        await self.stop(how)
        self.settings |= changed
        return await self.start()

    def api(self, workspace=None, key=None):
        """A client for a new workspace. It follows the stack across restarts."""
        return Api(lambda: self.grpc_address, workspace or f"w-{uuid.uuid4().hex[:12]}", key)

    async def sql(self, query, *arguments):
        """For checks that no API can make, such as that erased text is in no table."""
        connection = await asyncpg.connect(self.settings["database_url"])
        try:
            return await connection.fetch(query, *arguments)
        finally:
            await connection.close()

    async def tables_holding(self, word):
        tables = await self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        probe = "(SELECT '{0}' FROM {0} t WHERE t::text ILIKE $1 OR t::text LIKE $2 LIMIT 1)"
        probes = " UNION ALL ".join(probe.format(name) for (name,) in tables)
        found = await self.sql(probes, f"%{word}%", f"%{word.encode().hex()}%")
        return [name for (name,) in found]
