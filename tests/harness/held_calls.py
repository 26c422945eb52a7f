"""Holds a model's call open, so that an erasure can arrive in the middle of it."""

import asyncio
import json

SECRET = "marrowvane"
TOLD = f"My ferret is called {SECRET}."


class Hold:
    """The first call that is `wanted` waits to be released, and is then given `reply` if any."""

    def __init__(self, model, wanted):
        self.call = None
        self._model = model
        self._wanted = wanted
        self._reached = asyncio.Event()
        self._reply = asyncio.get_running_loop().create_future()
        model.intercept = self._intercept

    async def reached(self):
        await asyncio.wait_for(self._reached.wait(), 60)

    def release(self, reply=None):
        self._calls_before = len(self._model.calls)
        self._reply.set_result(reply)

    def later_calls(self):
        """Those that came after the release."""
        return self._model.calls[self._calls_before :]

    async def _intercept(self, call):
        if self.call or not self._wanted(call):
            return None
        self.call = call
        self._reached.set()
        return await self._reply


def tells(call):
    return SECRET in json.dumps(call.body)


async def erase_bystanders(api):
    """One erasure of each kind. The first is of ada's own words, which nothing draws on."""
    greeting = (await api.say("lobby", "ada", "ok")).messages[0].id
    await api.say("porch", "visitor", "ok")
    await api.Forget(message_id=greeting)
    await api.DeleteSession(session_id="lobby")
    await api.receipt(await api.DeletePeer(peer_id="visitor"))
