"""Every /v3 route against every kind of key. Requests are built from the OpenAPI document."""

import re

import pytest

from tests.harness.keys import bearer, signed
from tests.services.gateway.auth import world as words
from tests.services.gateway.auth.world import HIDDEN_FROM, World, keys_for

# The kind of id that a parameter or a property holds.
KIND_OF = {
    "workspace_id": "workspace",
    **dict.fromkeys(("peer_id", "target", "peer_target", "peer_perspective", "peers"), "peer"),
    **dict.fromkeys(("observer", "observed", "observer_id", "observed_id", "sender_id"), "peer"),
    **dict.fromkeys(("session_id", "session_ids", "sessions"), "session"),
    **dict.fromkeys(("scope_id", "scope", "scopes"), "scope"),
    "message_id": "message",
    "conclusion_id": "conclusion",
}
PEER = "/v3/workspaces/{workspace_id}/peers/{peer_id}"
SAMPLES = {"query": words.QUERY, "dream_type": "omni"}


class Route:
    def __init__(self, spec, path, verb, receiver):
        self.verb, self.path = verb.upper(), path
        self._schemas = spec["components"]["schemas"]
        self._samples = SAMPLES | {"url": receiver.url}
        operation = spec["paths"][path][verb]
        self._parameters = {p["name"]: p for p in operation.get("parameters", [])}
        content = operation.get("requestBody", {}).get("content", {})
        self._is_upload = "multipart/form-data" in content
        self._body = self._resolved(next(iter(content.values()))["schema"]) if content else None

    def __repr__(self):
        return f"{self.verb} {self.path}"

    def is_open_to(self, kind):
        """The table of keys in docs/guides/authentication.md, by the shape of the path."""
        if kind == "admin" or self.path == "/v3/workspaces":
            return True
        _, within, tail = self.path.partition("/{workspace_id}")
        if kind == "workspace" or not within:
            return bool(within)
        own_peer = tail.startswith("/peers/{") and repr(self) != f"DELETE {PEER}"
        own_session = tail.startswith("/sessions/{") or tail == "/sessions"
        reads = self.verb == "GET" or tail.endswith(("/list", "/search")) or tail == "/sessions"
        if kind == "session":
            return own_session
        return tail == "/peers" or (own_session and reads) or (kind == "peer" and own_peer)

    def variations(self, ids):
        """Each place that can name something, aimed at each thing in turn; then nothing aimed."""
        properties = (self._body or {}).get("properties", {})
        for name in {**self._parameters, **properties}:
            for value in ids.get(self._kind_of(name), []):
                yield {name: value}
                if "peer_target" in self._parameters:
                    yield {"peer_target": "bob", name: value}
                    yield {"peer_target": "ada", name: value}
        if "filters" in properties:
            aims = [{"peer_perspective": "bob"}, {"peer_id": "bob"}, {"session_id": "theirs"}]
            aims += [{"OR": [{"session_id": "theirs"}, {"workspace_id": ids["workspace"][1]}]}]
            yield from ({"filters": aim} for aim in aims)
        yield {}

    async def send(self, http, token, ids, aimed=()):
        aimed = dict(aimed)
        url = re.sub(r"{(\w+)}", lambda m: aimed.get(m[1]) or self._own(m[1], ids), self.path)
        query = {
            name: aimed.get(name) or self._own(name, ids)
            for name, parameter in self._parameters.items()
            if parameter["in"] == "query"
            and (name in aimed or parameter.get("required") or name == "workspace_id")
        }
        sent = {} if self._body is None else {"json": self._filled(ids, aimed)}
        if self._is_upload:
            form = {"peer_id": aimed.get("peer_id", "ada")}
            sent = {"data": form, "files": {"file": ("note.txt", b"A note.", "text/plain")}}
        return await http.request(self.verb, url, params=query, headers=bearer(token), **sent)

    def _filled(self, ids, aimed):
        body, properties = self._sample(self._body, "", ids), self._body.get("properties", {})
        if self.verb == "PUT" and "metadata" in properties:
            body["metadata"] = {"changed": True}
        if "include_evidence" in properties:
            body["include_evidence"] = True
        if "top_k" in properties:
            body["filters"] = {"observer": "ada", "observed": "ada"}
        for name in aimed.keys() & properties.keys():
            shape, value = self._resolved(properties[name]).get("type"), aimed[name]
            is_id = isinstance(value, str)
            body[name] = (
                {"array": [value], "object": {value: {}}}.get(shape, value) if is_id else value
            )
        return body

    def _sample(self, schema, name, ids):
        schema = self._resolved(schema)
        if schema.get("type") == "object":
            required = schema.get("required", [])
            return {key: self._sample(schema["properties"][key], key, ids) for key in required}
        if schema.get("type") == "array":
            return [self._sample(schema["items"], name, ids)]
        return self._own(name, ids)

    def _own(self, name, ids):
        return ids.get(self._kind_of(name), [self._samples.get(name, "something")])[0]

    def _kind_of(self, name):
        return self.path.rpartition("/")[2][:-1] if name == "id" else KIND_OF.get(name)

    def _resolved(self, schema):
        schema = schema.get("anyOf", [schema])[0]
        return self._schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


@pytest.fixture
async def routes(http, receiver, locked):
    """Reads come first, and the widest erasures last, so that calls have something to find."""
    spec = (await http.get("/openapi.json")).json()
    paths = {path: verbs for path, verbs in spec["paths"].items() if path.startswith("/v3/")}
    found = [Route(spec, path, verb, receiver) for path, verbs in paths.items() for verb in verbs]
    assert len(found) > 50
    yield sorted(found, key=lambda r: (r.verb == "DELETE", r.verb == "PUT", -len(r.path)))
    await locked.sql("DELETE FROM webhooks WHERE url = $1", receiver.url)


def ids_in(workspace):
    return {"workspace": [workspace], "peer": ["ada"], "session": ["ours"]}


async def test_no_route_answers_a_missing_bad_or_foreign_key(http, routes, admin):
    await admin.EnsureSession(session_id="ours", members={"ada": {}})
    tokens = [None, "local", signed(ad=True, exp=1), *keys_for("another").values()]

    answered = [
        (route, token, response.status_code)
        for route in routes
        for token in tokens
        if (response := await route.send(http, token, ids_in(admin.workspace))).status_code != 401
    ]

    assert not answered


async def test_each_key_may_use_just_its_routes(http, routes, admin):
    keys = reversed(({"admin": signed(ad=True)} | keys_for(admin.workspace)).items())
    keys, wrong = list(keys), []

    for route in routes:
        await admin.EnsureSession(session_id="ours", members={"ada": {}})
        for kind, token in keys:
            response = await route.send(http, token, ids_in(admin.workspace))
            status = response.status_code
            if (status != 401) != route.is_open_to(kind) or status >= 500:
                wrong.append((route, kind, status, response.text[:200]))

    assert not wrong


@pytest.mark.slow
@pytest.mark.parametrize("kind", HIDDEN_FROM)
async def test_no_parameter_lets_a_key_read_or_change_what_is_not_its_own(
    http, routes, locked, kind
):
    world = await World.build(locked)
    token, before = keys_for(world.home.workspace)[kind], await world.others_state(kind)
    leaks, seen = [], ""

    for route in (route for route in routes if route.is_open_to(kind)):
        for aimed in route.variations(world.ids):
            text = (await route.send(http, token, world.ids, aimed)).text
            leaks += [(route, aimed, word) for word in HIDDEN_FROM[kind] if word in text.lower()]
            seen += text

    assert not leaks
    assert words.SHARED in seen
    assert await world.others_state(kind) == before
