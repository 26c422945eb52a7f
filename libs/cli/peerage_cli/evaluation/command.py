"""The `peerage eval` command."""

import asyncio
import os
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from peerage_cli.commands.connection import JsonOption, UrlOption, fail, refusals_as_one_line
from peerage_cli.commands.recall import Level
from peerage_cli.terminal import show_json

JUDGE_KEY_VARIABLE = "JUDGE_API_KEY"

_T = TypeVar("_T")


def _for_lives(text: str, **bounds: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="For lives", **bounds)


def evaluate(
    data: Annotated[
        Path,
        typer.Argument(exists=True, help="Lives, LoCoMo, LongMemEval, .jsonl or a BEAM folder."),
    ],
    corpora: Annotated[
        int | None, typer.Option(min=1, help="Use only the first N corpora or lives.")
    ] = None,
    limit: Annotated[
        int, typer.Option(min=1, max=100, help="The number of search results for each question.")
    ] = 10,
    reasoning: Annotated[bool, typer.Option(help="Derive conclusions and summaries.")] = True,
    ablate: Annotated[
        bool, typer.Option("--ablate", help="Also search without each ranking step in turn.")
    ] = False,
    answer: Annotated[
        Level | None, typer.Option(help="Also have the server's model answer, at this level.")
    ] = None,
    judge_url: Annotated[
        str, typer.Option(help=f"An OpenAI-compatible base URL; its key is ${JUDGE_KEY_VARIABLE}.")
    ] = "",
    judge_model: Annotated[str, typer.Option(help="The model that grades the answers.")] = "",
    results: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Keep each result here, and resume from it.")
    ] = None,
    floor: Annotated[
        float, typer.Option(min=0, max=100, help="Exit 1 if recall is below this percentage.")
    ] = 0,
    tokens: Annotated[int, _for_lives("Each briefing's budget.", min=1, max=100_000)] = 400,
    backlog: Annotated[bool, _for_lives("Write all sessions before any is learned.")] = False,
    crowd: Annotated[bool, _for_lives("Add 300 trivial notes to each life.")] = False,
    shuffle: Annotated[bool, _for_lives("Also score each turn with other turns' ranking.")] = False,
    misses: Annotated[bool, _for_lives("List the cases behind each miss.")] = False,
    name: Annotated[str, typer.Option(help="What the workspaces' ids start with.")] = "eval",
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure memory and briefings on lives, or recall and answers on a benchmark."""
    from peerage_cli.evaluation import run
    from peerage_cli.evaluation.corpus import BadData, Corpus
    from peerage_cli.evaluation.corpus_run import CorpusPlan, ServerNotReady
    from peerage_cli.evaluation.formats import read_corpora
    from peerage_cli.evaluation.life_report import evaluate_lives, show_lives_report
    from peerage_cli.evaluation.life_run import LifePlan
    from peerage_cli.evaluation.lives import Life
    from peerage_cli.evaluation.report import report_of, show_report
    from peerage_cli.evaluation.results import ResultsFile
    from peerage_context.ranking.steps import RankingStep
    from peerage_domain.errors import ModelUnavailable
    from peerage_models.endpoint import Endpoint

    if (judge_url or judge_model) and not (judge_url and judge_model and answer):
        fail("A judge needs all of --judge-url, --judge-model and --answer.")
    key = os.environ.get(JUDGE_KEY_VARIABLE, "")
    judge = Endpoint(judge_url, judge_model, key) if judge_url else None
    without = tuple(map(str, RankingStep)) if ablate else ()
    plan = CorpusPlan(name, limit, reasoning, without, str(answer or ""), judge_model)
    try:
        with refusals_as_one_line():
            some = islice(read_corpora(data), corpora)
            first = list(islice(some, 1))
            if first and isinstance(first[0], Life):
                if ablate or answer or results or floor or not reasoning:
                    fail("Lives take no --ablate, --answer, --results, --floor or --no-reasoning.")
                lives = _all_of(Life, chain(first, some), data)
                life_plan = LifePlan(name, tokens, backlog, crowd, shuffle)
                report = asyncio.run(evaluate_lives(url, lives, life_plan))
                return show_json(report) if as_json else show_lives_report(report, misses=misses)
            if backlog or crowd or shuffle or misses:
                fail("--backlog, --crowd, --shuffle and --misses are only for lives.")
            chats = _all_of(Corpus, chain(first, some), data)
            scored = asyncio.run(run.evaluate(url, chats, plan, ResultsFile(results), judge))
    except (BadData, ServerNotReady, ModelUnavailable, OSError) as problem:
        fail(str(problem))
    if not scored:
        fail(f"{data} holds no questions.")
    report = report_of(scored, plan)
    (show_json if as_json else show_report)(report)
    if (report["recall"] or 0) < floor:
        fail(f"Recall is {report['recall']}, below the floor of {floor:g}.")


def _all_of(kind: type[_T], items: Iterator[object], data: Path) -> Iterator[_T]:
    for item in items:
        if not isinstance(item, kind):
            fail(f"{data} mixes lives with conversations; put each kind in a file of its own.")
        yield item
