"""One workspace's routes, tersely: `await v3.post("/peers", {"id": "ada"}, status=201)`."""

from functools import partialmethod


class V3:
    def __init__(self, http, workspace):
        self.http = http
        self.workspace = workspace
        self.root = f"/v3/workspaces/{workspace}"

    async def call(self, method, path, body=None, *, status=200, headers=None, **query):
        response = await self.http.request(
            method, self.root + path, json=body, params=query, headers=headers
        )
        assert response.status_code == status, response.text
        return response.json() if response.content else None

    get = partialmethod(call, "GET")
    post = partialmethod(call, "POST")
    put = partialmethod(call, "PUT")
    delete = partialmethod(call, "DELETE")

    async def say(self, session, peer, *texts, headers=None, **fields):
        messages = [{"peer_id": peer, "content": text, **fields} for text in texts]
        return await self.post(
            f"/sessions/{session}/messages", {"messages": messages}, status=201, headers=headers
        )

    async def listed(self, path, field="id", filters=None, **query):
        page = await self.post(path, {"filters": filters}, **query)
        return [item[field] for item in page["items"]]
