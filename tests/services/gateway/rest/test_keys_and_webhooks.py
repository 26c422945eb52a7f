"""The v3 shapes and statuses of keys and webhooks. Their rules are tested with the authorizer."""

import httpx
import jwt

from tests.harness.v3 import V3

SECRET = "a-secret-that-is-long-enough-for-hs256"


async def test_keys_and_webhooks_are_managed_over_rest(start_stack):
    stack = await start_stack(auth_secret=SECRET, webhook_allow_private=True)
    admin = {"authorization": f"Bearer {jwt.encode({'ad': True}, SECRET)}"}
    async with httpx.AsyncClient(base_url=stack.http_url, headers=admin, trust_env=False) as http:
        v3 = V3(http, "w")
        assert (await http.post("/v3/keys")).status_code == 422
        issued = await http.post("/v3/keys", params={"workspace_id": "w", "peer_id": "ada"})
        as_ada = {"authorization": f"Bearer {issued.json()['key']}"}
        await v3.post("/peers", {"id": "ada"}, headers=as_ada)
        await v3.get("/peers/ada/context", headers=as_ada, as_of="2024-01-01T00:00:00")
        await v3.get("/peers/bo/context", headers=as_ada, status=401)

        assert await v3.get("/webhooks/test") is None
        urls = [f"{stack.http_url}/health?{number}" for number in range(11)]
        hooks = [await v3.post("/webhooks", {"url": url}, status=201) for url in urls[:10]]
        assert await v3.post("/webhooks", {"url": urls[0]}) == hooks[0]
        await v3.post("/webhooks", {"url": urls[10]}, status=409)
        await v3.delete(f"/webhooks/{hooks[0]['id']}", status=204)
        assert [hook["url"] for hook in (await v3.get("/webhooks"))["items"]] == urls[1:10]
