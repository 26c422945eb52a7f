"""An OpenAI-compatible server on loopback, whose replies each test scripts."""

import base64
import inspect
import json
import math
import re
import struct
import zlib
from dataclasses import dataclass

from aiohttp import web

from peerage_models.prompts import load_prompt

NUMBERED = re.compile(r"^\[(\d+)\] (?:(\S+): )?(.*)$", re.MULTILINE)
LINKS = "replaces", "repeats", "conflicts", "uses"
PERSONAL = re.compile(r"\b(?:I|[Mm]y)\b.*[^?]$")
REMEMBERED = re.compile(r"^M(\d+) \S+ (.*)$", re.MULTILINE)


@dataclass
class Call:
    body: dict
    headers: dict

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def user(self):
        return [m for m in self.body["messages"] if m["role"] == "user"][-1]["content"]

    def uses(self, package, prompt):
        return str(self.system).startswith(load_prompt(f"peerage_{package}", prompt)[:80])

    def number_of(self, words):
        """The number of the first numbered sentence that holds these words, or None."""
        return next((int(n) for n, _, text in NUMBERED.findall(self.user) if words in text), None)

    def remembered(self, *words):
        """The numbers of the remembered notes that hold any of these words."""
        shown = REMEMBERED.findall(self.user)
        return [int(number) for number, text in shown if any(word in text for word in words)]


def stating(facts, kind="fact", **fields):
    """A script for extraction: `facts` maps words in a sentence to the note on it.

    A note is its text, or its fields. In those of LINKS, words stand for the
    remembered notes that hold them.
    """

    def note(call, number, given):
        given = {"kind": kind, **fields, **({"text": given} if isinstance(given, str) else given)}
        links = {key: call.remembered(*given[key]) for key in LINKS if key in given}
        return {"from": [number], **given, **links}

    def script(call):
        cited = ((call.number_of(words), given) for words, given in facts.items())
        return {"notes": [note(call, number, given) for number, given in cited if number]}

    return script


def restating(call):
    """The default script: each sentence about its speaker becomes a note in the same words."""
    sentences = NUMBERED.findall(call.user)
    return {"notes": [{"from": [int(n)], "text": t} for n, _, t in sentences if PERSONAL.search(t)]}


def summarizing(call):
    """The default script: the opening of the summary so far, and the last of what is new."""
    so_far, _, new = call.user.removeprefix("Summary so far:\n").partition("\n\nNew:\n")
    return " ".join(dict.fromkeys([*so_far.replace("(none)", "").split()[:60], *new.split()[-60:]]))


def lettered(number):
    """A word for a number, since a note with digits that nobody said is refused."""
    return "r" + "".join(chr(ord("a") + int(digit)) for digit in str(number))


def refusal(status, message, **headers):
    return web.json_response({"error": {"message": message}}, status=status, headers=headers)


def completion(message, finish_reason="stop"):
    choice = {
        "index": 0,
        "message": {"role": "assistant", **message},
        "finish_reason": finish_reason,
    }
    return web.json_response(
        {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
    )


class ScriptedModel:
    """A script takes a Call and returns text, a dict to send as JSON, or a whole web.Response."""

    async def start(self):
        self.reset()
        app = web.Application(client_max_size=64 << 20)
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_post("/v1/embeddings", self._embeddings)
        app.router.add_get("/v1/models", self._models)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def stop(self):
        await self._runner.cleanup()

    def reset(self):
        self.calls = []
        self.embedding_calls = []
        self.dimensions = 64
        self.listed = []
        # Sees each call first, and may answer it with a refusal.
        self.intercept = lambda call: None
        self.intercept_embedding = lambda body: None
        self.otherwise = lambda call: "A scripted reply [1]."
        self._scripts = {
            ("deriver", "extract"): restating,
            ("deriver", "reconcile"): lambda call: {"replaced": []},
            ("deriver", "dream"): lambda call: {"inferred": []},
            ("deriver", "card"): lambda call: {"slots": []},
            ("deriver", "summarize_short"): summarizing,
            ("deriver", "summarize_long"): summarizing,
        }

    def on(self, package, prompt, script):
        """Scripts the calls whose system prompt is `peerage_<package>/prompts/<prompt>.txt`."""
        self._scripts[package, prompt] = script

    def calls_to(self, package, prompt):
        return [call for call in self.calls if call.uses(package, prompt)]

    async def _chat(self, request):
        call = Call(await request.json(), dict(request.headers))
        self.calls.append(call)
        reply = await _settled(self.intercept(call))
        if reply is None:
            script = next(
                (s for key, s in self._scripts.items() if call.uses(*key)), self.otherwise
            )
            reply = await _settled(script(call))
        if isinstance(reply, web.StreamResponse):
            return reply
        text = reply if isinstance(reply, str) else json.dumps(reply)
        return _streamed(text) if call.body.get("stream") else completion({"content": text})

    async def _models(self, request):
        return web.json_response({"object": "list", "data": [{"id": name} for name in self.listed]})

    async def _embeddings(self, request):
        body = await request.json()
        self.embedding_calls.append(body)
        if (reply := await _settled(self.intercept_embedding(body))) is not None:
            return reply
        vectors = (_hashed(text, body["model"], self.dimensions) for text in body["input"])
        if body.get("encoding_format") == "base64":
            vectors = (base64.b64encode(struct.pack(f"<{len(v)}f", *v)).decode() for v in vectors)
        return web.json_response(
            {"data": [{"index": i, "embedding": v} for i, v in enumerate(vectors)]}
        )


async def _settled(value):
    return await value if inspect.isawaitable(value) else value


def _streamed(text):
    deltas = [{"content": text[at : at + 5]} for at in range(0, len(text), 5)]
    chunks = [
        {"choices": [{"index": 0, "delta": d, "finish_reason": None if d else "stop"}]}
        for d in [*deltas, {}]
    ]
    chunks.append({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})
    events = [*map(json.dumps, chunks), "[DONE]"]
    return web.Response(
        text="".join(f"data: {e}\n\n" for e in events), content_type="text/event-stream"
    )


def _hashed(text, model, dimensions):
    vector = [0.0] * dimensions
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector[zlib.crc32(f"{model} {word}".encode()) % dimensions] += 1
    length = math.hypot(*vector)
    return [value / length for value in vector]
