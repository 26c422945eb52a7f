"""Commands that do what an agent does: write, ask, search and fetch context."""

import sys
from datetime import datetime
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
    fail,
)
from peerage_cli.terminal import counted, plain, printable, show, show_json

MOST_STDIN_BYTES = 128 * 1024


class Level(StrEnum):
    MINIMAL = "minimal"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    MAX = "max"


def add(
    words: Annotated[list[str], typer.Argument(help="The message; - reads standard input.")],
    peer: Annotated[str, typer.Option("--peer", "-p", help="Who said it.")] = "user",
    session: Annotated[str, typer.Option("--session", "-s", help="Where it was said.")] = "cli",
    at: Annotated[
        str | None, typer.Option(help="When, such as 2025-03-01T09:30+01:00.", show_default="now")
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Return once it is learned.")] = False,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store a message."""
    content = _standard_input() if words == ["-"] else " ".join(words)
    if not content.strip():
        fail("The message is empty.")
    with connected(url, workspace) as client:
        turn = client.peer(peer).message(content, at=_moment(at) if at else None)
        written = client.session(session).add_messages(turn)
        if as_json:
            show_json(written)
        elif written.messages:
            show(f"Stored {written.messages[0].id} by {peer} in {session}.")
        else:
            show("That message was forgotten earlier, so it was not stored again.")
        if wait and not client.wait_for_memory(written, timeout=600):
            fail("The message is stored, but not yet learned from; see `peerage status`.")


def ask(
    words: Annotated[list[str], typer.Argument(help="The question.")],
    about: AboutOption = None,
    observer: ObserverOption = None,
    session: SessionOption = None,
    level: Annotated[Level, typer.Option(help="How much work goes into it.")] = Level.LOW,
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
        str | None, typer.Option("--peer", "-p", help="Only by, or about, this peer.")
    ] = None,
    observer: ObserverOption = None,
    session: SessionOption = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=100)] = 10,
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
    peer: Annotated[str, typer.Option("--peer", "-p", help="Whom the agent serves.")] = "user",
    observer: ObserverOption = None,
    tokens: Annotated[int, typer.Option(min=0, max=100_000, help="The budget.")] = 1000,
    project: Annotated[str, typer.Option(help="The project that the turn is about.")] = "",
    why: Annotated[bool, typer.Option("--why", help="Show each line's reason and id.")] = False,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print what an agent should know of a peer for one turn."""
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
    tokens: Annotated[int, typer.Option(min=0, max=100_000, help="The budget.")] = 2000,
    about: AboutOption = None,
    observer: ObserverOption = None,
    query: Annotated[str, typer.Option(help="Favour conclusions that bear on this.")] = "",
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print what an agent would be given before its next turn."""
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


def _standard_input() -> str:
    data = sys.stdin.buffer.read(MOST_STDIN_BYTES + 1)
    if len(data) > MOST_STDIN_BYTES:
        fail("Standard input is longer than one message may be (25,000 characters).")
    try:
        return "\n".join(data.decode("utf-8-sig").splitlines()).strip()
    except UnicodeDecodeError:
        fail("Standard input is not UTF-8 text; save it as UTF-8.")


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip())
        return moment if moment.tzinfo else moment.astimezone()
    except (ValueError, OverflowError):
        fail(f"--at {text!r} is not an ISO 8601 time, such as 2025-03-01T09:30+01:00.")
