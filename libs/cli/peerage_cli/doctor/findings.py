"""What a check found, and how that is shown."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from peerage_cli.terminal import plain, show, table

State = Literal["ok", "note", "failed"]
Verdict = tuple[State, str]

_STYLES = {"ok": "green", "note": "yellow", "failed": "bold red"}


@dataclass(frozen=True, slots=True)
class Finding:
    part: str
    state: State
    detail: str


def any_failed(findings: Iterable[Finding]) -> bool:
    return any(finding.state == "failed" for finding in findings)


def show_findings(findings: Iterable[Finding]) -> None:
    rows = ((f.part, plain(f.state, _STYLES[f.state]), f.detail) for f in findings)
    show(table(("Part", "State", "Detail"), rows))
