"""The public gRPC API, tersely: `await api.GetPeer(peer_id="ada")`."""

import asyncio
from contextlib import contextmanager
from functools import partial

import grpc
import pytest

from peerage_runtime.rpc.methods import public_methods

METHODS = {method.name: method for method in public_methods()}


class Api:
    def __init__(self, address, workspace, key=None):
        self.workspace = workspace
        self._address = address
        self._metadata = (("authorization", f"Bearer {key}"),) if key else ()

    def __getattr__(self, name):
        if name not in METHODS:
            raise AttributeError(name)
        return partial(self._stream if METHODS[name].streams else self._call, METHODS[name])

    async def say(self, session, peer, *texts, **fields):
        messages = [{"peer_id": peer, "content": text, **fields} for text in texts]
        return await self.AddMessages(session_id=session, messages=messages)

    async def settle(self):
        """Waits until all that was written has been derived and indexed."""
        waited = await self.WaitForMemory(timeout_seconds=90)
        assert waited.ready, waited.failures

    async def beliefs(self, observed, observer=None, **fields):
        """Oldest first, with their sources."""
        listed = await self.ListConclusions(
            observer_id=observer or observed,
            observed_id=observed,
            include_sources=True,
            page={"size": 1000, "reverse": True},
            **fields,
        )
        return list(listed.conclusions)

    async def believed(self, observed, observer=None, **fields):
        return [belief.content for belief in await self.beliefs(observed, observer, **fields)]

    async def found(self, query, **fields):
        return [
            hit.message.content for hit in (await self.SearchMessages(query=query, **fields)).hits
        ]

    async def ask(self, query, **fields):
        return [step async for step in self.Chat(query=query, **fields)][-1].answer

    async def receipt(self, response):
        erasure = (await self.GetErasure(erasure_id=response.erasure.id, wait=True)).erasure
        assert erasure.HasField("completed_at")
        return erasure

    async def _call(self, method, deadline=None, **fields):
        async with grpc.aio.insecure_channel(self._address()) as channel:
            return await self._start(channel.unary_unary, method, deadline, fields)

    async def _stream(self, method, deadline=None, **fields):
        async with grpc.aio.insecure_channel(self._address()) as channel:
            async for reply in self._start(channel.unary_stream, method, deadline, fields):
                yield reply

    def _start(self, kind, method, deadline, fields):
        if "workspace_id" in method.request_type.DESCRIPTOR.fields_by_name:
            fields.setdefault("workspace_id", self.workspace)
        call = kind(
            method.path, method.request_type.SerializeToString, method.response_type.FromString
        )
        return call(method.request_type(**fields), metadata=self._metadata, timeout=deadline)


@contextmanager
def refused(reason, saying=""):
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        yield
    assert caught.value.trailing_metadata().get("peerage-reason") == reason, caught.value
    assert saying in caught.value.details()


async def eventually(check, seconds=60):
    """Polls until `await check()` is true, and returns it."""
    async with asyncio.timeout(seconds):
        while not (result := await check()):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    return result
