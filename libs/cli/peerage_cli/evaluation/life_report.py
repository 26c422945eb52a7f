"""Runs lives against a server, and reports their scores in percent."""

from collections.abc import Iterable
from typing import Any

from peerage import AsyncClient
from peerage_cli.evaluation.life_run import Case, LifePlan, LifeRun
from peerage_cli.evaluation.lives import Life
from peerage_cli.evaluation.report import percent
from peerage_cli.runner import say
from peerage_cli.terminal import printable, show, table
from peerage_domain.display import counted

MEASURES = {
    "kept": "Facts that still hold, and are remembered",
    "stale": "Facts that no longer hold, and are remembered as current",
    "junk": "Jokes, pasted text and passing states that are remembered",
    "served": "Facts that a turn needs, and that are in its briefing",
    "vital": "Facts never to be missed that are in a turn's briefing",
    "misled": "Stale facts or junk that would mislead a turn, and are in its briefing",
}


async def evaluate_lives(url: str | None, lives: Iterable[Life], plan: LifePlan) -> dict[str, Any]:
    cases: list[Case] = []
    models: set[str] = set()
    for number, life in enumerate(lives, 1):
        async with AsyncClient(url, workspace=plan.workspace_for(life)) as client:
            run = LifeRun(client, life, plan)
            await run.load()
            cases += await run.cases()
            models |= run.models
        say(f"Life {number} ({printable(life.id)}): {counted(len(life.turns), 'turn')}")
    real = [case for case in cases if not case.shuffled]
    shuffled = _scores([case for case in cases if case.shuffled])
    return {
        "model": ", ".join(sorted(models)) or None,
        "tokens": plan.tokens,
        **dict.fromkeys(MEASURES),
        **_scores(real),
        "shuffled": shuffled or None,
        "misses": [_described(case) for case in real if case.is_miss],
    }


def show_lives_report(report: dict[str, Any], *, misses: bool) -> None:
    if misses:
        rows = (
            [miss["measure"], miss["life"], miss["fact"], miss["turn"], "\n".join(miss["lines"])]
            for miss in report["misses"]
        )
        show(table(["Measure", "Life", "Fact", "Turn", "Stated by"], rows), "")
    show(
        f"model: {report['model'] or 'none'}; briefings of {counted(report['tokens'], 'token')}", ""
    )
    columns = {"Percent": report} | ({"Shuffled": report["shuffled"]} if report["shuffled"] else {})
    scores = (
        [measure, *(column.get(measure, "") for column in columns.values()), meaning]
        for measure, meaning in MEASURES.items()
        if report[measure] is not None
    )
    show(table(["Measure", *columns, "Meaning"], scores))


def _scores(cases: list[Case]) -> dict[str, float]:
    shares = {m: percent(bool(c.lines) for c in cases if c.measure == m) for m in MEASURES}
    return {measure: share for measure, share in shares.items() if share is not None}


def _described(case: Case) -> dict[str, Any]:
    where = {"measure": case.measure, "life": case.life, "fact": case.fact.says}
    return where | {"turn": case.turn, "lines": case.lines}
