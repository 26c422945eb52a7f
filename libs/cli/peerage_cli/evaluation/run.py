"""Runs a benchmark against a server, one corpus at a time, with a progress bar."""

from collections.abc import Iterator
from contextlib import AsyncExitStack
from dataclasses import astuple
from hashlib import sha256

from rich.progress import MofNCompleteColumn, Progress

from peerage import AsyncClient
from peerage_cli.evaluation.corpus import Corpus
from peerage_cli.evaluation.corpus_run import CorpusPlan, CorpusRun, wait_for_memory
from peerage_cli.evaluation.results import Result, ResultsFile
from peerage_cli.runner import say
from peerage_cli.terminal import console, printable
from peerage_domain.display import counted
from peerage_models.chat.model import ChatModel
from peerage_models.endpoint import Endpoint


async def evaluate(
    url: str | None,
    corpora: Iterator[Corpus],
    plan: CorpusPlan,
    saved: ResultsFile,
    judge: Endpoint | None,
) -> list[Result]:
    results: list[Result] = []
    options = sha256(repr(astuple(plan)).encode()).hexdigest()[:8]
    async with AsyncExitStack() as opened:
        model = _open_judge(judge, opened) if judge else None
        for number, corpus in enumerate(corpora, 1):
            digest = corpus.digest()
            keys = [f"{digest}/{place}/{options}" for place in range(len(corpus.questions))]
            known = sum(saved.get(key) is not None for key in keys)
            if known < len(keys):
                async with AsyncClient(url, workspace=plan.workspace_for(corpus)) as client:
                    await _run(client, CorpusRun(client, corpus, plan, model), corpus, keys, saved)
            results += filter(None, map(saved.get, keys))
            earlier = f", {known} from an earlier run" if known else ""
            asked = counted(len(keys), "question")
            say(f"Corpus {number} ({printable(corpus.id)}): {asked}{earlier}")
    return results


async def _run(
    client: AsyncClient, run: CorpusRun, corpus: Corpus, keys: list[str], saved: ResultsFile
) -> None:
    columns, screen = (*Progress.get_default_columns(), MofNCompleteColumn()), console(stderr=True)
    with Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal) as bars:
        task = bars.add_task("Writing", total=len(corpus.messages))
        await run.load(lambda done: bars.advance(task, done))
        bars.update(task, description="Waiting for memory")
        await wait_for_memory(client)
        bars.reset(task, description="Asking", total=len(keys))
        for key, question in zip(keys, corpus.questions, strict=True):
            if saved.get(key) is None:
                saved.add(await run.ask(key, question))
            bars.advance(task)


def _open_judge(endpoint: Endpoint, opened: AsyncExitStack) -> ChatModel:
    from peerage_models.chat.openai_model import OpenAIChat  # openai is slow to load.

    model = OpenAIChat(endpoint)
    opened.push_async_callback(model.close)
    return model
