"""A stand-in for Qdrant Cloud on the loopback, which keeps its points in the client's local mode.

As https://qdrant.tech/documentation/cloud/configure-cluster/ says of new collections, it refuses to
retrieve or update by a field that has no payload index. The shape of a 429 is the one that
qdrant_client/http/api_client.py reads.
"""

from collections import defaultdict

from aiohttp import web
from pydantic_core import to_jsonable_python
from qdrant_client import QdrantClient, models

DONE = {"operation_id": 0, "status": "completed"}


def refusal(status, message, **headers):
    return web.json_response({"status": {"error": message}}, status=status, headers=headers)


def rate_limited(seconds):
    return refusal(429, "Rate limiting exceeded", **{"Retry-After": str(seconds)})


class Qdrant:
    def __init__(self):
        self.local = QdrantClient(":memory:")
        self.indexed = defaultdict(set)
        self.strict = True
        # Called with "PUT points" or the like, and the body. It may wait, or return a reply.
        self.intercept = None

    async def start(self):
        app = web.Application(client_max_size=32 << 20)
        for path in ("", "/{name}", "/{name}/{action:.*}"):
            app.router.add_route("*", f"/collections{path}", self._serve)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def stop(self):
        await self._runner.cleanup()

    def collections(self, kind=""):
        names = (found.name for found in self.local.get_collections().collections)
        return [name for name in names if kind in name]

    def keys(self, name):
        points, _ = self.local.scroll(name, limit=100_000)
        return {point.payload["key"] for point in points if "key" in point.payload}

    async def _serve(self, request):
        name, body = request.match_info.get("name"), await request.read() and await request.json()
        call = f"{request.method} {request.match_info.get('action', '')}".strip()
        if self.intercept and (reply := await self.intercept(call, body)) is not None:
            return reply
        if name and call not in ("PUT", "DELETE", "GET exists") and name not in self.collections():
            return refusal(404, f"Not found: Collection `{name}` doesn't exist!")
        if self.strict and (missing := set(_filtered_fields(body)) - self.indexed[name]):
            return refusal(400, f'Bad request: Index required but not found for "{missing.pop()}"')
        result = self._answer(call, name, body) if name else self.local.get_collections()
        return web.json_response({"result": to_jsonable_python(result), "status": "ok", "time": 0})

    def _answer(self, call, name, body):
        match call:
            case "GET exists":
                return {"exists": self.local.collection_exists(name)}
            case "GET":
                schema = {f: {"data_type": "integer", "points": 0} for f in self.indexed[name]}
                return self.local.get_collection(name).model_dump() | {"payload_schema": schema}
            case "PUT":
                asked = models.CreateCollection(**body)
                return self.local.create_collection(name, asked.vectors, asked.sparse_vectors)
            case "DELETE":
                return self.local.delete_collection(name)
            case "PUT index":
                self.indexed[name].add(body["field_name"])
                return DONE
            case "PUT points":
                return self.local.upsert(name, models.PointsList(**body).points)
            case "POST points":
                return self.local.retrieve(name, body["ids"])
            case "POST points/delete":
                return self.local.delete(name, models.Filter(**body["filter"]))
            case "POST points/query":
                return self.local.query_batch_points(name, [models.QueryRequest(**body)])[0]
        raise web.HTTPNotImplemented


def _filtered_fields(part):
    if isinstance(part, dict):
        if "match" in part:
            yield part["key"]
        part = list(part.values())
    if isinstance(part, list):
        for inner in part:
            yield from _filtered_fields(inner)
