"""Reads uploaded files in child processes: a file of 2 KB can ask for hours of work."""

import asyncio
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakValueDictionary

from peerage_domain.errors import LimitExceeded
from peerage_gateway.files import text
from peerage_gateway.files.child_process import MAX_MEMORY_BYTES, TooCostly, run_in_child
from peerage_gateway.overload import current_reservation
from peerage_runtime.offload import offload

MAX_READERS = 4

_R = TypeVar("_R")


class FileReaders:
    """A workspace has one file read at a time, so its slow files delay only its own uploads."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._readers = asyncio.Semaphore(MAX_READERS)
        self._locks: WeakValueDictionary[str | None, asyncio.Lock] = WeakValueDictionary()

    async def read(self, data: bytes, content_type: str, name: str) -> str:
        file = data, content_type, name
        if text.kind_of(content_type, name).startswith("text/"):
            return await offload(len(data), text.text_of, *file)
        return await self.run(text.text_of, *file)

    async def run(self, reader: Callable[..., _R], *arguments: object) -> _R:
        lock = self._locks.setdefault(current_reservation.get().workspace, asyncio.Lock())
        try:
            async with lock, self._readers:
                return await run_in_child(self._seconds, reader, *arguments)
        except TooCostly:
            raise LimitExceeded(
                f"The file takes over {self._seconds:g} s or {MAX_MEMORY_BYTES >> 30} GiB of "
                "memory to read; upload it in parts, or as text."
            ) from None
