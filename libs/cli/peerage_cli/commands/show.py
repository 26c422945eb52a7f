"""`peerage show` and `peerage entities`: what a workspace, a peer or a session holds."""

from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from peerage_cli import terminal, views
from peerage_cli.commands.connection import (
    JsonOption,
    ObserverOption,
    UrlOption,
    WorkspaceOption,
    connected,
    fail,
)
from peerage_cli.terminal import plain, show_json, table

if TYPE_CHECKING:
    from peerage import Client, Peer, Session


def show(
    peer: Annotated[str | None, typer.Argument(help="Show this peer's card and memory.")] = None,
    session: Annotated[
        str | None, typer.Option("--session", "-s", help="Show this session's messages.")
    ] = None,
    observer: ObserverOption = None,
    history: Annotated[
        bool, typer.Option("--history", help="Add replaced and retracted conclusions.")
    ] = False,
    limit: Annotated[
        int,
        typer.Option(
            "--limit", "-n", min=1, max=1_000_000, help="Show only this many of the newest."
        ),
    ] = 50,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """List peers and sessions, or show one of them."""
    if peer and session:
        fail("Name a peer or a session, not both.")
    if (observer or history) and not peer:
        fail("--as and --history go with a peer: `peerage show PEER --as OBSERVER`.")
    with connected(url, workspace) as client:
        if peer:
            _peer(client.peer(observer or peer), peer, history, limit, as_json)
        elif session:
            _session(client.session(session), limit, as_json)
        else:
            _workspace(client, limit, as_json)


def entities(
    peer: Annotated[str, typer.Argument(help="The peer who spoke of them.")],
    name: Annotated[str | None, typer.Argument(help="Show all that is known of this one.")] = None,
    observer: ObserverOption = None,
    history: Annotated[bool, typer.Option("--history", help="Add what no longer holds.")] = False,
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=1, max=1000, help="The most results to show.")
    ] = 100,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the people and things that a peer has spoken of, or show one of them."""
    with connected(url, workspace) as client:
        found = client.call(
            "GetEntity" if name else "ListEntities",
            observer_id=observer or peer,
            observed_id=peer,
            include_history=history,
            limit=limit,
            **({"name": name} if name else {}),
        )
    if as_json:
        return show_json(found)
    if not found.total:
        terminal.show("Nothing is known of that name." if name else "No entity is known yet.")
    elif not name:
        terminal.show(views.entities_table(found.entities))
    else:
        if found.HasField("entity"):
            terminal.show(views.entities_table([found.entity]), "")
        terminal.show(views.conclusions_table(found.conclusions))
    if name and found.similar_names:
        terminal.show(plain(f"Similar names: {', '.join(found.similar_names)}", "dim"))
    if found.total > limit:
        terminal.show(plain(f"These are {limit:,} of {found.total:,}; raise --limit.", "dim"))


def _workspace(client: "Client", limit: int, as_json: bool) -> None:
    lists = {
        kind: list(islice(client.each(f"List{kind.title()}", page={"reverse": True}), limit + 1))
        for kind in ("peers", "sessions")
    }
    if as_json:
        return show_json({kind: records[:limit] for kind, records in lists.items()})
    for records, view in (
        (lists["peers"], views.peers_table),
        (lists["sessions"], views.sessions_table),
    ):
        terminal.show(view(records[:limit]), "")
        _note_more(len(records), limit)


def _peer(observer: "Peer", about: str, history: bool, limit: int, as_json: bool) -> None:
    card = observer.card(about=about)
    held = list(islice(observer.conclusions(about=about, history=history), limit + 1))
    if as_json:
        return show_json({"card": card, "conclusions": held[:limit]})
    if card:
        terminal.show(table((f"Card of {terminal.printable(about)}",), ([c] for c in card)), "")
    terminal.show(views.conclusions_table(held[:limit]) if held else "Nothing is believed yet.")
    _note_more(len(held), limit)


def _session(session: "Session", limit: int, as_json: bool) -> None:
    newest = list(islice(session.messages(newest_first=True), limit + 1))
    messages, summary = newest[:limit][::-1], session.summaries().short_summary.content
    if as_json:
        return show_json({"summary": summary, "messages": messages})
    if summary:
        terminal.show(table(("Summary",), [[summary]]), "")
    terminal.show(views.messages_table(messages))
    _note_more(len(newest), limit)


def _note_more(fetched: int, limit: int) -> None:
    if fetched > limit:
        terminal.show(plain(f"These are the newest {limit:,}; raise --limit for more.", "dim"))
