"""The result of a check, and the table that shows the results."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from peerage_cli.terminal import plain, show, table

State = Literal["ok", "note", "failed"]
Verdict = tuple[State, str]

_STYLES = {"ok": "green", "note": "yellow", "failed": "bold red"}


@dataclass(frozen=True, slots=True)
class CheckResult:
    part: str
    state: State
    detail: str


def any_failed(results: Iterable[CheckResult]) -> bool:
    return any(result.state == "failed" for result in results)


def show_results(results: Iterable[CheckResult]) -> None:
    rows = ((f.part, plain(f.state, _STYLES[f.state]), f.detail) for f in results)
    show(table(("Part", "State", "Detail"), rows))
