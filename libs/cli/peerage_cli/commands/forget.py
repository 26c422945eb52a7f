"""`peerage forget`: erases a message, a session, a peer or a workspace."""

from typing import TYPE_CHECKING, Annotated

import typer

from peerage_cli import views
from peerage_cli.commands.connection import (
    JsonOption,
    UrlOption,
    WorkspaceOption,
    YesOption,
    confirm,
    connected,
    fail,
)
from peerage_cli.terminal import show, show_json
from peerage_domain.display import counted

if TYPE_CHECKING:
    from peerage.v1.erasure_pb2 import Erasure

MOST_PREVIEWED = 20


def forget(
    peer: Annotated[str | None, typer.Option("--peer", "-p", help="Erase this peer.")] = None,
    session: Annotated[
        str | None, typer.Option("--session", "-s", help="Erase this session.")
    ] = None,
    message: Annotated[
        str | None, typer.Option("--message", "-m", help="Erase the message with this id.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--everything", help="Erase the whole workspace.")
    ] = False,
    corrections: Annotated[
        bool, typer.Option("--corrections", help="Also erase users' corrections of what is erased.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would be erased.")
    ] = False,
    yes: YesOption = False,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Erase something with all that was learned from it. This cannot be undone."""
    named = {
        "peer_id": peer,
        "session_id": session,
        "message_id": message,
        "whole_workspace": everything or None,
    }
    target: dict[str, object] = {
        field: value for field, value in named.items() if value is not None
    }
    if len(target) != 1:
        fail("Name one of --peer, --session, --message or --everything.")
    target["erase_corrections"] = corrections
    with connected(url, workspace) as client:
        if dry_run or not yes:
            preview = client.call("Forget", dry_run=True, **target)
            summary = f"This would erase {_erased_counts(preview.erasure)} from {client.workspace}."
            if (staying := len(preview.preview.corrections)) and not corrections:
                summary += f" {counted(staying, 'correction')} would stay; see --corrections."
            if not as_json and (affected := preview.preview.conclusions[:MOST_PREVIEWED]):
                show(views.conclusions_table(affected), "")
            if dry_run:
                return show_json(preview) if as_json else show(summary)
            confirm(summary)
        receipt = client.receipt(client.call("Forget", **target).erasure)
    if as_json:
        show_json(receipt)
    else:
        show(f"Erased {_erased_counts(receipt)}. Receipt: {receipt.id}")


def _erased_counts(erasure: "Erasure") -> str:
    held = f" (and {erasure.held_count:,} held about others)" if erasure.held_count else ""
    return (
        f"{counted(erasure.message_count, 'message')}, "
        f"{counted(erasure.conclusion_count, 'conclusion')}{held} and "
        f"{counted(erasure.summary_count, 'summary')}"
    )
