"""The command that uploads a document."""

from pathlib import Path
from typing import Annotated

import typer

from peerage_cli.commands.connection import JsonOption, UrlOption, WorkspaceOption, connected, fail
from peerage_cli.terminal import counted, show, show_json


def upload(
    file: Annotated[
        Path, typer.Argument(help="Text, Markdown, JSON, PDF or .docx, of up to 5 MiB.")
    ],
    document: Annotated[
        str, typer.Option("--id", help="The document's id. One that has it already is replaced.")
    ],
    peer: Annotated[str, typer.Option("--peer", "-p", help="Whose memory it is for.")] = "user",
    content_type: Annotated[
        str, typer.Option("--type", help="Such as 'text/plain; charset=windows-1252'.")
    ] = "",
    wait: Annotated[bool, typer.Option("--wait", help="Return once it is learned.")] = False,
    workspace: WorkspaceOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store a file as a document, in place of the one that had its id."""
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
