"""Calls to the gateway, with the key, the workspace, retries and typed errors."""

from asyncio import sleep
from collections.abc import AsyncGenerator
from functools import cached_property, partial
from itertools import count
from typing import Any

import grpc

from peerage.calls import CHANNEL_OPTIONS, Rpc, Target, items_of, rpc_named
from peerage.errors import from_rpc_error

PAGE_SIZE = 200


class AsyncConnection:
    def __init__(self, target: Target) -> None:
        self.target = target

    async def call(self, name: str, /, **fields: Any) -> Any:
        rpc = rpc_named(name)
        return await self._unary(rpc, rpc.request(fields))

    async def wait(self, name: str, seconds: float, /, **fields: Any) -> Any:
        """For a call that the server holds open for up to `seconds`."""
        rpc = rpc_named(name)
        return await self._unary(rpc, rpc.request(fields), timeout=max(seconds, 0) + 10)

    def stream(self, name: str, /, **fields: Any) -> AsyncGenerator[Any, None]:
        rpc = rpc_named(name)
        return self._stream(rpc, rpc.request(fields))

    async def each(self, name: str, /, **fields: Any) -> AsyncGenerator[Any, None]:
        page = {"size": PAGE_SIZE, **fields.pop("page", {})}
        while True:
            reply = await self.call(name, page=page, **fields)
            for item in items_of(reply):
                yield item
            if not reply.page.next_token:
                return
            page |= {"token": reply.page.next_token, "skip": 0}

    # With these two, a generated stub takes this object for a channel.
    def unary_unary(self, path: str, **_: object) -> Any:
        return partial(self._unary, rpc_named(path.rpartition("/")[2]))

    def unary_stream(self, path: str, **_: object) -> Any:
        return partial(self._stream, rpc_named(path.rpartition("/")[2]))

    async def close(self) -> None:
        if channel := vars(self).pop("_channel", None):
            await channel.close()

    @cached_property
    def _channel(self) -> Any:
        """Opened on first use, so that a client can be made at import time."""
        if self.target.tls:
            credentials = grpc.ssl_channel_credentials()
            return grpc.aio.secure_channel(self.target.address, credentials, CHANNEL_OPTIONS)
        return grpc.aio.insecure_channel(self.target.address, CHANNEL_OPTIONS)

    async def _unary(
        self, rpc: Rpc, request: Any, timeout: float | None = None, metadata: Any = ()
    ) -> Any:
        request, timeout = self.target.completed(request), timeout or self.target.timeout
        for attempt in count():
            try:
                return await self._start(self._channel.unary_unary, rpc, request, timeout, metadata)
            except grpc.RpcError as problem:
                await self._pause_or_raise(rpc, request, problem, attempt)

    async def _stream(
        self, rpc: Rpc, request: Any, timeout: float | None = None, metadata: Any = ()
    ) -> AsyncGenerator[Any, None]:
        request, begun = self.target.completed(request), False
        if not rpc.name.startswith("Watch"):
            timeout = timeout or self.target.timeout
        for attempt in count():
            call = self._start(self._channel.unary_stream, rpc, request, timeout, metadata)
            try:
                async for reply in call:
                    begun = True
                    yield reply
                return
            except grpc.RpcError as problem:
                # A second attempt would repeat what the caller has already read.
                spent = self.target.retries if begun else attempt
                await self._pause_or_raise(rpc, request, problem, spent)
            finally:
                call.cancel()

    def _start(self, kind: Any, rpc: Rpc, request: Any, timeout: float | None, more: Any) -> Any:
        method = kind(rpc.path, rpc.request_type.SerializeToString, rpc.response_type.FromString)
        return method(request, timeout=timeout, metadata=(*self.target.headers, *(more or ())))

    async def _pause_or_raise(
        self, rpc: Rpc, request: Any, problem: grpc.RpcError, attempt: int
    ) -> None:
        error = from_rpc_error(problem, self.target.address)
        seconds = self.target.pause(rpc, request, error, attempt)
        if seconds is None:
            raise error from problem
        await sleep(seconds)
