"""Commands that show why something is believed, and put it right."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer
from rich.tree import Tree

from peerage_cli import estimates, views
from peerage_cli.commands.connection import (
    JsonOption,
    SessionOption,
    UrlOption,
    WorkspaceOption,
    connected,
    fail,
)
from peerage_cli.terminal import counted, plain, printable, show, show_json, table

if TYPE_CHECKING:
    from peerage.v1.conclusions_pb2 import Edit
    from peerage.v1.control_pb2 import Explanation
    from peerage.v1.erasure_pb2 import Erasure

MOST_PREVIEWED = 20
EFFECTS = {"gained": "held", "lost": "not held", "pinned": "pinned", "unpinned": "unpinned"}

IdArgument = Annotated[str, typer.Argument(help="The conclusion's id, from `show` or `search -c`.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]


def explain(
    conclusion: IdArgument,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show why a conclusion is held, down to the exact words."""
    with connected(url, workspace) as client:
        explanation = client.explain(conclusion)
    if as_json:
        return show_json(explanation)
    changes = (
        (
            views.local_time(c.happened_at),
            c.type.replace("_", " "),
            c.other_content or c.actor,
            c.edit_id,
        )
        for c in explanation.history
    )
    show(_tree(explanation), "", table(("When", "Change", "", "Id"), changes))


def correct(
    conclusion: IdArgument,
    words: Annotated[list[str] | None, typer.Argument(help="What is true instead.")] = None,
    retract: Annotated[bool, typer.Option("--retract", help="Only take it out.")] = False,
    restore: Annotated[bool, typer.Option("--restore", help="Have it held again.")] = False,
    pin: Annotated[
        bool | None, typer.Option("--pin/--unpin", help="Keep it from being replaced.")
    ] = None,
    dry_run: DryRunOption = False,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Reword, retract, restore or pin a conclusion, for every observer. Its messages stay."""
    if sum((bool(words), retract, restore, pin is not None)) != 1:
        fail("Give one of: the new wording, --retract, --restore, --pin or --unpin.")
    change = "correct" if words else "retract" if retract else "restore" if restore else "pin"
    fields: dict[str, object] = {
        "conclusion_id": conclusion,
        **({} if restore else {"every_observer": True}),
        **({"content": " ".join(words)} if words else {}),
        **({} if pin is None else {"unpin": not pin}),
    }
    with connected(url, workspace) as client:
        if dry_run:
            return _show_edit(client.call("PreviewEdit", **{change: fields}).edit, True, as_json)
        reply = client.call(f"{change.title()}Conclusion", **fields)
    if as_json:
        return show_json(reply.conclusion)
    _show_edit(reply.edit, False, as_json)


def undo(
    edit: Annotated[str, typer.Argument(help="The edit's id, from `correct` or `explain`.")],
    dry_run: DryRunOption = False,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put back just what a correction, retraction, restoration or pin changed."""
    with connected(url, workspace) as client:
        if dry_run:
            reply = client.call("PreviewEdit", undo={"edit_id": edit})
        else:
            reply = client.call("UndoEdit", edit_id=edit)
    _show_edit(reply.edit, dry_run, as_json)


def forget(
    peer: Annotated[str | None, typer.Option("--peer", "-p", help="A peer.")] = None,
    session: Annotated[str | None, typer.Option("--session", "-s", help="A session.")] = None,
    message: Annotated[str | None, typer.Option("--message", "-m", help="A message's id.")] = None,
    everything: Annotated[bool, typer.Option("--everything", help="The workspace.")] = False,
    corrections: Annotated[
        bool, typer.Option("--corrections", help="Also erase users' corrections of what goes.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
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
            outlook = f"This would erase {_tally(preview.erasure)} from {client.workspace}."
            if (staying := len(preview.preview.corrections)) and not corrections:
                outlook += f" {counted(staying, 'correction')} would stay; see --corrections."
            if not as_json and (doomed := preview.preview.conclusions[:MOST_PREVIEWED]):
                show(views.conclusions_table(doomed), "")
            if dry_run:
                return show_json(preview) if as_json else show(outlook)
            _confirm(outlook)
        receipt = client.receipt(client.call("Forget", **target).erasure)
    if as_json:
        show_json(receipt)
    else:
        show(f"Erased {_tally(receipt)}. Receipt: {receipt.id}")


def rederive(
    peer: Annotated[
        str | None, typer.Option("--peer", "-p", help="Only the sessions of this peer.")
    ] = None,
    session: SessionOption = None,
    summaries: Annotated[bool, typer.Option("--summaries", help="Rewrite summaries too.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the estimate.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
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
        outlook = (
            f"Reading {messages} of {client.workspace} again "
            f"would take {estimates.in_words(estimate)}."
        )
        if not as_json and estimate.tasks:
            show(estimates.by_task(estimate), "")
        if dry_run:
            return show_json(estimate) if as_json else show(outlook)
        if not yes:
            _confirm(outlook)
        started = client.call("Rederive", **target)
    if as_json:
        show_json(started)
    else:
        queued = counted(started.session_count, "session")
        show(f"Queued {queued} to be read again. `peerage status` shows the progress.")


def _show_edit(edit: "Edit", dry_run: bool, as_json: bool) -> None:
    if as_json:
        return show_json(edit)
    rows = [
        (c.id, label, c.observer_id, c.content)
        for effect, label in EFFECTS.items()
        for c in getattr(edit, effect)
    ]
    headers = "Id", "Would be" if dry_run else "Now", "For", "Conclusion"
    show(table(headers, rows) if rows else "Nothing changes.")
    if edit.still_held_by:
        show(f"Still held by {', '.join(edit.still_held_by)}.")
    for line in edit.still_on_card:
        show(f"A line that was set on the card stays: {line}")
    if edit.id:
        show(f"To undo it: peerage undo {edit.id}")


def _confirm(outlook: str) -> None:
    if not sys.stdin.isatty():
        fail(f"{outlook} Pass --yes to go ahead.")
    typer.confirm(f"{printable(outlook)} Go ahead?", abort=True, err=True)


def _tally(erasure: "Erasure") -> str:
    held = f" (and {erasure.held_count:,} held about others)" if erasure.held_count else ""
    return (
        f"{counted(erasure.message_count, 'message')}, "
        f"{counted(erasure.conclusion_count, 'conclusion')}{held} and "
        f"{counted(erasure.summary_count, 'summary')}"
    )


def _tree(explanation: "Explanation") -> Tree:
    tree = Tree(views.statement(explanation.conclusion), guide_style="dim")
    for reason in explanation.reasons:
        how = "asserted" if reason.asserted else "inferred" if reason.premises else "said"
        branch = tree.add(plain(f"{how} {views.local_time(reason.said_at)}", "dim"))
        for source in reason.context:
            branch.add(plain("in reply to ", "dim") + views.quoted(source))
        for source in reason.sources:
            branch.add(views.quoted(source) + plain(f"  {source.message_id}", "dim"))
        branch.children.extend(_tree(premise) for premise in reason.premises)
    if explanation.truncated:
        tree.add(plain(f"more under `peerage explain {explanation.conclusion.id}`", "dim"))
    return tree
