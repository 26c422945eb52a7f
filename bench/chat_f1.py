"""Token F1 of `minimal` answers, against the same model given the latest messages instead.

    python bench/chat_f1.py DATA.jsonl[.gz] --base-url http://127.0.0.1:8080/v1 --model NAME

DATA holds one corpus a line:
    {id, messages: [{id, session, peer, time, text}], questions: [{text, answer, evidence: [id]}]}

It starts a Peerage of its own, in which only the minimal level has a model, so memory is verbatim.
Both sides get the same instructions, line format and prompt budget. A key for the endpoint is read
from PEERAGE_LLM_API_KEY.
"""

import argparse
import asyncio
import gzip
import json
import os
import random
import re
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import grpc

from peerage.v1 import dialectic_pb2, messages_pb2, queue_pb2
from peerage.v1.dialectic_pb2_grpc import DialecticServiceStub
from peerage.v1.messages_pb2_grpc import MessageServiceStub
from peerage.v1.queue_pb2_grpc import QueueServiceStub
from peerage_dialectic.evidence.dossier import Dossier
from peerage_dialectic.evidence.wording import messages_behind
from peerage_dialectic.levels import MINIMAL
from peerage_domain.validation import MAX_BATCH
from peerage_models.chat import Prompt
from peerage_models.endpoint import Endpoint
from peerage_models.openai_chat import OpenAIChat
from peerage_models.prompts import load_prompt

Record = dict[str, Any]
SECONDS_A_QUESTION = 900
_CITATION = re.compile(r"\[[\d, ]+\]")
_ARTICLES = {"a", "an", "the"}


@dataclass(frozen=True)
class Trial:
    question: str
    expected: str
    peerage: str
    latest: str
    peerage_f1: float
    latest_f1: float
    cites: bool
    cites_labelled_evidence: bool


def token_f1(answer: str, expected: str) -> float:
    """As in SQuAD: without case, punctuation or articles. Citation marks are left out too."""
    given, wanted = (
        Counter(w for w in re.findall(r"\w+", text.lower()) if w not in _ARTICLES)
        for text in (_CITATION.sub(" ", answer), expected)
    )
    shared = (given & wanted).total()
    return 2 * shared / (given.total() + wanted.total()) if shared else 0.0


def sample(path: Path, count: int, seed: int) -> list[tuple[Record, list[Record]]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        corpora = [json.loads(line) for line in lines if line.strip()]
    places = [(c, q) for c, corpus in enumerate(corpora) for q in range(len(corpus["questions"]))]
    chosen = sorted(random.Random(seed).sample(places, min(count, len(places))))
    return [
        (corpora[c], [corpora[c]["questions"][q] for _, q in group])
        for c, group in groupby(chosen, key=lambda place: place[0])
    ]


@asynccontextmanager
async def own_peerage(endpoint: Endpoint) -> AsyncIterator[grpc.aio.Channel]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith("PEERAGE_") or "CACHE" in k}
    environment = kept | {
        "PEERAGE_MODELS__MINIMAL__BASE_URL": endpoint.base_url,
        "PEERAGE_MODELS__MINIMAL__MODEL": endpoint.model,
        "PEERAGE_MODELS__MINIMAL__API_KEY": endpoint.api_key,
        "PEERAGE_LLM_TIMEOUT_SECONDS": str(SECONDS_A_QUESTION),
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # Under root, PostgreSQL runs as another user.
        log = Path(folder) / "log"
        up = ["up", "--data-dir", f"{folder}/data", "--http-port", "0", "--grpc-port", "0"]
        with log.open("wb") as output:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "peerage_cli", *up),
                env=environment,
                stdout=output,
                stderr=output,
            )
        try:
            while not (ready := re.search(r"gRPC +(\S+:\d+)\s", log.read_text())):
                if process.returncode is not None:
                    sys.exit(log.read_text())
                await asyncio.sleep(0.2)
            async with grpc.aio.insecure_channel(ready[1]) as channel:
                yield channel
        finally:
            if process.returncode is None:
                process.terminate()
            await process.wait()


async def load(channel: grpc.aio.Channel, corpus: Record) -> dict[Any, messages_pb2.Message]:
    """The stored messages, by the corpus's ids."""
    stored = {}
    for session, group in groupby(corpus["messages"], key=lambda message: message["session"]):
        said = list(group)
        for batch in (said[at : at + MAX_BATCH] for at in range(0, len(said), MAX_BATCH)):
            request = messages_pb2.AddMessagesRequest(workspace_id=corpus["id"], session_id=session)
            for message in batch:
                added = request.messages.add(peer_id=message["peer"], content=message["text"])
                added.created_at.FromDatetime(datetime.fromisoformat(message["time"]))
            reply = await MessageServiceStub(channel).AddMessages(request)
            stored |= {m["id"]: kept for m, kept in zip(batch, reply.messages, strict=True)}
    wait = queue_pb2.WaitForMemoryRequest(workspace_id=corpus["id"], timeout_seconds=60)
    while not (waited := await QueueServiceStub(channel).WaitForMemory(wait)).ready:
        if waited.failures:
            sys.exit(f"Memory could not be built: {waited.failures[0].cause}")
    return stored


def latest_prompt(messages: list[messages_pb2.Message], question: str, today: datetime) -> Prompt:
    newest, in_order = Dossier(UTC, MINIMAL.item_tokens), Dossier(UTC, MINIMAL.item_tokens)
    items = [dialectic_pb2.Evidence(message=message) for message in reversed(messages[-200:])]
    fitting = newest.add(items, "", MINIMAL.evidence_tokens)
    entries = in_order.add([entry.item for entry in reversed(fitting)], "", MINIMAL.prompt_tokens)
    reminder = load_prompt("peerage_dialectic", "remind_short")
    closing = ["", f"Today is {today.date()}.", f"Question: {question}", reminder]
    user = "\n".join(["Evidence:", *(entry.line for entry in entries), *closing])
    return Prompt.of(load_prompt("peerage_dialectic", "answer"), user, MINIMAL.reply_tokens)


async def trial(
    channel: grpc.aio.Channel,
    model: OpenAIChat,
    stored: dict[Any, messages_pb2.Message],
    question: Record,
) -> Trial:
    messages = list(stored.values())
    request = dialectic_pb2.ChatRequest(
        workspace_id=messages[-1].workspace_id,
        query=question["text"],
        reasoning_level=MINIMAL.number,
        asked_at=messages[-1].created_at,
        timeout_seconds=SECONDS_A_QUESTION,
    )
    answer = [step async for step in DialecticServiceStub(channel).Chat(request)][-1].answer
    if answer.shortfall:
        sys.exit(f"The model did not answer: {answer.shortfall_cause}")
    today = request.asked_at.ToDatetime(UTC)
    latest = await model.complete(latest_prompt(messages, question["text"], today))
    cited = {m for item in answer.evidence if item.cited for m in messages_behind(item)}
    expected = str(question["answer"])
    return Trial(
        question=question["text"],
        expected=expected,
        peerage=answer.text,
        latest=latest.text,
        peerage_f1=token_f1(answer.text, expected),
        latest_f1=token_f1(latest.text, expected),
        cites=bool(cited),
        cites_labelled_evidence=any(stored[m].id in cited for m in question["evidence"]),
    )


def report(trials: list[Trial], model: str) -> str:
    gains = [each.peerage_f1 - each.latest_f1 for each in trials]
    error = statistics.stdev(gains) / len(gains) ** 0.5 if len(gains) > 1 else float("nan")
    return "\n".join(
        [
            f"{len(trials)} questions, model {model}",
            f"Token F1, Peerage's evidence: {statistics.mean(t.peerage_f1 for t in trials):.3f}",
            f"Token F1, latest messages:    {statistics.mean(t.latest_f1 for t in trials):.3f}",
            f"Difference: {statistics.mean(gains):+.3f} (standard error {error:.3f})",
            f"Answers that cite: {sum(t.cites for t in trials)}; "
            f"that cite a labelled message: {sum(t.cites_labelled_evidence for t in trials)}",
        ]
    )


async def main(options: argparse.Namespace) -> None:
    chosen = sample(options.data, options.questions, options.seed)
    key = os.environ.get("PEERAGE_LLM_API_KEY", "")
    endpoint = Endpoint(options.base_url, options.model, key, SECONDS_A_QUESTION)
    model, trials = OpenAIChat(endpoint), []
    async with own_peerage(endpoint) as channel:
        for corpus, questions in chosen:
            stored = await load(channel, corpus)
            for question in questions:
                trials.append(await trial(channel, model, stored, question))
                print(json.dumps(asdict(trials[-1]), ensure_ascii=False), flush=True)
    await model.close()
    print(report(trials, options.model))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--questions", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    asyncio.run(main(parser.parse_args()))
