"""`peerage add` and `peerage upload`: store a message or a document."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from peerage_cli.commands.connection import JsonOption, UrlOption, WorkspaceOption, connected, fail
from peerage_cli.terminal import show, show_json
from peerage_domain.display import counted

MOST_STDIN_BYTES = 128 * 1024

WaitOption = Annotated[bool, typer.Option("--wait", help="Wait until Peerage has learned from it.")]


def add(
    words: Annotated[list[str], typer.Argument(help="The message; - reads standard input.")],
    peer: Annotated[str, typer.Option("--peer", "-p", help="Who said it.")] = "user",
    session: Annotated[str, typer.Option("--session", "-s", help="Where it was said.")] = "cli",
    at: Annotated[
        str | None, typer.Option(help="When, such as 2025-03-01T09:30+01:00.", show_default="now")
    ] = None,
    wait: WaitOption = False,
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


def upload(
    file: Annotated[
        Path, typer.Argument(help="Text, Markdown, JSON, PDF or .docx, of up to 5 MiB.")
    ],
    document: Annotated[
        str, typer.Option("--id", help="The document's id. Uploading to the same id replaces it.")
    ],
    peer: Annotated[str, typer.Option("--peer", "-p", help="Whose memory it is for.")] = "user",
    content_type: Annotated[
        str,
        typer.Option(
            "--type", help="The content type, such as 'text/plain; charset=windows-1252'."
        ),
    ] = "",
    wait: WaitOption = False,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store a file as a document, replacing any document with the same id."""
    with connected(url, workspace) as client:
        done = client.peer(peer).upload_document(document, file, content_type=content_type)
        if as_json:
            show_json(done)
        else:
            show(
                f"Stored {done.session_id}: {counted(done.added_count, 'piece')} added, "
                f"{done.kept_count:,} unchanged and {done.retired_count:,} retired."
            )
            if done.forgotten_count:
                show(f"Left out {counted(done.forgotten_count, 'piece')} forgotten earlier.")
        if wait and done.erasure_id:
            client.receipt(done.erasure_id)
        if wait and not client.session(done.session_id).wait_for_memory(timeout=600):
            fail("The document is stored, but not yet learned from; see `peerage status`.")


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
