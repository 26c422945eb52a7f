"""Peer and session keys, as the SDKs use them."""

from pathlib import Path

import pytest

import peerage
from peerage.errors import PermissionDenied
from tests.harness.keys import signed
from tests.services.gateway.rest.clients.environments import bare_environment, python_with, run


async def test_a_session_key_waits_for_its_write_and_a_peer_key_recalls_it(locked, admin):
    def client(**claims):
        key = signed(w=admin.workspace, **claims)
        return peerage.AsyncClient(locked.grpc_address, api_key=key, workspace=admin.workspace)

    async with client(s="s") as writer, client(p="ada") as reader:
        said = writer.peer("ada").message("I keep bees on the roof.")
        assert await writer.wait_for_memory(await writer.session("s").add_messages(said))

        assert "keep bees" in await reader.peer("ada").representation()
        with pytest.raises(PermissionDenied):
            await reader.session("s").add_messages(said)
        with pytest.raises(PermissionDenied):
            await writer.peer("ada").representation()


async def test_honchos_python_sdk_works_with_peer_and_session_keys(locked, admin, tmp_path):
    await run(
        await python_with("honcho-ai==2.7.0"),
        Path(__file__).with_name("honcho_with_keys.py"),
        locked.http_url,
        admin.workspace,
        signed(w=admin.workspace, p="ada"),
        signed(w=admin.workspace, s="s"),
        env=bare_environment(tmp_path),
    )

    listed = await admin.ListMessages(session_id="s")
    assert [message.content for message in listed.messages] == ["I keep bees on the roof."]
