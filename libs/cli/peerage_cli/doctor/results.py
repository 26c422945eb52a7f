"""The result of a check, and the table that shows the results."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from peerage_cli.terminal import plain, show, table

State = Literal["ok", "note", "failed"]
Outcome = tuple[State, str]

VERDICT = "Verdict"

_STYLES = {"ok": "green", "note": "yellow", "failed": "bold red"}


@dataclass(frozen=True, slots=True)
class CheckResult:
    part: str
    state: State
    detail: str


def any_failed(results: Iterable[CheckResult]) -> bool:
    return any(result.state == "failed" for result in results)


def show_results(results: Iterable[CheckResult]) -> None:
    """Leaves out the verdict on a model, which a command shows last."""
    checks = (result for result in results if result.part != VERDICT)
    rows = ((c.part, plain(c.state, _STYLES[c.state]), c.detail) for c in checks)
    show(table(("Part", "State", "Detail"), rows))


def show_verdict(results: Iterable[CheckResult]) -> None:
    for result in results:
        if result.part == VERDICT:
            show("", plain(f"{VERDICT}: {result.detail}", _STYLES[result.state]))
