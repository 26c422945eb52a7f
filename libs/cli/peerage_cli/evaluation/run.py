"""Takes a benchmark through a server, corpus by corpus, and shows how far it has come."""

from collections.abc import Iterator
from contextlib import AsyncExitStack
from dataclasses import astuple
from hashlib import sha256

from rich.progress import MofNCompleteColumn, Progress

from peerage import AsyncClient
from peerage_cli.evaluation.corpus import Corpus
from peerage_cli.evaluation.corpus_run import Plan, Trial
from peerage_cli.evaluation.journal import Journal, Result
from peerage_cli.runner import say
from peerage_cli.terminal import console, counted, printable
from peerage_models.chat.model import ChatModel
from peerage_models.endpoint import Endpoint


async def evaluate(
    url: str | None, corpora: Iterator[Corpus], plan: Plan, journal: Journal, judge: Endpoint | None
) -> list[Result]:
    results: list[Result] = []
    options = sha256(repr(astuple(plan)).encode()).hexdigest()[:8]
    async with AsyncExitStack() as opened:
        model = _open_judge(judge, opened) if judge else None
        for number, corpus in enumerate(corpora, 1):
            digest = corpus.digest()
            keys = [f"{digest}/{place}/{options}" for place in range(len(corpus.questions))]
            known = sum(journal.get(key) is not None for key in keys)
            if known < len(keys):
                async with AsyncClient(url, workspace=plan.workspace_for(corpus)) as client:
                    await _run(Trial(client, corpus, plan, model), corpus, keys, journal)
            results += filter(None, map(journal.get, keys))
            earlier = f", {known} from an earlier run" if known else ""
            asked = counted(len(keys), "question")
            say(f"Corpus {number} ({printable(corpus.id)}): {asked}{earlier}")
    return results


async def _run(trial: Trial, corpus: Corpus, keys: list[str], journal: Journal) -> None:
    columns, screen = (*Progress.get_default_columns(), MofNCompleteColumn()), console(stderr=True)
    with Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal) as bars:
        task = bars.add_task("Writing", total=len(corpus.messages))
        await trial.load(lambda done: bars.advance(task, done))
        bars.update(task, description="Waiting for memory")
        await trial.settle()
        bars.reset(task, description="Asking", total=len(keys))
        for key, question in zip(keys, corpus.questions, strict=True):
            if journal.get(key) is None:
                journal.add(await trial.ask(key, question))
            bars.advance(task)


def _open_judge(endpoint: Endpoint, opened: AsyncExitStack) -> ChatModel:
    from peerage_models.chat.openai_model import OpenAIChat  # openai is slow to load.

    model = OpenAIChat(endpoint)
    opened.push_async_callback(model.close)
    return model
