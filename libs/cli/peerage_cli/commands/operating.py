"""Commands on background work and what it costs."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from peerage.v1.queue_pb2 import GetQueueStatusResponse
from peerage_cli import views
from peerage_cli.commands.connecting import JsonOption, UrlOption, WorkspaceOption, connected, fail
from peerage_cli.terminal import counted, plain, show, show_json, table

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
            (f.kind, f.session_id or f.peer_id, f.attempts, views.local_time(f.retry_at), f.cause)
            for f in queue.failures
        )
        show("", table(("Failing", "On", "Tries", "Next try", "Cause"), failures))
    if queue.set_aside:
        _show_set_aside(queue)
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
    """Show the model calls and tokens that were spent."""
    groups = by.lower().replace(",", " ").split()
    if not groups or not set(groups) <= GROUP_FIELDS.keys():
        fail(f"--by takes any of {', '.join(GROUP_FIELDS)}.")
    first = datetime.now(UTC).date() - timedelta(days=days - 1)
    with connected(url, workspace) as client:
        spent = client.call("GetUsage", first_day=first.isoformat(), peer_id=peer, group_by=groups)
    if as_json:
        return show_json(spent)
    rows = [
        [getattr(line, GROUP_FIELDS[group]) for group in groups]
        + [f"{number:,}" for number in (line.calls, line.input_tokens, line.output_tokens)]
        for line in [*spent.lines, spent.total]
    ]
    rows[-1][0] = plain("Total", "bold")
    headers = [*map(str.title, groups), "Calls", "Tokens in", "Tokens out"]
    show(table(headers, rows) if spent.lines else f"No model call in {counted(days, 'day')}.")
    if spent.truncated:
        show("Some lines are left off; ask for fewer days or groups.")
    if spent.daily_token_budget:
        show(f"Today: {spent.tokens_today:,} of {spent.daily_token_budget:,} tokens.")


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
