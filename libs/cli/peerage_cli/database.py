"""Opens the database that the settings name, or the private one, and migrates it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from peerage_cli.folder_lock import folder_lock
from peerage_cli.local_postgres import local_postgres
from peerage_cli.runner import Say
from peerage_domain.errors import StartupError
from peerage_queue import upgrade
from peerage_runtime.settings import Settings
from peerage_store.database import check_url, open_pool
from peerage_store.migrator import migrate


@asynccontextmanager
async def database_url(settings: Settings, say: Say) -> AsyncIterator[str]:
    if settings.database_url:
        yield settings.database_url.get_secret_value()
        return
    async with local_postgres(settings.data_dir, settings.cache_dir, say) as url:
        yield url


async def apply_migrations(
    settings: Settings, say: Say, wait_seconds: float, *, finish: bool
) -> list[str]:
    check_url(settings.database_url.get_secret_value())
    give_up, told = time.monotonic() + wait_seconds, ""
    while True:
        try:
            return await _migrate_once(settings, say, finish=finish)
        except StartupError as problem:
            if time.monotonic() >= give_up:
                raise
            if str(problem) != told:
                told = str(problem)
                say(f"Waiting. {told}")
            await asyncio.sleep(1)


async def _migrate_once(settings: Settings, say: Say, *, finish: bool) -> list[str]:
    async with AsyncExitStack() as stack:
        if not settings.database_url:
            stack.enter_context(folder_lock(settings.data_dir))
        url = await stack.enter_async_context(database_url(settings, say))
        applied = await migrate(url, say)
        if finish:
            await upgrade.finish(await stack.enter_async_context(open_pool(url, 1)))
        return applied
