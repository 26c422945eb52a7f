"""Runs the importer's blocking writer in a thread. Its calls use the console user's key."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

import peerage
from peerage.calls import items_of, rpc_named
from peerage_domain.errors import PeerageError, Unavailable
from peerage_gateway.auth.rate_limit import TooManyCalls
from peerage_gateway.stubs import AuthorizedClient
from peerage_importer.records import Record
from peerage_importer.writer import ImportWriter, batches
from peerage_runtime.rpc.methods import all_methods

PAGE_SIZE = 1000

# A separate pool, because an import holds a thread for minutes.
_WRITERS = ThreadPoolExecutor(4, "import")


async def write_records(
    caller: AuthorizedClient,
    workspace: str,
    records: Callable[[], Iterable[Record]],
    *,
    learn: bool,
) -> Counter[str]:
    """Returns how many records met each outcome. `records` is called in the thread."""
    loop = asyncio.get_running_loop()
    client = _BlockingClient(caller, workspace, loop)
    writer = ImportWriter(client, learn=learn, reuse_ids=False)

    def write() -> None:
        client.call("EnsureWorkspace")
        for batch in batches(writer.timed(records())):
            writer.write(batch)

    try:
        await loop.run_in_executor(_WRITERS, copy_context().run, write)
    finally:
        client.closed = True
    return writer.counts


class _BlockingClient:
    def __init__(
        self, caller: AuthorizedClient, workspace: str, loop: asyncio.AbstractEventLoop
    ) -> None:
        self._caller = caller
        self._workspace = workspace
        self._loop = loop
        self.closed = False

    def call(self, rpc: str, /, **fields: Any) -> Any:
        named = rpc_named(rpc)
        request = named.request({"workspace_id": self._workspace, **fields})
        while not self.closed:
            calling = self._caller.call(all_methods()[named.path], request)
            try:
                return asyncio.run_coroutine_threadsafe(calling, self._loop).result()
            except TooManyCalls as refusal:
                time.sleep(refusal.retry_after or 1)
            except PeerageError as error:
                if error.status == "NOT_FOUND":
                    raise _NotFound(str(error)) from None
                raise
        raise Unavailable("The import was stopped.")

    def each(self, rpc: str, /, **fields: Any) -> Iterator[Any]:
        page: dict[str, Any] = {"size": PAGE_SIZE}
        while True:
            reply = self.call(rpc, page=page, **fields)
            yield from items_of(reply)
            if not reply.page.next_token:
                return
            page["token"] = reply.page.next_token


class _NotFound(peerage.NotFound, PeerageError):
    """Both kinds of error, since the writer catches the SDK's and the console the server's."""
