"""A chat as a UI holds it, and what the provider and the workspace saw of it."""

import json

import pytest
from aiohttp import web

# The ways in which a conversation can be known: by its history alone, or by a header.
NAMING_HEADERS = [
    "",
    pytest.param("X-Peerage-Conversation", marks=pytest.mark.slow),
    "X-Peerage-Session",
]
PROVIDER_KEY = "the-providers-own-key"


class Chat:
    def __init__(self, client, user, headers=None, *, stream=True):
        self.messages = [{"role": "system", "content": "Be kind."}]
        self._client, self._stream = client, stream
        self._fields = {"model": "any", "extra_headers": headers} | ({"user": user} if user else {})

    async def say(self, *texts):
        for text in texts:
            self.messages.append({"role": "user", "content": text})
            await self.reply()
        return self

    def back_to(self, text):
        """Drops the turn that said this, and all after it."""
        del self.messages[self.messages.index({"role": "user", "content": text}) :]
        return self

    async def reply(self):
        create = self._client.chat.completions.with_raw_response.create
        raw = await create(messages=self.messages, stream=self._stream, **self._fields)
        self.headers = raw.headers
        if self._stream:
            pieces = [c.choices[0].delta.content or "" async for c in raw.parse() if c.choices]
            self.messages.append({"role": "assistant", "content": "".join(pieces)})
        else:
            self.messages.append(raw.parse().choices[0].message.model_dump(exclude_none=True))

    @property
    def session(self):
        return self.headers["x-peerage-session"]


async def transcripts(api):
    """The contents of each session's messages, oldest first."""
    sessions = (await api.ListSessions()).sessions
    listings = [await api.ListMessages(session_id=s.id, page={"size": 200}) for s in sessions]
    return [[message.content for message in listing.messages] for listing in listings]


async def said_by(api, peer):
    listings = [
        await api.ListMessages(session_id=s.id) for s in (await api.ListSessions()).sessions
    ]
    return [m for listing in listings for m in listing.messages if m.peer_id == peer]


def briefing_in(call):
    return json.dumps(call.body["messages"]).partition("<memory-context>")[2]


def event(delta, finish_reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    chunk = {"id": "c", "object": "chat.completion.chunk", "choices": [choice]}
    return f"data: {json.dumps(chunk)}\n\n".encode()


def streaming(chunks):
    """A reply whose chunks come from an async generator."""
    return web.Response(body=chunks, content_type="text/event-stream")


def calling_tools(provider):
    """Has the provider call `weather` twice for each question about it, and then answer."""

    async def chunks(number):
        function = {"name": "weather", "arguments": '{"city": '}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        yield event({"role": "assistant", "tool_calls": [call]})
        yield event({"tool_calls": [{"index": 0, "function": {"arguments": '"Faro"}'}}]})
        yield event({}, "tool_calls") + b"data: [DONE]\n\n"

    async def words(number):
        yield event({"role": "assistant", "content": f"Reply {number}."}, "stop")
        yield b"data: [DONE]\n\n"

    def script(call):
        roles = [message["role"] for message in call.body["messages"]]
        asks = "weather" in str(call.user).partition("<memory")[0] and roles[-3:-2] != ["tool"]
        return streaming((chunks if asks else words)(len(provider.calls)))

    provider.otherwise = script
