from mcp import Client


async def test_what_an_mcp_client_remembers_the_provider_recalls(start, stack, api):
    async with Client(f"{stack.http_url}/mcp?workspace={api.workspace}") as client:
        await client.call_tool("remember", {"fact": "Is allergic to peanuts."})

    assert "allergic to peanuts" in start().prefetch("Suggest a snack.")
