"""Runs a private PostgreSQL for `peerage up`. It comes from conda-forge, and has no TCP port."""

import asyncio
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psutil
from filelock import AsyncFileLock

from peerage_domain.errors import StartupError

SPEC = "postgresql 17.*"
START_SECONDS = 120
# With less than this free, the disk is the likely cause of a failure. A new cluster takes 40 MB.
FULL_BELOW_BYTES = 64 << 20


@asynccontextmanager
async def local_postgres(
    data_dir: Path, cache_dir: Path, say: Callable[[str], None]
) -> AsyncIterator[str]:
    """Yields its URL. The caller must hold the data folder's lock."""
    server = _Server(await install_postgres(cache_dir, say), data_dir.resolve() / "postgres")
    await server.stop_orphan()
    await asyncio.to_thread(server.initialize)
    # Private to the server's user, and short: a socket's path is limited to about 100 bytes.
    with tempfile.TemporaryDirectory(prefix="peerage-", dir="/tmp") as sockets:
        process = server.start(Path(sockets))
        try:
            with _stopped_if_peerage_dies(process):
                await server.wait_until_ready(process)
                async with server.watched(process):
                    yield f"postgresql://peerage@/postgres?host={quote(sockets)}"
        finally:
            process.send_signal(signal.SIGINT)
            await asyncio.to_thread(process.wait)


@contextmanager
def _stopped_if_peerage_dies(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    """A crash runs no code of ours, but it closes the pipe on which this shell waits."""
    command = ["/bin/sh", "-c", f"read line; kill -INT {process.pid}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as shell:
        try:
            yield
        finally:
            shell.kill()


async def install_postgres(cache_dir: Path, say: Callable[[str], None]) -> Path:
    """Returns the folder of its programs."""
    cache_dir.mkdir(parents=True, exist_ok=True)
    prefix = cache_dir.resolve() / "postgresql-17"
    async with AsyncFileLock(cache_dir / "postgresql.lock"):
        if not (prefix / ".installed").exists():
            say("Downloading PostgreSQL 17 from conda-forge (about 40 MB, first run only)")
            await _download(prefix, cache_dir / "conda")
            (prefix / ".installed").touch()
    return prefix / "bin"


async def _download(prefix: Path, packages: Path) -> None:
    import rattler  # Needed only once.

    try:
        gateway = rattler.Gateway(cache_dir=packages)
        records = await rattler.solve(
            ["conda-forge"],
            [SPEC],
            gateway=gateway,
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=packages, show_progress=os.isatty(2))
    except Exception as problem:  # Its errors share no base class.
        raise StartupError(
            f"Cannot download PostgreSQL from conda-forge: {' '.join(str(problem).split())}. "
            "Allow access once, or set PEERAGE_DATABASE_URL."
        ) from None


class _Server:
    def __init__(self, programs: Path, folder: Path) -> None:
        self._programs = programs
        self._folder = folder
        self._log = folder.with_suffix(".log")
        # PostgreSQL refuses to run as root.
        self._user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None

    async def stop_orphan(self) -> None:
        """After `kill -9` of Peerage, its server may not have stopped yet."""
        pid, *_ = self._lock_lines() or [""]
        if not pid.isdigit():
            return
        if not self._is_ours(int(pid)):
            (self._folder / "postmaster.pid").unlink(missing_ok=True)
            return
        with suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGINT)
        for _ in range(START_SECONDS * 20):
            if not (self._lock_lines() and self._is_ours(int(pid))):
                return
            await asyncio.sleep(0.05)

    def initialize(self) -> None:
        if not (self._folder / "PG_VERSION").exists():
            # Made aside and then renamed, so that a crash cannot leave half a cluster.
            scratch = self._folder.with_suffix(".new")
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(mode=0o700)
            self._give_to_user(scratch)
            options = ["--username=peerage", "--auth=trust", "--encoding=UTF8", "--no-locale"]
            options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
            if self._spawn("initdb", scratch, options).wait():
                raise self._failure()
            scratch.rename(self._folder)
        elif self._user and self._folder.stat().st_uid != self._user.pw_uid:
            for path in (self._folder, *self._folder.rglob("*")):
                self._give_to_user(path)

    def start(self, sockets: Path) -> "subprocess.Popen[bytes]":
        self._give_to_user(sockets)
        # Statistics are checked often, because a new store grows many times over in a minute.
        return self._spawn(
            "postgres", self._folder, ["-k", str(sockets), "-h", "", "-c", "autovacuum_naptime=10"]
        )

    async def wait_until_ready(self, process: "subprocess.Popen[bytes]") -> None:
        for _ in range(START_SECONDS * 50):
            lines = self._lock_lines()
            if lines[:1] == [str(process.pid)] and lines[-1].strip() == "ready":
                return
            if process.poll() is not None:
                break
            await asyncio.sleep(0.02)
        raise self._failure()

    @asynccontextmanager
    async def watched(self, process: "subprocess.Popen[bytes]") -> AsyncIterator[None]:
        """Stops Peerage if PostgreSQL dies, so that a supervisor restarts them both."""
        owner = asyncio.current_task()
        assert owner is not None

        async def watch() -> None:
            while process.poll() is None:  # noqa: ASYNC110  (A Popen cannot be awaited.)
                await asyncio.sleep(0.5)
            if not owner.cancelling():
                owner.cancel()

        watching = asyncio.create_task(watch())
        try:
            yield
        except asyncio.CancelledError:
            if watching.done():
                stopped = f"PostgreSQL stopped (see {self._log}); start again."
                raise StartupError(stopped + self._full_disk_hint()) from None
            raise
        finally:
            watching.cancel()

    def _spawn(self, program: str, folder: Path, options: list[str]) -> "subprocess.Popen[bytes]":
        identity: dict[str, Any] = {}
        data_path = str(folder)
        if self._user:
            identity = {"user": self._user.pw_uid, "group": self._user.pw_gid, "extra_groups": []}
            # Its working folder is its own, even when the folders above are closed to it.
            data_path = "/proc/self/cwd" if Path("/proc/self/cwd").exists() else data_path
        try:
            with self._log.open("ab") as log:
                return subprocess.Popen(
                    [self._programs / program, "-D", data_path, *options],
                    cwd=folder,
                    env={"PATH": os.defpath},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,  # Ctrl-C must reach it last, from Peerage.
                    **identity,
                )
        except PermissionError:
            raise StartupError(
                f"PostgreSQL may not be run from {self._programs}. "
                "Set PEERAGE_CACHE_DIR to a folder that every user can read."
            ) from None

    def _is_ours(self, pid: int) -> bool:
        """A lock file can outlive a reboot, and its pid then belongs to another process."""
        try:
            process = psutil.Process(pid)
            return process.name() == "postgres" and self._folder.samefile(process.cwd())
        except (psutil.Error, OSError):
            return False

    def _lock_lines(self) -> list[str]:
        try:
            return (self._folder / "postmaster.pid").read_text().splitlines()
        except FileNotFoundError:
            return []

    def _give_to_user(self, path: Path) -> None:
        if self._user:
            os.chown(path, self._user.pw_uid, self._user.pw_gid, follow_symlinks=False)

    def _failure(self) -> StartupError:
        last = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        failed = f"PostgreSQL did not start: {last} (see {self._log})."
        return StartupError(failed + self._full_disk_hint())

    def _full_disk_hint(self) -> str:
        """On a full disk, PostgreSQL cannot say so in its log."""
        folder = self._folder.parent
        full = shutil.disk_usage(folder).free < FULL_BELOW_BYTES
        return f" The disk that holds {folder} is full." if full else ""
