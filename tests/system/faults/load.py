"""Writers that retry as a careful client does, and a user who chats and forgets messages."""

import asyncio
import itertools
import time
from collections import Counter, defaultdict
from contextlib import asynccontextmanager

import grpc

from tests.harness.api import eventually
from tests.harness.dialectic_scripts import level
from tests.system.faults.model import POISON, words_in
from tests.system.faults.site import MODEL_TIMEOUT_SECONDS

SESSIONS = 4
LEVELS = "low", "medium", "high", "max"
PASSING = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.CANCELLED,
}


class Load:
    def __init__(self, site, dice):
        self.api = site.cluster.api()
        self.acknowledged = defaultdict(list)
        self.forgotten = {}
        self.retries = 0
        self._site = site
        self._dice = dice
        self._erasable = {}
        self._poisons_due = Counter()
        self._chats = itertools.count()
        self._done = False

    @asynccontextmanager
    async def running(self):
        async with asyncio.TaskGroup() as group:
            for number in range(SESSIONS):
                group.create_task(self._write(f"s{number}", f"p{number}"))
            yield
            self._done = True

    async def progress(self):
        def written():
            return sum(map(len, self.acknowledged.values()))

        async def enough():
            return written() >= goal

        goal = written() + 2 * SESSIONS
        await eventually(enough, 180)

    async def call(self, method, tolerate=None, **fields):
        return await self._persist(
            lambda: getattr(self.api, method)(deadline=30, **fields), tolerate
        )

    async def poison(self):
        """A session's next batch will hold a sentence that the model always refuses."""
        self._poisons_due[self._any_session()] += 1
        return True

    async def erase_during_chat(self):
        """Forgets a message that a chat's prompt holds, while the model works on that prompt."""
        marker, shown = f"question{next(self._chats)}q", asyncio.get_running_loop().create_future()
        released = asyncio.Event()

        async def hold(call):
            shown.set_result((words_in(call.body), time.monotonic()))
            await released.wait()

        self._site.model.holds[marker] = hold
        chat = asyncio.create_task(self._persist(lambda: self._chat(marker)))
        await asyncio.wait([shown, chat], return_when=asyncio.FIRST_COMPLETED)
        self._site.model.holds.pop(marker, None)
        struck = shown.done() and await self._forget_one_of(*shown.result(), marker)
        released.set()
        await chat
        return struck

    async def _forget_one_of(self, words, held_since, marker):
        if not (words := [word for word in words if word in self._erasable]):
            return False
        message = self._erasable.pop(word := self._dice.choice(words))
        # Not found means that an earlier attempt got through.
        await self.call("Forget", grpc.StatusCode.NOT_FOUND, message_id=message)
        self.forgotten[message] = word
        still_held = time.monotonic() - held_since < MODEL_TIMEOUT_SECONDS / 2
        self._site.leaks.erased(word, waiting_chat=marker if still_held else None)
        return True

    async def _chat(self, marker):
        steps = self.api.Chat(
            query=f"What do I own? {marker}",
            session_id=self._any_session(),
            reasoning_level=level(self._dice.choice(LEVELS)),
            deadline=30,
        )
        async for step in steps:
            self._site.leaks.see("reply", f"{marker} {step}")

    async def _persist(self, attempt, tolerate=None):
        while True:
            try:
                return await attempt()
            except grpc.aio.AioRpcError as refusal:
                if refusal.code() is tolerate:
                    return None
                assert refusal.code() in PASSING, refusal
                self.retries += 1
                await asyncio.sleep(0.3)

    def _any_session(self):
        return self._dice.choice(sorted(self.acknowledged))

    async def _write(self, session, peer):
        for batch in itertools.count():
            if self._done and not self._poisons_due[session]:
                return
            texts = [f"I own {session}x{batch}x{n}z" for n in range(self._dice.randint(1, 3))]
            if self._poisons_due[session]:
                self._poisons_due[session] -= 1
                texts[0] = texts[0].replace("own", f"own {POISON} and")
            await self._send(session, [{"peer_id": peer, "content": t} for t in texts], batch)
            await asyncio.sleep(0.8)

    async def _send(self, session, messages, batch):
        request = {"session_id": session, "messages": messages, "request_id": f"{session}-{batch}"}
        reply = await self.call("AddMessages", **request)
        if self._dice.random() < 0.1:  # As if the reply had been lost.
            await self.call("AddMessages", **request)
        self.acknowledged[session] += reply.messages
        self._erasable |= {m.content.split()[-1]: m.id for m in reply.messages}
