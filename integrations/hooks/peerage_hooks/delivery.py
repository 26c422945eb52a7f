"""Stores what was said. A hook puts it on disk, and leaves the sending to another process."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from peerage_hermes import writes
from peerage_hermes.api import Api, Failure, Json
from peerage_hermes.spool import Spool
from peerage_hooks import MARK
from peerage_hooks.settings import Settings


def store(
    settings: Settings, session: str, project: str, *, prompt: str = "", reply: str = ""
) -> None:
    """Either may come first, as after a slash command, so each sets up the session."""
    body = {
        "sessionId": session,
        "members": {settings.agent: {"observeMe": False}, settings.user: {}},
        "configuration": {"project": project} if project else {},
        "extraChangesJson": json.dumps({MARK: True}),
    }
    opening = [
        writes.profile(writes.Speaker(settings.agent, is_bot=True)),
        {"method": "SessionService/EnsureSession", "body": body},
    ]
    if said := list(writes.turn(session, (settings.user, prompt), (settings.agent, reply))):
        _send_later(settings, [*opening, *said])


def _send_later(settings: Settings, calls: list[Json]) -> None:
    for call in calls:
        # Fixed now, in case the settings change while it waits.
        call["body"]["workspaceId"] = settings.workspace
    _spool(settings).put({"calls": calls})
    # With none of the hook's pipes, or the agent would wait for it to end.
    with Path(settings.folder, "delivery.log").open("w") as log:
        command = settings.command(__name__)
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )


def _spool(settings: Settings) -> Spool:
    return Spool(Path(settings.folder, "spool"), partial(_send, settings.api()))


def _send(api: Api, write: Json) -> None:
    for call in write["calls"]:
        writes.send(api, call)


if __name__ == "__main__":
    try:
        _spool(Settings.of(sys.argv[1:])).deliver()
    except Failure as failure:
        sys.exit(f"{failure} What was said waits in the folder `spool`.")
