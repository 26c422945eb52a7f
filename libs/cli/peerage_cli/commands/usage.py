"""`peerage usage`: shows the model calls, tokens and money that were spent."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from peerage_cli.commands.connection import JsonOption, UrlOption, WorkspaceOption, connected, fail
from peerage_cli.terminal import plain, show, show_json, table
from peerage_domain.display import counted

if TYPE_CHECKING:
    from peerage.v1.usage_pb2 import GetUsageResponse, UsageLine

GROUP_FIELDS = {"day": "day", "peer": "peer_id", "task": "task", "model": "model"}


def usage(
    days: Annotated[
        int, typer.Option(min=1, max=3660, help="How many UTC days to cover, up to today.")
    ] = 30,
    by: Annotated[
        str, typer.Option(help="Group by any of day, peer, task and model.")
    ] = "day,task",
    peer: Annotated[str | None, typer.Option("--peer", "-p", help="Only this peer.")] = None,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the model calls, tokens and money that were spent."""
    groups = by.lower().replace(",", " ").split()
    if not groups or not set(groups) <= GROUP_FIELDS.keys():
        fail(f"--by takes any of {', '.join(GROUP_FIELDS)}.")
    first = datetime.now(UTC).date() - timedelta(days=days - 1)
    with connected(url, workspace) as client:
        spent = client.usage(first_day=first, peer=peer, by=groups)
    if as_json:
        return show_json(spent)
    show(
        _usage_table(spent, groups) if spent.lines else f"No model call in {counted(days, 'day')}."
    )
    show(*_footnotes(spent))


def _usage_table(spent: "GetUsageResponse", groups: list[str]) -> Table:
    from peerage_domain.money import money

    priced = spent.total.HasField("cost")

    def cells(line: "UsageLine") -> list[object]:
        names = [getattr(line, GROUP_FIELDS[group]) for group in groups]
        counts = [f"{n:,}" for n in (line.calls, line.input_tokens, line.output_tokens)]
        cost = money(line.cost, spent.currency) if line.HasField("cost") else ""
        return [*names, *counts, *[cost] * priced]

    rows = [cells(line) for line in [*spent.lines, spent.total]]
    rows[-1][0] = plain("Total", "bold")
    headers = [*map(str.title, groups), "Calls", "Tokens in", "Tokens out", *["Cost"] * priced]
    return table(headers, rows)


def _footnotes(spent: "GetUsageResponse") -> Iterator[str]:
    total = spent.total
    if total.cached_tokens:
        yield f"Cached: {total.cached_tokens:,} of the tokens in."
    if total.thinking_tokens:
        yield f"Thinking: {total.thinking_tokens:,} of the tokens out."
    if total.abandoned_calls:
        calls = counted(total.abandoned_calls, "call")
        yield f"Abandoned: {calls}, with {counted(total.abandoned_tokens, 'token')}."
    if total.estimated_calls:
        yield f"Estimated: {counted(total.estimated_calls, 'call')} that came with no count."
    if total.HasField("cost") and spent.unpriced_models:
        yield f"The cost leaves out models with no price: {', '.join(spent.unpriced_models)}."
    if spent.truncated:
        yield "Some lines are left off; ask for fewer days or groups."
    if spent.daily_token_budget:
        yield f"Today: {spent.tokens_today:,} of {spent.daily_token_budget:,} tokens."
