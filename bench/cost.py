"""Prompt tokens spent for each token of conversation, by task and by how the messages arrive.

    python -m bench.cost [DATA] [--messages 400] [--base-url URL --model NAME]

DATA is anything that `peerage eval` reads; its first conversation is written as one session.
Without it, a conversation is made up. It starts a Peerage of its own, with the local embedder, and
reads the usage ledger. A key for the endpoint is read from PEERAGE_LLM_API_KEY.

Without an endpoint, a scripted model restates every sentence that verbatim memory keeps, merges
nothing, and writes summaries half as long as what it reads, up to the length that is asked for.
"""

import argparse
import asyncio
import json
import os
import random
import re
import tempfile
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from aiohttp import web

from peerage_cli.evaluation.corpus import BadData
from peerage_cli.evaluation.formats import read_corpora
from peerage_deriver.excerpts.selection import tellings
from peerage_deriver.extraction.window import DUE_TOKENS
from peerage_domain.configuration import effective
from peerage_domain.validation import MAX_BATCH
from peerage_models.tokens import count_tokens
from tests.harness.api import eventually
from tests.harness.scripted_model import NUMBERED, ScriptedModel
from tests.harness.stack import Stack

TASKS = "extract", "summarize", "reconcile", "dream"
PATIENCE_SECONDS = 3600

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


def restating(call):
    stated, speaker = [], ""
    for number, name, sentence in NUMBERED.findall(call.user):
        speaker = name or speaker
        stated += [
            {"text": f"{speaker} {told.text}", "sentences": [int(number)], "kind": told.kind}
            for told in tellings(sentence)
        ]
    return json.dumps({"stated": stated, "inferred": []})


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
        "extract": restating,
        "summarize_short": halving,
        "summarize_long": halving,
        "reconcile": lambda _: '{"verdicts": []}',
        "dream": lambda _: '{"inferred": []}',
        "card": lambda _: '{"card": []}',
    }
    for prompt, script in scripts.items():
        model.on("deriver", prompt, partial(counted, script))
    return model


async def settle(api):
    waited = await api.WaitForMemory(timeout_seconds=PATIENCE_SECONDS)
    if not waited.ready:
        raise SystemExit(f"Memory did not settle: {waited.failures}")


async def as_a_backlog(api, messages):
    for at in range(0, len(messages), MAX_BATCH):
        await api.AddMessages(session_id="s", messages=messages[at : at + MAX_BATCH])


async def one_at_a_time(api, messages):
    """As with a model that keeps up: each window and summary is done as soon as it is due."""

    async def summarized(position):
        return (await api.GetSummaries(session_id="s")).short_summary.last_position >= position

    unread, step = 0, effective("{}").summary.messages_per_short_summary
    for position, message in enumerate(messages, start=1):
        await api.AddMessages(session_id="s", messages=[message])
        unread += count_tokens(message["content"])
        if unread >= DUE_TOKENS:
            unread = 0
            await settle(api)
        elif position % step == 0:
            await eventually(partial(summarized, position), PATIENCE_SECONDS)


async def with_pauses(api, messages):
    """Waiting for memory closes a window, as a minute of quiet does."""
    for at in range(0, len(messages), 2):
        await api.AddMessages(session_id="s", messages=messages[at : at + 2])
        await settle(api)


ARRIVALS = {
    "As a backlog": as_a_backlog,
    "One at a time": one_at_a_time,
    "Two at a time, then a pause": with_pauses,
}


async def row(api, title, talk):
    peers = sorted({peer for peer, _ in talk})
    await api.EnsureSession(session_id="s", members={peer: {} for peer in peers})
    await ARRIVALS[title](api, [{"peer_id": peer, "content": text} for peer, text in talk])
    await settle(api)
    usage = await api.GetUsage(group_by=["task"])
    # What an hour of quiet would start.
    for peer in peers:
        await api.ScheduleDream(observer_id=peer)
    await settle(api)
    total = (await api.GetUsage()).total
    kept = [
        await api.ListConclusions(observer_id=p, observed_id=p, page={"count_total": True})
        for p in peers
    ]

    spent = {line.task: line.input_tokens for line in usage.lines}
    tokens = [spent.get(task, 0) for task in TASKS]
    tokens += [total.input_tokens - sum(tokens), total.input_tokens]
    content = sum(count_tokens(text) for _, text in talk)
    shares = " | ".join(f"{count / content:.2f}" for count in tokens)
    return f"| {title} | {shares} | {total.calls} | {sum(k.page.total for k in kept)} |"


async def main(arguments, talk, folder):
    async with AsyncExitStack() as opened:
        url, name, key = arguments.base_url, arguments.model, os.getenv("PEERAGE_LLM_API_KEY", "")
        if not url:
            model = await scripted_model()
            opened.push_async_callback(model.stop)
            url, name, key = model.url, "scripted", ""
        folder.chmod(0o755)  # Under root, PostgreSQL runs as another user.
        stack = Stack(folder, llm_base_url=url, llm_model=name, llm_api_key=key)
        opened.push_async_callback(stack.stop)
        await stack.start()
        print(f"{len(talk)} messages, {sum(count_tokens(text) for _, text in talk):,} tokens\n")
        print(
            "| Messages arrive | Distill | Summaries | Reconcile | Dreams | Last dream and card "
            f"| Total | Calls | Conclusions |\n{'|---' * 9}|"
        )
        for title in ARRIVALS:
            print(await row(stack.api(), title, talk), flush=True)


def command_line():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--messages", type=int, default=400, help="most messages to write")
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
