"""Token F1 of `minimal` answers, against the same model given the latest messages instead.

    python -m bench.chat_f1 DATA --base-url http://127.0.0.1:8080/v1 --model NAME

DATA is anything that `peerage eval` reads.

It starts a Peerage of its own, in which only the minimal level has a model, so memory is verbatim.
Both sides get the same instructions, line format and prompt budget. A key for the endpoint is read
from PEERAGE_LLM_API_KEY.
"""

import argparse
import asyncio
import json
import os
import random
import statistics
import sys
import tempfile
from contextlib import AsyncExitStack
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from peerage.v1.dialectic_pb2 import Evidence
from peerage.v1.messages_pb2 import Message
from peerage_cli.evaluation.corpus import BadData, Corpus, Question
from peerage_cli.evaluation.formats import read_corpora
from peerage_cli.evaluation.grader import token_f1
from peerage_dialectic.evidence.evidence_set import EvidenceSet
from peerage_dialectic.evidence.lines import messages_behind
from peerage_dialectic.levels import MINIMAL
from peerage_domain.validation import MAX_BATCH
from peerage_models.chat.model import Prompt
from peerage_models.chat.openai_model import OpenAIChat
from peerage_models.endpoint import Endpoint
from peerage_models.prompts import load_prompt
from tests.harness.api import Api
from tests.harness.stack import Stack

SECONDS_A_QUESTION = 900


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


def sample(path: Path, count: int, seed: int) -> list[tuple[Corpus, list[Question]]]:
    corpora = list(read_corpora(path))
    places = [(c, q) for c, corpus in enumerate(corpora) for q in range(len(corpus.questions))]
    chosen = sorted(random.Random(seed).sample(places, min(count, len(places))))
    return [
        (corpora[c], [corpora[c].questions[q] for _, q in group])
        for c, group in groupby(chosen, key=lambda place: place[0])
    ]


def stack_for(endpoint: Endpoint, folder: Path) -> Stack:
    folder.chmod(0o755)  # Under root, PostgreSQL runs as another user.
    return Stack(
        folder,
        models__minimal__base_url=endpoint.base_url,
        models__minimal__model=endpoint.model,
        models__minimal__api_key=endpoint.api_key,
        llm_timeout_seconds=SECONDS_A_QUESTION,
    )


async def load(api: Api, corpus: Corpus) -> dict[str, Message]:
    """The stored messages, by the corpus's ids."""
    stored = {}
    for session, group in groupby(corpus.messages, key=lambda turn: turn.session):
        said = list(group)
        for batch in (said[at : at + MAX_BATCH] for at in range(0, len(said), MAX_BATCH)):
            messages = [{"peer_id": t.peer, "content": t.text, "created_at": t.time} for t in batch]
            reply = await api.AddMessages(session_id=session, messages=messages)
            stored |= {turn.id: kept for turn, kept in zip(batch, reply.messages, strict=True)}
    while not (waited := await api.WaitForMemory(timeout_seconds=60)).ready:
        if waited.failures:
            sys.exit(f"Memory could not be built: {waited.failures[0].cause}")
    return stored


def latest_prompt(messages: list[Message], question: str, today: datetime) -> Prompt:
    newest, in_order = (EvidenceSet(UTC, today, MINIMAL.item_tokens) for _ in range(2))
    items = [Evidence(message=message) for message in reversed(messages[-200:])]
    fitting = newest.add(items, "", MINIMAL.evidence_tokens)
    entries = in_order.add([entry.item for entry in reversed(fitting)], "", MINIMAL.prompt_tokens)
    reminder = load_prompt("peerage_dialectic", "remind_short")
    closing = ["", f"Today is {today.date()}.", f"Question: {question}", reminder]
    user = "\n".join(["Evidence:", *(entry.line for entry in entries), *closing])
    return Prompt.of(load_prompt("peerage_dialectic", "answer"), user, MINIMAL.reply_tokens)


async def trial(
    api: Api, model: OpenAIChat, stored: dict[str, Message], question: Question
) -> Trial:
    messages = list(stored.values())
    today = messages[-1].created_at.ToDatetime(UTC)
    answer = await api.ask(
        question.text,
        reasoning_level=MINIMAL.number,
        asked_at=today,
        timeout_seconds=SECONDS_A_QUESTION,
    )
    if answer.shortfall:
        sys.exit(f"The model did not answer: {answer.shortfall_cause}")
    latest = await model.complete(latest_prompt(messages, question.text, today))
    cited = {m for item in answer.evidence if item.cited for m in messages_behind(item)}
    return Trial(
        question=question.text,
        expected=question.answer,
        peerage=answer.text,
        latest=latest.text,
        peerage_f1=token_f1(answer.text, question.answer),
        latest_f1=token_f1(latest.text, question.answer),
        cites=bool(cited),
        cites_labelled_evidence=any(stored[m].id in cited for m in question.evidence),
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
    async with AsyncExitStack() as opened:
        opened.push_async_callback(model.close)
        stack = stack_for(endpoint, Path(opened.enter_context(tempfile.TemporaryDirectory())))
        opened.push_async_callback(stack.stop)
        await stack.start()
        for corpus, questions in chosen:
            api = stack.api()
            stored = await load(api, corpus)
            for question in questions:
                trials.append(await trial(api, model, stored, question))
                print(json.dumps(asdict(trials[-1]), ensure_ascii=False), flush=True)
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
    try:
        asyncio.run(main(parser.parse_args()))
    except BadData as problem:
        sys.exit(str(problem))
