"""Prompt tokens spent for each token of conversation, by task and by how the messages arrive.

    python -m bench.cost [DATA] [--messages 400] [--assistant] [--base-url URL --model NAME]

DATA is anything that `peerage eval` reads; its first conversation is written as one session.
Without it, a conversation is made up. It starts a Peerage of its own, with the local embedder, and
reads the usage ledger. A key for the endpoint is read from PEERAGE_LLM_API_KEY.

Without an endpoint, a scripted model writes a note with three cues for every sentence that would
be an excerpt, merges nothing, and writes summaries half as long as what it reads, up to the length
that is asked for. With --assistant, the second speaker is an assistant, so that the first one's
notes are shown with each window.
"""

import argparse
import asyncio
import json
import os
import random
import re
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from datetime import timedelta
from functools import partial
from pathlib import Path

from aiohttp import web

from peerage.v1.peers_pb2 import PEER_ROLE_ASSISTANT
from peerage_cli.evaluation.corpus import BadData
from peerage_cli.evaluation.formats import read_corpora
from peerage_cli.local_postgres import local_postgres
from peerage_deriver.excerpts.selection import excerpts_in
from peerage_domain.validation import MAX_BATCH
from peerage_models.tokens import count_tokens
from peerage_runtime.settings import Settings
from tests.harness.api import eventually
from tests.harness.scripted_model import NUMBERED, ScriptedModel
from tests.harness.stack import Stack

TASKS = "extract", "summarize", "reconcile", "dream"
PATIENCE_SECONDS = 3600
PAUSE = timedelta(minutes=2)
# The API cannot skip time, or tell work that waits out a quiet period from work that is due.
SKIP = "UPDATE work SET due_at = due_at - $1::interval WHERE kind = 'distill' AND lease IS NULL"
BUSY = """SELECT FROM work WHERE waiting IS NULL AND due_at IS NOT NULL AND kind NOT LIKE '%\\_%'
          AND (lease IS NOT NULL OR due_at < now() + interval '5 seconds')"""

_PARTS = [
    part.split()
    for part in (
        "planted mended carried sketched rented swapped cleaned packed measured oiled",
        "blue crooked borrowed narrow quiet rusty woollen enormous dented folding",
        "ladder violin canoe satchel lantern bench kiln compass trellis barrow",
        "aunt neighbour landlord cousin teacher dentist",
        "Ghent Cusco Dakar Kyoto Turku Malaga Halifax Cairns",
    )
]


def made_up(count):
    dice = random.Random(1)
    line = "Good to hear from you! I {} a {} {} for my {} in {}. What has your week been like?"
    return [(("ada", "ben")[n % 2], line.format(*map(dice.choice, _PARTS))) for n in range(count)]


def noting(call):
    notes, speaker = [], ""
    cues = ["plan the weekend", "write to a friend", "suggest a present"]
    for number, name, sentence in NUMBERED.findall(call.user):
        speaker = name or speaker
        for told in excerpts_in(sentence) if f"{speaker} (person" in call.user else ():
            importance = ("ordinary", "profile", "vital")[told.importance]
            fields = {"kind": told.kind, "importance": importance, "attribute": "", "cues": cues}
            notes.append({"from": [int(number)], "text": f"{speaker} {told.text}", **fields})
    return json.dumps({"notes": notes})


def halving(call):
    words = call.user.split()
    most = int(re.search(r"at most ([\d,]+) words", call.system)[1].replace(",", ""))
    return " ".join(list(dict.fromkeys(words))[: min(most, len(words) // 2)])


def counted(script, call):
    """Providers bill the schema as part of the prompt."""
    sent = [message["content"] for message in call.body["messages"]]
    sent += [json.dumps(form) for form in [call.body.get("response_format")] if form]
    reply = script(call)
    usage = {
        "prompt_tokens": sum(map(count_tokens, sent)),
        "completion_tokens": count_tokens(reply),
    }
    choice = {"message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}
    return web.json_response({"choices": [choice], "usage": usage})


async def scripted_model():
    model = await ScriptedModel().start()
    scripts = {
        "extract": noting,
        "summarize_short": halving,
        "summarize_long": halving,
        "reconcile": lambda _: '{"replaced": []}',
        "dream": lambda _: '{"inferred": []}',
    }
    for prompt, script in scripts.items():
        model.on("deriver", prompt, partial(counted, script))
    return model


async def settle(api):
    waited = await api.WaitForMemory(timeout_seconds=PATIENCE_SECONDS)
    if not waited.ready:
        raise SystemExit(f"Memory did not settle: {waited.failures}")


class Talk:
    """The ways in which one conversation's messages can arrive."""

    def __init__(self, stack, api, messages):
        self.stack, self.api, self.messages = stack, api, messages

    async def as_a_backlog(self):
        for at in range(0, len(self.messages), MAX_BATCH):
            await self.api.AddMessages(session_id="s", messages=self.messages[at : at + MAX_BATCH])

    async def steadily(self):
        await self._in_exchanges(partial(self._let_pass, timedelta(0)))

    async def with_pauses(self):
        await self._in_exchanges(partial(self._let_pass, PAUSE))

    async def waited_for(self):
        await self._in_exchanges(partial(settle, self.api))

    async def _in_exchanges(self, between):
        for at in range(0, len(self.messages), 2):
            await self.api.AddMessages(session_id="s", messages=self.messages[at : at + 2])
            await between()

    async def _let_pass(self, time):
        """Skips the clock, and lets the model do all that falls due."""

        async def idle():
            return not await self.stack.sql(BUSY)

        await eventually(idle, PATIENCE_SECONDS)
        if time:
            await self.stack.sql(SKIP, time)
            await eventually(idle, PATIENCE_SECONDS)


ARRIVALS = {
    "As a backlog": Talk.as_a_backlog,
    "Steadily": Talk.steadily,
    "With two minutes after each exchange": Talk.with_pauses,
    "With `WaitForMemory` after each exchange": Talk.waited_for,
}


def cacheable_tokens(calls):
    """The instructions that open a prompt, in every call but the first to have them."""
    uses = Counter(call.system for call in calls)
    return sum(count_tokens(system) * (count - 1) for system, count in uses.items())


async def row(stack, model, title, talk, assistant):
    api, peers = stack.api(), list(dict.fromkeys(peer for peer, _ in talk))
    await api.EnsureSession(session_id="s", members={peer: {} for peer in peers})
    if assistant:
        await api.EnsurePeer(peer_id=peers.pop(), role=PEER_ROLE_ASSISTANT)
    messages = [{"peer_id": peer, "content": text} for peer, text in talk]
    await ARRIVALS[title](Talk(stack, api, messages))
    await settle(api)
    # What an hour of quiet would start.
    for peer in peers:
        await api.ScheduleDream(observer_id=peer)
    await settle(api)
    usage = await api.GetUsage(group_by=["task"])
    kept = await api.ListConclusions(page={"count_total": True})

    total, spent = usage.total, {line.task: line.input_tokens for line in usage.lines}
    tokens = [*(spent.get(task, 0) for task in TASKS), total.input_tokens, total.output_tokens]
    content = sum(count_tokens(text) for _, text in talk)
    shares = " | ".join(f"{count / content:.2f}" for count in tokens)
    cacheable = f"{cacheable_tokens(model.calls) / total.input_tokens:.0%}" if model else ""
    if model:
        model.calls.clear()
    return f"| {title} | {shares} | {cacheable} | {total.calls} | {kept.page.total} |"


async def main(arguments, talk, folder):
    async with AsyncExitStack() as opened:
        url, name, key = arguments.base_url, arguments.model, os.getenv("PEERAGE_LLM_API_KEY", "")
        model = None
        if not url:
            model = await scripted_model()
            opened.push_async_callback(model.stop)
            url, name, key = model.url, "scripted", ""
        folder.chmod(0o755)  # Under root, PostgreSQL runs as another user.
        database = await opened.enter_async_context(
            local_postgres(folder, Settings().cache_dir, print)
        )
        stack = Stack(
            folder, database_url=database, llm_base_url=url, llm_model=name, llm_api_key=key
        )
        opened.push_async_callback(stack.stop)
        await stack.start()
        print(f"{len(talk)} messages, {sum(count_tokens(text) for _, text in talk):,} tokens\n")
        print(
            "| Messages arrive | Extract | Summaries | Reconcile | Dreams | Total | Completion "
            f"| Cacheable | Calls | Conclusions |\n{'|---' * 10}|"
        )
        for title in list(ARRIVALS)[: arguments.rows]:
            print(await row(stack, model, title, talk, arguments.assistant), flush=True)


def command_line():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--messages", type=int, default=400, help="most messages to write")
    parser.add_argument("--assistant", action="store_true", help="the second speaker is one")
    parser.add_argument("--rows", type=int, help="measure only the first so many rows")
    parser.add_argument("--base-url", help="an OpenAI-compatible endpoint")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    if bool(arguments.base_url) != bool(arguments.model):
        parser.error("give both --base-url and --model, or neither")
    if arguments.messages < 1:
        parser.error("--messages must be at least 1")
    if not arguments.data:
        return arguments, made_up(arguments.messages)
    try:
        corpus = next(read_corpora(arguments.data), None)
    except BadData as problem:
        parser.error(str(problem))
    if corpus is None:
        parser.error(f"{arguments.data} holds no conversation")
    return arguments, [(turn.peer, turn.text) for turn in corpus.messages[: arguments.messages]]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(*command_line(), Path(scratch)))
