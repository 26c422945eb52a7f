"""`peerage status` and `peerage reindex`: show and start background work."""

from typing import Annotated

import typer

from peerage.v1.queue_pb2 import GetQueueStatusResponse, WorkFailure
from peerage_cli import views
from peerage_cli.commands.connection import JsonOption, UrlOption, WorkspaceOption, connected, fail
from peerage_cli.terminal import show, show_json, table
from peerage_domain.display import counted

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


def reindex(
    wait: Annotated[bool, typer.Option("--wait", help="Wait until indexing is done.")] = False,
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
