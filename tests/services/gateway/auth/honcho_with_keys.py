"""Run with `honcho-ai` installed: what a peer's key and a session's key can do through it."""

import sys

from honcho import AuthenticationError, Honcho, Peer

url, workspace, peer_key, session_key = sys.argv[1:]


def refused(call):
    try:
        call()
    except AuthenticationError:
        return True
    return False


client = Honcho(base_url=url, workspace_id=workspace, api_key=session_key)
session = client.session("s")
session.add_messages(Peer("ada", client).message("I keep bees on the roof."))
assert [message.peer_id for message in session.context().messages] == ["ada"]
assert "bees" in session.search("beekeeping")[0].content
assert refused(lambda: client.peer("ada"))
assert refused(lambda: client.session("other"))

client = Honcho(base_url=url, workspace_id=workspace, api_key=peer_key)
ada, session = client.peer("ada"), client.session("s")
assert "bees" in ada.chat("Who keeps bees?")
assert [found.id for found in ada.sessions()] == ["s"]
assert [message.peer_id for message in session.messages()] == ["ada"]
assert refused(lambda: session.add_messages(ada.message("I may not write.")))
assert refused(lambda: client.peer("bo"))
