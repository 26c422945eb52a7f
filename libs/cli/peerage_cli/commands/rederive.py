"""`peerage rederive`: has the chat model read a workspace's history again."""

from typing import Annotated

import typer

from peerage_cli import estimates
from peerage_cli.commands.connection import (
    JsonOption,
    SessionOption,
    UrlOption,
    WorkspaceOption,
    YesOption,
    confirm,
    connected,
    fail,
)
from peerage_cli.terminal import show, show_json
from peerage_domain.display import counted


def rederive(
    peer: Annotated[
        str | None, typer.Option("--peer", "-p", help="Only the sessions of this peer.")
    ] = None,
    session: SessionOption = None,
    summaries: Annotated[bool, typer.Option("--summaries", help="Rewrite summaries too.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the estimate.")] = False,
    yes: YesOption = False,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have the model read history again. It shows the likely cost and asks first."""
    target = {"peer_id": peer, "session_id": session, "include_summaries": summaries}
    if "" in (peer, session):
        fail("--peer and --session cannot be empty. Leave both out for the whole workspace.")
    with connected(url, workspace) as client:
        estimate = client.call("EstimateRederive", **target)
        messages = counted(estimate.message_count, "message")
        summary = (
            f"Reading {messages} of {client.workspace} again "
            f"would take {estimates.in_words(estimate)}."
        )
        if not as_json and estimate.tasks:
            show(estimates.by_task(estimate), "")
        if dry_run:
            return show_json(estimate) if as_json else show(summary)
        if not yes:
            confirm(summary)
        started = client.call("Rederive", **target)
    if as_json:
        show_json(started)
    else:
        queued = counted(started.session_count, "session")
        show(f"Queued {queued} to be read again. `peerage status` shows the progress.")
