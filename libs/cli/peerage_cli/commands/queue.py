"""Commands on background work and what it costs."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from peerage.v1.queue_pb2 import GetQueueStatusResponse, WorkFailure
from peerage_cli import views
from peerage_cli.commands.connection import JsonOption, UrlOption, WorkspaceOption, connected, fail
from peerage_cli.terminal import counted, plain, show, show_json, table

if TYPE_CHECKING:
    from peerage.v1.usage_pb2 import GetUsageResponse, UsageLine

GROUP_FIELDS = {"day": "day", "peer": "peer_id", "task": "task", "model": "model"}

DOUBTED = (
    "The notes of model {model} fail too many checks, or miss too many plain facts, so it may not "
    "remove or replace anything here. Use a stronger model."
)


def status(
    retry: Annotated[bool, typer.Option("--retry", help="Try failing work again now.")] = False,
    retry_set_aside: Annotated[
        bool, typer.Option("--retry-set-aside", help="Try every set-aside item again.")
    ] = False,
    items: Annotated[
        list[str] | None,
        typer.Option("--retry-item", help="Try this set-aside message or conclusion again."),
    ] = None,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show background work, and why any of it is failing."""
    with connected(url, workspace) as client:
        retried = None
        if retry or retry_set_aside or items:
            retried = client.retry_work(*items or (), all_set_aside=retry_set_aside)
        queue = client.queue_status()
    if as_json:
        return show_json(queue)
    states = (field.name for field in queue.counts.DESCRIPTOR.fields)
    rows = ((s.replace("_", " "), f"{getattr(queue.counts, s):,}") for s in states)
    show(f"Workspace {client.workspace} at {client.address}", "", table(("Work", "Units"), rows))
    if queue.failures:
        failures = (
            (f.kind, f.session_id or f.peer_id, f.attempts, _next_try(f), f.cause)
            for f in queue.failures
        )
        show("", table(("Failing", "On", "Tries", "Next try", "Cause"), failures))
    if queue.set_aside:
        _show_set_aside(queue)
    for step_down in queue.step_downs:
        show("", step_down.description)
    for model in queue.doubted_models:
        show("", DOUBTED.format(model=model))
    if queue.upgrade_unfinished:
        show(
            "",
            "The upgrade from 0.1.0 is not finished, so model work and new kinds of data wait.",
            "Run `peerage doctor` on the server to see why.",
        )
    if retried:
        released = retried.released_count
        also = f" and {counted(released, 'set-aside item')}" if released else ""
        show("", f"Retrying {counted(retried.retried_count, 'unit')}{also}.")


def _show_set_aside(queue: GetQueueStatusResponse) -> None:
    rows = (
        (
            item.kind,
            item.message_id or item.conclusion_id,
            item.session_id or item.peer_id,
            item.cause,
        )
        for item in queue.set_aside
    )
    show("", table(("Set aside by", "Id", "In", "Cause"), rows))
    show(f"{counted(queue.set_aside_count, 'item')} set aside. Try again with --retry-set-aside.")


def usage(
    days: Annotated[int, typer.Option(min=1, max=3660, help="UTC days, up to today.")] = 30,
    by: Annotated[str, typer.Option(help="Any of day, peer, task and model.")] = "day,task",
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
    show(_ledger(spent, groups) if spent.lines else f"No model call in {counted(days, 'day')}.")
    show(*_notes_on(spent))


def _ledger(spent: "GetUsageResponse", groups: list[str]) -> Table:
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


def _notes_on(spent: "GetUsageResponse") -> Iterator[str]:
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


def reindex(
    wait: Annotated[bool, typer.Option("--wait", help="Return once it is done.")] = False,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Index a workspace's messages and conclusions again. Search goes on meanwhile."""
    with connected(url, workspace) as client:
        queued = client.call("Reindex")
        if wait and not client.wait_for_memory(timeout=3600):
            fail("Work is still pending after an hour; see `peerage status`.")
    if as_json:
        show_json(queued)
    else:
        show("Indexed." if wait else "Indexing has begun; follow it with `peerage status`.")


def _next_try(failure: WorkFailure) -> str:
    return views.local_time(failure.retry_at) if failure.HasField("retry_at") else "running now"
