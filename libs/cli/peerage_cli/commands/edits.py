"""`peerage explain`, `correct` and `undo`: inspect and edit a conclusion."""

from typing import TYPE_CHECKING, Annotated

import typer
from rich.tree import Tree

from peerage_cli import views
from peerage_cli.commands.connection import (
    DryRunOption,
    JsonOption,
    UrlOption,
    WorkspaceOption,
    connected,
    fail,
)
from peerage_cli.terminal import plain, show, show_json, table

if TYPE_CHECKING:
    from peerage.v1.conclusions_pb2 import Edit
    from peerage.v1.control_pb2 import Explanation

EFFECTS = {"gained": "held", "lost": "not held", "pinned": "pinned", "unpinned": "unpinned"}

IdArgument = Annotated[str, typer.Argument(help="The conclusion's id, from `show` or `search -c`.")]


def explain(
    conclusion: IdArgument,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show why a conclusion is believed, down to the exact words."""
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
    retract: Annotated[
        bool, typer.Option("--retract", help="Stop believing it, with no replacement.")
    ] = False,
    restore: Annotated[bool, typer.Option("--restore", help="Believe it again.")] = False,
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
    """Undo a correction, retraction, restoration or pin."""
    with connected(url, workspace) as client:
        if dry_run:
            reply = client.call("PreviewEdit", undo={"edit_id": edit})
        else:
            reply = client.call("UndoEdit", edit_id=edit)
    _show_edit(reply.edit, dry_run, as_json)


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
