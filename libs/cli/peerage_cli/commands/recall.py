"""`peerage brief`, `ask`, `search` and `context`: the reads that an agent makes."""

from enum import StrEnum
from typing import Annotated

import typer

from peerage_cli import views
from peerage_cli.commands.connection import (
    AboutOption,
    JsonOption,
    ObserverOption,
    SessionOption,
    UrlOption,
    WorkspaceOption,
    connected,
)
from peerage_cli.terminal import plain, printable, show, show_json
from peerage_domain.display import counted


class Level(StrEnum):
    MINIMAL = "minimal"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    MAX = "max"


TokensOption = Annotated[int, typer.Option(min=0, max=100_000, help="The token budget.")]


def ask(
    words: Annotated[list[str], typer.Argument(help="The question.")],
    about: AboutOption = None,
    observer: ObserverOption = None,
    session: SessionOption = None,
    level: Annotated[Level, typer.Option(help="How much reasoning to spend on it.")] = Level.LOW,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a question from memory, with citations."""
    with connected(url, workspace) as client:
        asked = client.peer(observer) if observer else client
        stream = asked.chat_stream(" ".join(words), about=about, session=session, level=level.value)
        if as_json:
            return show_json(stream.answer())
        for piece in stream:
            typer.echo(printable(piece), nl=False)
        typer.echo()
        if (answer := stream.answer()).truncated:
            show(plain("The answer was cut short.", "yellow"))
        if answer.shortfall_cause and answer.evidence:
            show(plain(answer.shortfall_cause, "yellow"))
        if answer.evidence:
            show("", views.citations(answer))


def search(
    words: Annotated[list[str], typer.Argument(help="What to look for.")],
    conclusions: Annotated[
        bool, typer.Option("--conclusions", "-c", help="Search conclusions, not messages.")
    ] = False,
    peer: Annotated[
        str | None,
        typer.Option("--peer", "-p", help="Only messages by, or conclusions about, this peer."),
    ] = None,
    observer: ObserverOption = None,
    session: SessionOption = None,
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=1, max=100, help="The most results to show.")
    ] = 10,
    min_relevance: Annotated[
        float, typer.Option(min=0, max=1, help="Leave out weaker matches, such as below 0.3.")
    ] = 0,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find messages or conclusions, by meaning and by keyword."""
    query = " ".join(words)
    with connected(url, workspace) as client:
        if conclusions:
            found = client.call(
                "SearchConclusions",
                query=query,
                limit=limit,
                min_relevance=min_relevance,
                observer_id=observer,
                observed_id=peer,
                limits={"sessions": {"session_ids": [session]}} if session else None,
                include_sources=True,
            )
        else:
            found = client.call(
                "SearchMessages",
                query=query,
                limit=limit,
                min_relevance=min_relevance,
                witness_id=observer,
                author_id=peer,
                session_id=session,
            )
    if as_json:
        show_json(found)
    elif not found.hits:
        show("Nothing was found.")
    elif conclusions:
        show(views.conclusions_table(hit.conclusion for hit in found.hits))
    else:
        show(views.hits_table(found.hits))


def brief(
    words: Annotated[list[str] | None, typer.Argument(help="What the peer has asked for.")] = None,
    peer: Annotated[
        str, typer.Option("--peer", "-p", help="The peer that the agent is serving.")
    ] = "user",
    observer: ObserverOption = None,
    tokens: TokensOption = 1000,
    project: Annotated[str, typer.Option(help="The project that the turn is about.")] = "",
    why: Annotated[bool, typer.Option("--why", help="Show each line's reason and id.")] = False,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the briefing: what an agent should know about a peer for one turn."""
    with connected(url, workspace) as client:
        briefing = client.peer(observer or peer).brief(
            " ".join(words or ()), about=peer, max_tokens=tokens, project=project
        )
    if as_json:
        return show_json(briefing)
    if why and briefing.lines:
        show(views.briefing_table(briefing))
    elif briefing.text:
        typer.echo(printable(briefing.text))
    typer.echo(f"\n{briefing.token_count:,} of {counted(tokens, 'token')}", err=True)


def context(
    session: Annotated[str, typer.Argument(help="The session.")] = "cli",
    tokens: TokensOption = 2000,
    about: AboutOption = None,
    observer: ObserverOption = None,
    query: Annotated[str, typer.Option(help="Favour conclusions that bear on this.")] = "",
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a session's context: its summary, latest messages and briefing."""
    with connected(url, workspace) as client:
        fetched = client.session(session).context(
            tokens=tokens, about=about, observer=observer, query=query
        )
    if as_json:
        return show_json(fetched.reply)
    if fetched.memory:
        typer.echo(printable(fetched.memory) + "\n")
    for message in fetched.messages:
        typer.echo(printable(f"{message.peer_id}: {message.content}"))
    typer.echo(f"\n{fetched.token_count:,} of {counted(tokens, 'token')}", err=True)
