"""`peerage backup` and `peerage restore`. One dump is enough, as the index is rebuilt from it."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote, unquote, urlsplit

import typer

from peerage_cli.commands.connection import JsonOption
from peerage_cli.runner import ConfigOption, DataDirOption, one_line_errors, say
from peerage_cli.terminal import show, show_json
from peerage_domain.errors import StartupError

if TYPE_CHECKING:
    from peerage_runtime.settings import Settings

UNOWNED = ("--no-owner", "--no-privileges")


def backup(
    file: Annotated[Path, typer.Argument(help="The file to write; it must not exist.")],
    data_dir: DataDirOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Save every workspace to one file. Peerage may be running."""
    from peerage_runtime.settings import load_settings

    with one_line_errors():
        if file.exists():
            raise StartupError(f"{file} exists; name a new file.")
        asyncio.run(_back_up(load_settings(config, data_dir=data_dir), file))
    if as_json:
        show_json({"file": str(file), "bytes": file.stat().st_size})
    else:
        show(f"Saved {file} ({file.stat().st_size:,} bytes).")


def restore(
    file: Annotated[Path, typer.Argument(help="A file from `peerage backup`.")],
    data_dir: DataDirOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Load a backup into a new data folder or an empty database. Nothing is overwritten."""
    from peerage_runtime.settings import load_settings

    with one_line_errors():
        if not file.is_file():
            raise StartupError(f"There is no file {file}.")
        asyncio.run(_restore(load_settings(config, data_dir=data_dir), file))
    if as_json:
        show_json({"file": str(file), "restored": True})
    else:
        show(f"Restored {file}. The index is rebuilt when Peerage next starts.")


async def _back_up(settings: "Settings", file: Path) -> None:
    if not (settings.database_url or (settings.data_dir / "postgres").exists()):
        raise StartupError(f"{settings.data_dir} holds no Peerage data; check --data-dir.")
    try:
        # Written aside, so that a failure cannot leave what looks like a backup.
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".peerage-") as aside:
            partial = Path(aside) / "dump"
            async with _database(settings) as url:
                options = ("--format=custom", f"--file={partial}", *UNOWNED)
                await _run(settings, "pg_dump", url, *options)
            partial.chmod(0o600)
            partial.rename(file)
    except OSError as problem:
        raise StartupError(f"Cannot write {file}: {problem.strerror}.") from None


async def _restore(settings: "Settings", file: Path) -> None:
    from peerage_store.database import open_pool
    from peerage_store.migrator import applied_migrations, migrate

    async with _database(settings) as url, open_pool(url, 1) as pool:
        if await applied_migrations(pool):
            raise StartupError(
                "That database is already in use. Restore into a new --data-dir, "
                "or set PEERAGE_DATABASE_URL to an empty database."
            )
        options = ("--single-transaction", *UNOWNED, str(file.resolve()))
        await _run(settings, "pg_restore", url, *options)
        await migrate(url, say)


@asynccontextmanager
async def _database(settings: "Settings") -> AsyncIterator[str]:
    """Yields the configured database, or the running private one, or starts the private one."""
    from peerage_cli.database import database_url
    from peerage_cli.folder_lock import folder_lock
    from peerage_store.database import check_url

    if url := settings.database_url.get_secret_value() or running_database(settings.data_dir):
        check_url(url)
        yield url
        return
    with folder_lock(settings.data_dir):
        async with database_url(settings, say) as url:
            yield url


def running_database(data_dir: Path) -> str | None:
    """The fifth line of a PostgreSQL server's lock file is the folder of its socket."""
    import psutil

    try:
        pid, _, _, _, sockets, *_ = (data_dir / "postgres/postmaster.pid").read_text().splitlines()
        alive = psutil.Process(int(pid)).name() == "postgres" and Path(sockets).is_dir()
    except (OSError, ValueError, psutil.Error):
        return None
    return f"postgresql://peerage@/postgres?host={quote(sockets)}" if alive else None


async def _program(settings: "Settings", name: str, url: str) -> Path:
    """PostgreSQL's tools must match the server: the private ones if they do, else the system's."""
    from peerage_cli.local_postgres import SPEC, install_postgres
    from peerage_store.database import open_pool

    async with open_pool(url, 1) as pool, pool.acquire() as connection:
        major = connection.get_server_version().major
    if f"postgresql {major}.*" == SPEC:
        return await install_postgres(settings.cache_dir, say) / name
    if found := shutil.which(name):
        return Path(found)
    raise StartupError(f"Put {name} from PostgreSQL {major} on PATH, to match the server.")


async def _run(settings: "Settings", name: str, url: str, *options: str) -> None:
    from peerage_store.database import read_url

    program = await _program(settings, name, url)
    url, environment = read_url(url).for_libpq(), dict(os.environ)
    if password := urlsplit(url).password:  # Arguments are visible to every user of the machine.
        url, environment["PGPASSWORD"] = url.replace(f":{password}@", "@", 1), unquote(password)
    command = [str(program), "--no-password", f"--dbname={url}", *options]
    done = await asyncio.to_thread(subprocess.run, command, env=environment, capture_output=True)
    if done.returncode:
        raise StartupError(" ".join(done.stderr.decode(errors="replace").split())[:500])
