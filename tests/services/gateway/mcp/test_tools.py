"""The MCP tools, through the official client."""

import asyncio
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from peerage.v1.peers_pb2 import PEER_ROLE_ASSISTANT
from tests.harness.keys import bearer, signed
from tests.harness.stack import environment


class Tools:
    def __init__(self, client):
        self.client = client

    async def __call__(self, name, /, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def error(self, name, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert result.is_error, result.content
        return result.content[0].text

    async def recalled(self, **arguments):
        return [held["text"] for held in (await self("recall", **arguments))["conclusions"]]


@asynccontextmanager
async def over_http(stack, token, query="", mode="auto"):
    async with httpx2.AsyncClient(headers=bearer(token), trust_env=False, timeout=120) as http:
        transport = streamable_http_client(f"{stack.http_url}/mcp{query}", http_client=http)
        async with Client(transport, mode=mode) as client:
            yield Tools(client)


@asynccontextmanager
async def over_stdio(stack, token):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "peerage_cli", "mcp"],
        env=environment(url=stack.grpc_address, api_key=token),
    )
    async with Client(server) as client:
        yield Tools(client)


def over_http_with_a_handshake(stack, token):
    return over_http(stack, token, mode="legacy")


@pytest.mark.parametrize("connect", [over_http, over_http_with_a_handshake, over_stdio])
async def test_an_agent_remembers_recalls_corrects_and_forgets(locked, admin, connect):
    async with connect(locked, (await admin.CreateKey()).token) as tool:
        assert await tool.recalled() == []
        fact = (await tool("remember", fact="Lives in Bergen.", kind="fact"))["conclusion"]
        assert await tool.recalled(query="Where is home?") == ["Lives in Bergen."]
        assert "- Lives in Bergen." in (await tool("brief", turn="Find a dentist"))["briefing"]
        assert await admin.believed("user") == ["Lives in Bergen."]

        fixed = await tool("correct", conclusion_id=fact["id"], text="Lives in Oslo.")
        assert await tool.recalled() == ["Lives in Oslo."]
        await tool("retract", conclusion_id=fixed["conclusion"]["id"])

        (said,) = (await tool("add_messages", messages=[{"text": "I keep bees."}]))["message_ids"]
        await admin.settle()
        (learned,) = (await tool("recall"))["conclusions"]
        why = await tool("explain", conclusion_id=learned["id"])
        assert [s["message_id"] for s in why["conclusion"]["sources"]] == [said]
        assert (await tool("search_messages", query="bees"))["messages"][0]["id"] == said
        assert (await tool("get_context"))["messages"][0]["text"] == "I keep bees."
        answer = await tool("ask", question="Do I keep bees?")
        assert "bees" in answer["answer"] and answer["citations"]
        assert (await tool("overview"))["sessions"] == ["mcp"]

        preview = await tool("forget", target="message", id=said)
        assert (preview["would_erase"]["messages"], preview["would_erase"]["conclusions"]) == (1, 1)
        assert await tool.recalled() == ["I keep bees."]
        await tool("forget", target="message", id=said, confirm=True)
        assert await tool.recalled() == []
        assert "No conclusion 'none'" in await tool.error("explain", conclusion_id="none")


async def test_reading_before_anything_is_stored_is_no_error(locked):
    async with over_http(locked, signed(w="never-written")) as tool:
        assert (await tool("overview"))["peers"] == []
        assert (await tool("search_messages", query="bees"))["messages"] == []
        assert "Nothing is stored" in (await tool("ask", question="Any bees?"))["note"]


async def test_every_tool_is_described_and_the_destructive_ones_are_marked(locked):
    async with over_http(locked, signed(ad=True)) as tool:
        listed = (await tool.client.list_tools()).tools

    destructive = {t.name for t in listed if t.annotations.destructive_hint}
    adding = {t.name for t in listed if not t.annotations.read_only_hint} - destructive
    assert (destructive, adding) == ({"correct", "retract", "forget"}, {"remember", "add_messages"})
    for each in listed:
        assert each.description
        assert all(p["description"] for p in each.input_schema["properties"].values())


@pytest.mark.parametrize("connect", [over_http, over_stdio])
async def test_a_peer_key_reaches_only_its_own_memory(locked, admin, connect):
    await admin.say("hers", "ada", "I keep bees.")
    await admin.say("his", "bob", "I keep a boat.")
    await admin.settle()

    async with connect(locked, (await admin.CreateKey(peer_id="ada")).token) as tool:
        assert await tool.recalled() == ["I keep bees."]
        assert await tool.recalled(peer="bob") == []
        assert "bees" in (await tool("brief"))["briefing"]
        assert not (await tool("brief", peer="bob"))["briefing"]
        assert len((await tool("search_messages", query="keep"))["messages"]) == 1
        assert (await tool("overview"))["sessions"] == ["hers"]
        assert "boat" not in str(await tool("ask", question="Who keeps a boat?", peer="bob"))
        assert "not a member" in await tool.error("get_context", session="his")
        assert "only for the peer" in await tool.error("forget", target="peer", id="bob")


async def test_callers_at_the_same_time_each_keep_their_own_key(locked, admin):
    async def talk(session):
        async with over_http(locked, signed(w=admin.workspace, s=session)) as tool:
            await tool("add_messages", messages=[{"text": f"I collect {session}."}])
            await admin.settle()
            assert (await tool("brief"))["briefing"].count("I collect") == 1
            return await tool.recalled()

    assert await asyncio.gather(talk("stamps"), talk("coins")) == [
        ["I collect stamps."],
        ["I collect coins."],
    ]


async def test_the_url_names_the_workspace_and_the_user(stack, api):
    async with over_http(stack, None, f"?workspace={api.workspace}&peer=ada") as tool:
        await tool("remember", fact="Keeps bees.")

    assert await api.believed("ada") == ["Keeps bees."]


async def test_with_no_key_not_even_the_tools_are_listed(http):
    response = await http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"})

    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


async def test_the_gateway_starts_without_importing_the_sdk():
    check = "import sys, peerage_cli.main, peerage_gateway.service; sys.exit('mcp' in sys.modules)"

    assert await (await asyncio.create_subprocess_exec(sys.executable, "-c", check)).wait() == 0


async def test_an_assistants_turns_set_its_role_but_never_the_users(locked, admin):
    turns = [{"text": "Hi.", "role": "assistant", "peer": peer} for peer in ("", "hal", "user")]
    async with over_http(locked, (await admin.CreateKey()).token) as tool:
        await tool("add_messages", messages=turns)

    peers = (await admin.ListPeers()).peers
    assert {peer.id for peer in peers if peer.role == PEER_ROLE_ASSISTANT} == {"assistant", "hal"}


async def test_an_agent_looks_up_an_entity_and_sees_where_a_long_message_matched(locked, admin):
    await admin.say("s", "user", "All is calm. " * 100 + "The gate code is 4471.")
    new = {"observed_id": "user", "content": "Miso is a cat.", "entities": ["Miso"]}
    await admin.CreateConclusions(conclusions=[new])

    async with over_http(locked, (await admin.CreateKey()).token) as tool:
        assert [found["name"] for found in (await tool("entities"))["entities"]] == ["Miso"]
        assert (await tool("entities", name="miso"))["conclusions"][0]["text"] == "Miso is a cat."
        (hit,) = (await tool("search_messages", query="gate code", min_relevance=0.3))["messages"]
        assert "4471" in hit["text"][hit["passage"]["start"] : hit["passage"]["end"]]
