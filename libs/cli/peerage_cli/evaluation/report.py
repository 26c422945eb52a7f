"""Reports a benchmark's scores in percent, with the models that produced them."""

from collections.abc import Iterable
from statistics import mean
from typing import Any

from peerage_cli.evaluation.corpus_run import CorpusPlan
from peerage_cli.evaluation.results import Result
from peerage_cli.terminal import show, table

_COLUMNS = {
    "questions": "Questions",
    "recall": "Recall",
    "session_hit": "Session hit",
    "f1": "Token F1",
    "accuracy": "Accuracy",
    "tokens": "Tokens",
}


def report_of(results: list[Result], plan: CorpusPlan) -> dict[str, Any]:
    kinds = sorted({result.kind for result in results})
    return {
        "embedder": _named(result.embedder for result in results),
        "reranker": _named(result.reranker for result in results),
        "model": _named(result.answer.model for result in results if result.answer),
        "level": plan.level or None,
        "judge": plan.judge_model or None,
        "limit": plan.limit,
        "reasoning": plan.reasoning,
        **_scores(results),
        "by_kind": {kind: _scores([r for r in results if r.kind == kind]) for kind in kinds},
        "recall_without": {
            step: percent(result.recall_without.get(step) for result in results)
            for step in plan.without
        },
    }


def show_report(report: dict[str, Any]) -> None:
    parts = "embedder", "reranker", "model", "level", "judge"
    show("; ".join(f"{part}: {report[part] or 'none'}" for part in parts))
    show(f"Recall is the percentage of evidence among the top {report['limit']}.", "")
    columns = [column for column in _COLUMNS if report[column] is not None]
    rows = [
        [kind, *("" if scores[column] is None else scores[column] for column in columns)]
        for kind, scores in [*report["by_kind"].items(), ("Total", report)]
    ]
    show(table(["Kind", *(_COLUMNS[column] for column in columns)], rows))
    if report["recall_without"] and report["recall"] is not None:
        steps = report["recall_without"].items()
        rows = [[step, recall, f"{report['recall'] - recall:+.1f}"] for step, recall in steps]
        show("", table(["Step", "Recall without it", "It adds"], rows))


def _scores(results: list[Result]) -> dict[str, float | None]:
    answers = [result.answer for result in results if result.answer]
    return {
        "questions": len(results),
        "recall": percent(result.recall for result in results),
        "session_hit": percent(result.session_hit for result in results),
        "f1": percent(answer.f1 for answer in answers),
        "accuracy": percent(answer.correct for answer in answers),
        "tokens": round(mean(answer.tokens for answer in answers)) if answers else None,
    }


def percent(values: Iterable[float | None]) -> float | None:
    known = [float(value) for value in values if value is not None]
    return round(100 * mean(known), 1) if known else None


def _named(names: Iterable[str]) -> str | None:
    """All of them, if a resumed run met more than one."""
    return ", ".join(sorted(set(names) - {""})) or None
