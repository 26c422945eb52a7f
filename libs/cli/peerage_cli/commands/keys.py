"""`peerage keys`: makes, lists and revokes keys."""

import json
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerage_cli.commands.connection import JsonOption, UrlOption, refusals_as_one_line
from peerage_cli.runner import ConfigOption, one_line_errors, say
from peerage_cli.terminal import show, table
from peerage_domain.errors import StartupError

if TYPE_CHECKING:
    from peerage.sync.connection import Connection

app = typer.Typer(help="Make, list and revoke keys.", no_args_is_help=True)

ExpiresOption = Annotated[
    str, typer.Option(help="A span such as 90m, 12h or 30d, or an ISO 8601 time. Unset: never.")
]

_SPAN = re.compile(r"(\d{1,6}) ?([smhdw])")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
# Long enough for one command, and for the two machines' clocks to differ.
_ONE_COMMAND = timedelta(minutes=10)


@app.command()
def secret() -> None:
    """Print a random value for PEERAGE_AUTH_SECRET."""
    typer.echo(secrets.token_urlsafe(32))


@app.command()
def admin(expires: ExpiresOption = "", config: ConfigOption = None) -> None:
    """Sign an admin key with PEERAGE_AUTH_SECRET. It needs no server."""
    with one_line_errors():
        if not (token := _signed_admin_key(config, _moment(expires))):
            raise StartupError("Set PEERAGE_AUTH_SECRET to the server's secret, or pass --config.")
    typer.echo(token)


@app.command()
def create(
    workspace: Annotated[str, typer.Option(help="The workspace that the key may use.")] = "",
    peer: Annotated[str, typer.Option(help="Only this peer.")] = "",
    session: Annotated[str, typer.Option(help="Only this session.")] = "",
    admin: Annotated[
        bool, typer.Option("--admin", help="Issue an admin key, for every workspace.")
    ] = False,
    label: Annotated[str, typer.Option(help="A note on who holds it.")] = "",
    expires: ExpiresOption = "",
    as_json: JsonOption = False,
    url: UrlOption = None,
    config: ConfigOption = None,
) -> None:
    """Have the server issue a key, and print its token. The token is shown only once."""
    if not (workspace or admin):
        raise typer.BadParameter("give --workspace, or --admin.")
    names = {"workspace_id": workspace, "peer_id": peer, "session_id": session}
    with _as_admin(url, config) as server:
        reply = server.call(
            "CreateKey", admin=admin, label=label, expires_at=_moment(expires), **names
        )
    say(f"Issued the key {reply.key.id}.")
    typer.echo(json.dumps(_as_dict(reply)) if as_json else reply.token)


@app.command("list")
def list_keys(
    workspace: Annotated[str, typer.Option(help="Only this workspace's keys.")] = "",
    ended: Annotated[bool, typer.Option("--all", help="Include expired and revoked keys.")] = False,
    as_json: JsonOption = False,
    url: UrlOption = None,
    config: ConfigOption = None,
) -> None:
    """List the keys that the server issued."""
    with _as_admin(url, config) as server:
        keys = list(server.each("ListKeys", workspace_id=workspace, include_ended=ended))
    if as_json:
        typer.echo(json.dumps([_as_dict(key) for key in keys]))
    elif keys:
        rows = ((key.id, _access_of(key), key.label, _end_of(key)) for key in keys)
        show(table(("Id", "Reaches", "Label", "Ends"), rows))
    else:
        say("No keys; issue one with `peerage keys create`.")


@app.command()
def revoke(
    key: Annotated[str, typer.Argument(help="A key's id or token; - reads it from stdin.")],
    url: UrlOption = None,
    config: ConfigOption = None,
) -> None:
    """Revoke a key."""
    key = (
        typer.get_text_stream("stdin", "utf-8-sig", "replace").read() if key == "-" else key
    ).strip()
    with _as_admin(url, config) as server:
        reply = server.call("RevokeKey", **{"token" if "." in key else "key_id": key})
    typer.echo(f"Revoked the key {reply.key.id}.")


@contextmanager
def _as_admin(url: str | None, config: Path | None) -> Iterator["Connection"]:
    """Calls with the secret if it is at hand, else with PEERAGE_API_KEY."""
    from peerage.calls import Target
    from peerage.sync.connection import Connection

    with one_line_errors(), refusals_as_one_line():
        token = _signed_admin_key(config, datetime.now(UTC) + _ONE_COMMAND)
        target = Target.resolve(url, token, None, timeout=30, retries=1)
        # Here no workspace means all of them, not the default one.
        connection = Connection(replace(target, workspace=""))
        try:
            yield connection
        finally:
            connection.close()


def _signed_admin_key(config: Path | None, expires_at: datetime | None) -> str | None:
    from peerage_gateway.auth.tokens import Key, sign
    from peerage_runtime.settings import load_settings

    secret = load_settings(config).auth_secret.get_secret_value()
    return sign(Key(expires_at=expires_at), secret) if secret else None


def _moment(text: str) -> datetime | None:
    """A time with no offset is local."""
    if not (text := text.strip()):
        return None
    try:
        if span := _SPAN.fullmatch(text):
            moment = datetime.now(UTC) + timedelta(**{_UNITS[span[2]]: int(span[1])})
        else:
            moment = datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        raise StartupError(
            f"--expires {text!r} is neither a span such as 30d nor an ISO 8601 time."
        ) from None
    if moment <= datetime.now(UTC):
        raise StartupError(f"--expires {text!r} is in the past; the key would never work.")
    return moment


def _as_dict(message: Any) -> dict[str, Any]:
    from google.protobuf.json_format import MessageToDict

    return MessageToDict(message, preserving_proto_field_name=True)


def _access_of(key: Any) -> str:
    parts = {"workspace": key.workspace_id, "peer": key.peer_id, "session": key.session_id}
    return ", ".join(f"{kind} {name}" for kind, name in parts.items() if name) or "everything"


def _end_of(key: Any) -> str:
    if key.HasField("revoked_at"):
        return "revoked"
    if key.HasField("expires_at"):
        return f"{key.expires_at.ToDatetime(UTC):%Y-%m-%d %H:%M} UTC"
    return "never"
