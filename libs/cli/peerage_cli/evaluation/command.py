"""The `peerage eval` command."""

import asyncio
import os
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from peerage_cli.commands.connecting import JsonOption, UrlOption, fail, refusals_as_one_line
from peerage_cli.commands.talking import Level
from peerage_cli.terminal import show_json

JUDGE_KEY_VARIABLE = "JUDGE_API_KEY"


def evaluate(
    data: Annotated[
        Path,
        typer.Argument(exists=True, help="A LoCoMo, LongMemEval or .jsonl file, or a BEAM folder."),
    ],
    corpora: Annotated[int | None, typer.Option(min=1, help="Only the first so many.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=100, help="Hits for each question.")] = 10,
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
    floor: Annotated[float, typer.Option(min=0, max=100, help="Fail below this recall.")] = 0,
    name: Annotated[str, typer.Option(help="What the workspaces' ids start with.")] = "eval",
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure recall, and answers, on a benchmark."""
    from peerage_cli.evaluation import run
    from peerage_cli.evaluation.corpus import BadData
    from peerage_cli.evaluation.formats import read_corpora
    from peerage_cli.evaluation.journal import Journal
    from peerage_cli.evaluation.report import report_of, show_report
    from peerage_cli.evaluation.trial import Plan, Unmeasurable
    from peerage_domain.errors import ModelUnavailable
    from peerage_domain.ranking_steps import Step
    from peerage_models.endpoint import Endpoint

    if (judge_url or judge_model) and not (judge_url and judge_model and answer):
        fail("A judge needs all of --judge-url, --judge-model and --answer.")
    key = os.environ.get(JUDGE_KEY_VARIABLE, "")
    judge = Endpoint(judge_url, judge_model, key) if judge_url else None
    without = tuple(map(str, Step)) if ablate else ()
    plan = Plan(name, limit, reasoning, without, str(answer or ""), judge_model)
    try:
        with refusals_as_one_line():
            some = islice(read_corpora(data), corpora)
            scored = asyncio.run(run.evaluate(url, some, plan, Journal(results), judge))
    except (BadData, Unmeasurable, ModelUnavailable, OSError) as problem:
        fail(str(problem))
    if not scored:
        fail(f"{data} holds no questions.")
    report = report_of(scored, plan)
    (show_json if as_json else show_report)(report)
    if (report["recall"] or 0) < floor:
        fail(f"Recall is {report['recall']}, below the floor of {floor:g}.")
