"""A peer has a role and a display name."""

import httpx
import pytest

from peerage.v1.peers_pb2 import PEER_ROLE_ASSISTANT, PEER_ROLE_PERSON, PEER_ROLE_UNSPECIFIED
from peerage_domain.roles import effective_role
from tests.harness.api import refused

ASSISTANTS = (
    "assistant Assistant ai AI ai_2 bot agent support-bot SupportBot assistant_2 assistant2 "
    "research_agent agent-3f9a agent:main ai-assistant AIAssistant helper-bot-v2 gpt-4o ChatGPT "
    "renovate[bot] bot@example.com @bot acme.AI"
)
PEOPLE = (
    "ada user claude Claude Ai ai-weiwei AiWeiwei tanaka_ai travel-agent-sue agent-smith talbot "
    "Abbot aiko botha assistant-professor-lee sue@agent.ai ada@example.bot user:agent user-agent "
    "12345 - 李雷"
)


@pytest.mark.parametrize(("ids", "role"), [(ASSISTANTS, "assistant"), (PEOPLE, "person")])
def test_an_unset_role_is_taken_from_the_id(ids, role):
    assert [one for one in ids.split() if effective_role(one, "") != role] == []


def profile(peer):
    return peer.role, peer.role_is_set, peer.display_name


async def test_a_set_role_beats_the_id_until_it_is_unset(api):
    async def ensured(**fields):
        return profile((await api.EnsurePeer(peer_id="bot", **fields)).peer)

    assert await ensured() == (PEER_ROLE_ASSISTANT, False, "")
    assert await ensured(role=PEER_ROLE_PERSON) == (PEER_ROLE_PERSON, True, "")
    assert await ensured(display_name=" Jan Bot ") == (PEER_ROLE_PERSON, True, "Jan Bot")
    assert await ensured(role=PEER_ROLE_UNSPECIFIED) == (PEER_ROLE_ASSISTANT, False, "Jan Bot")
    assert await ensured(display_name="") == (PEER_ROLE_ASSISTANT, False, "")


async def test_a_new_configuration_leaves_the_role_and_every_read_shows_it(api):
    await api.EnsurePeer(peer_id="hal", role=PEER_ROLE_ASSISTANT, display_name="Hal")
    await api.EnsurePeer(peer_id="hal", configuration={"observe_me": False}, metadata_json="{}")
    await api.say("s", "hal", "Hello.")

    read = [
        (await api.GetPeer(peer_id="hal")).peer,
        *(await api.ListPeers()).peers,
        *(member.peer for member in (await api.ListMembers(session_id="s")).members),
    ]
    assert list(map(profile, read)) == [(PEER_ROLE_ASSISTANT, True, "Hal")] * 3


async def test_a_merge_keeps_what_either_peer_had_set(api):
    await api.EnsurePeer(peer_id="hal", display_name="Hal")
    await api.EnsurePeer(peer_id="u7", role=PEER_ROLE_ASSISTANT, display_name="Unit 7")

    merged = await api.MergePeers(peer_id="hal", merged_peer_id="u7")

    assert profile(merged.peer) == (PEER_ROLE_ASSISTANT, True, "Hal")


async def test_an_erased_peer_leaves_no_display_name(api, stack):
    await api.EnsurePeer(peer_id="u1", display_name="Zenobia Quill")

    await api.receipt(await api.Forget(peer_id="u1"))

    assert not await stack.sql("SELECT 1 FROM peer_profiles WHERE display_name = 'Zenobia Quill'")


async def test_a_bad_role_or_display_name_is_refused(api):
    with refused("INVALID_ARGUMENT", "role must be"):
        await api.EnsurePeer(peer_id="ada", role=9)
    with refused("INVALID_ARGUMENT", "one line"):
        await api.EnsurePeer(peer_id="ada", display_name="Ada\nbob: hello")
    with refused("LIMIT_EXCEEDED", "at most 100"):
        await api.EnsurePeer(peer_id="ada", display_name="a" * 101)


async def test_an_integration_can_fill_in_only_what_is_unset(api):
    await api.EnsurePeer(peer_id="hal", role=PEER_ROLE_PERSON)

    offered = {"role": PEER_ROLE_ASSISTANT, "display_name": "Hal", "keep_existing_profile": True}
    reply = await api.EnsurePeer(peer_id="hal", **offered)

    assert profile(reply.peer) == (PEER_ROLE_PERSON, True, "Hal")


async def test_a_honcho_clients_update_leaves_the_role_and_the_name(api, stack):
    await api.EnsurePeer(peer_id="hal", role=PEER_ROLE_ASSISTANT, display_name="Hal")

    async with httpx.AsyncClient(base_url=stack.http_url, trust_env=False) as web:
        body = {"configuration": {"observe_me": False}, "metadata": {}}
        (await web.put(f"/v3/workspaces/{api.workspace}/peers/hal", json=body)).raise_for_status()

    assert profile((await api.GetPeer(peer_id="hal")).peer) == (PEER_ROLE_ASSISTANT, True, "Hal")
