"""`peerage mcp`: the MCP tools over stdio, for a server that runs elsewhere."""

import asyncio
from typing import Annotated

import typer

from peerage_cli.commands.connection import UrlOption, refusals_as_one_line


def mcp(
    url: UrlOption = None,
    workspace: Annotated[
        str,
        typer.Option(
            envvar="PEERAGE_WORKSPACE", help="The workspace.", show_default="the key's, or default"
        ),
    ] = "",
    peer: Annotated[
        str, typer.Option(help="The user's peer id.", show_default="the key's, or user")
    ] = "",
    session: Annotated[
        str,
        typer.Option(help="The session to store messages in.", show_default="the key's, or mcp"),
    ] = "",
) -> None:
    """Serve memory to an MCP client over stdio. The key is read from PEERAGE_API_KEY."""
    from peerage.aio.connection import AsyncConnection
    from peerage.calls import Target
    from peerage_gateway.mcp.caller import Defaults
    from peerage_gateway.mcp.server import build_server

    with refusals_as_one_line():
        connection = AsyncConnection(Target.resolve(url, None, workspace, timeout=300, retries=2))
    defaults = Defaults(workspace, peer, session)

    async def serve() -> None:
        try:
            await build_server(lambda _: (connection, defaults)).run_stdio_async()
        finally:
            await connection.close()

    asyncio.run(serve())
