"""Writers that retry as a careful client does, and a user who keeps forgetting messages."""

import asyncio
import itertools
from collections import defaultdict
from contextlib import asynccontextmanager

import grpc

from tests.harness.api import eventually

SESSIONS = 4
PASSING = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.CANCELLED,
}


class Load:
    def __init__(self, api, dice):
        self.api = api
        self.acknowledged = defaultdict(list)
        self.forgotten = {}
        self.retries = 0
        self._dice = dice
        self._done = False

    @asynccontextmanager
    async def running(self):
        async with asyncio.TaskGroup() as group:
            for number in range(SESSIONS):
                group.create_task(self._write(f"s{number}", f"p{number}"))
            group.create_task(self._forget())
            yield
            self._done = True

    async def progress(self):
        def written():
            return sum(map(len, self.acknowledged.values()))

        async def enough():
            return written() >= goal

        goal = written() + 5 * SESSIONS
        await eventually(enough, 180)

    async def call(self, method, tolerate=None, **fields):
        while True:
            try:
                return await getattr(self.api, method)(deadline=30, **fields)
            except grpc.aio.AioRpcError as refusal:
                if refusal.code() is tolerate:
                    return None
                assert refusal.code() in PASSING, refusal
                self.retries += 1
                await asyncio.sleep(0.3)

    async def _write(self, session, peer):
        for batch in itertools.takewhile(lambda _: not self._done, itertools.count()):
            texts = [f"I own {session}x{batch}x{n}z" for n in range(self._dice.randint(1, 3))]
            messages = [{"peer_id": peer, "content": text} for text in texts]
            request = {
                "session_id": session,
                "messages": messages,
                "request_id": f"{session}-{batch}",
            }
            reply = await self.call("AddMessages", **request)
            if self._dice.random() < 0.1:  # As if the reply had been lost.
                await self.call("AddMessages", **request)
            self.acknowledged[session] += reply.messages
            await asyncio.sleep(0.4)

    async def _forget(self):
        while not self._done:
            await asyncio.sleep(4)
            recent = [m for messages in self.acknowledged.values() for m in messages[-10:]]
            if recent:
                message = self._dice.choice(recent)
                # Not found means that an earlier attempt got through.
                await self.call("Forget", grpc.StatusCode.NOT_FOUND, message_id=message.id)
                self.forgotten[message.id] = message.content.split()[-1]
