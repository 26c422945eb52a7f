"""A running server answers or refuses any request. None gets a server error."""

import json
import re
import uuid

import httpx
import pytest
from hypothesis import strategies as st

from peerage_domain.exports import MEMORY, RECORDS
from tests.compatibility.write import FIXTURES
from tests.harness.api import METHODS
from tests.system.fuzz.strategies import damaged, fuzz, json_values, mutated

pytestmark = pytest.mark.slow

AT = "2024-03-01T09:30:00Z"
ADA = {"observer_id": "ada", "observed_id": "ada"}
PAGE = {"size": 2, "skip": 0, "reverse": True, "count_total": True}
LIMITS = {"sessions": {"session_ids": ["s"]}, "scope_ids": ["home"], "as_of": AT}
SETTINGS = {
    "reasoning": {"enabled": True, "custom_instructions": "Be brief."},
    "summary": {"messages_per_short_summary": 10},
    "peer_card": {"slots": [{"name": "diet", "type": "string"}]},
    "time_zone": "Europe/Oslo",
    "ignore_patterns": ["^bot:"],
}
TURN = {"peer_id": "ada", "content": "I fly tomorrow.", "created_at": AT}
# Nothing here registers a webhook, so the server calls nobody.
RPCS = {
    "AddMessages": {"session_id": "t", "messages": [TURN | {"utc_offset_minutes": 60}]},
    "EnsureSession": {"session_id": "u", "configuration": SETTINGS, "scope_ids": ["away"]},
    "ListMessages": {"session_id": "s", "page": PAGE, "as_of": AT, "witness_id": "ada"},
    "CreateConclusions": {"conclusions": [ADA | {"content": "Rows.", "valid_from": AT, "kind": 1}]},
    "SearchMessages": {"query": "bees last week", "limit": 3, "asked_at": AT, "limits": LIMITS},
    "SearchConclusions": ADA | {"query": "bees", "max_distance": 0.5, "limits": LIMITS},
    "GetContext": ADA | {"session_id": "s", "max_tokens": 99, "selection": {"query_top_k": 2}},
    "GetUsage": {"first_day": "2024-03-01", "last_day": "2024-03-02", "group_by": ["day"]},
    "Chat": ADA | {"query": "Pets?", "reasoning_level": 1, "asked_at": AT, "limits": LIMITS},
}
ROUTES = {
    "sessions/t/messages": {"messages": [TURN | {"metadata": {"a": 1}, "configuration": {}}]},
    "sessions": {"id": "u", "peers": {"ada": {"observe_me": True}}, "configuration": SETTINGS},
    "peers": {"id": "bob", "metadata": {"a": 1}, "configuration": {"time_zone": "UTC"}},
    "search": {"query": "bees", "limit": 3, "filters": {"peer_id": "ada"}, "as_of": AT},
    "conclusions": {"conclusions": [ADA | {"content": "Sings.", "session_id": "s"}]},
    "peers/ada/representation": {"target": "ada", "search_query": "bees", "search_top_k": 2},
    "peers/ada/chat": {"query": "Pets?", "session_id": "s", "reasoning_level": "low"},
}
FILTERS = json_values(
    [
        *("AND", "OR", "NOT", "gt", "lte", "ne", "in", "contains", "icontains", "metadata", "id"),
        *("peer_id", "created_at", "token_count", "times_derived", "source_ids", "is_active"),
    ]
)
FILTER = {
    "OR": [{"created_at": {"gte": AT}}, {"NOT": [{"id": {"in": ["a", "b"]}}]}],
    "metadata": {"n": {"gt": 1}, "tags": {"contains": "x"}, "deep": {"a": {"ne": None}}},
}


@pytest.fixture(scope="module")
async def server(stack):
    api = stack.api()
    await api.EnsureSession(session_id="s", scope_ids=["home"])
    await api.say("s", "ada", "I keep bees.", "I row.", "I sing.", metadata_json='{"n": 2}')
    with httpx.Client(base_url=stack.http_url, trust_env=False, timeout=60) as http:
        yield Server(http, api.workspace)
    await api.DeleteWorkspace()


class Server:
    def __init__(self, http, workspace):
        self._http = http
        self._workspace = workspace

    def rpc(self, name, fields):
        return self._post(METHODS[name].path, {"workspace_id": self._workspace} | fields)

    def rest(self, route, body):
        return self._post(f"/v3/workspaces/{self._workspace}/{route}", body)

    def _post(self, path, body):
        response = self._http.post(path, content=json.dumps(body))
        assert response.status_code < 500 and '"INTERNAL"' not in response.text, response.text
        return response


@pytest.mark.parametrize("name", RPCS)
def test_a_slip_in_an_rpc_is_no_server_error(server, name):
    assert server.rpc(name, RPCS[name]).is_success

    @fuzz(mutated(RPCS[name]), cost=4)
    def check(fields):
        assert server.rpc(name, fields).status_code in (200, 400, 404)

    check()


@pytest.mark.parametrize("route", ROUTES)
def test_a_slip_in_a_rest_body_is_no_server_error(server, route):
    assert server.rest(route, ROUTES[route]).is_success

    @fuzz(mutated(ROUTES[route]), cost=4)
    def check(body):
        assert server.rest(route, body).status_code in (200, 201, 400, 404, 422)

    check()


@pytest.mark.parametrize("route", ["sessions/s/messages/list", "peers/list", "conclusions/list"])
def test_a_filter_runs_or_is_refused(server, route):
    assert server.rest(route, {"filters": FILTER}).is_success

    @fuzz(FILTERS | mutated(FILTER), cost=2)
    def check(filters):
        assert server.rest(route, {"filters": filters}).status_code in (200, 422)

    check()


def test_a_damaged_cursor_pages_or_is_refused(server):
    def page(token):
        return server.rpc("ListMessages", {"session_id": "s", "page": {"size": 1, "token": token}})

    @fuzz(damaged(page("").json()["page"]["nextToken"].encode()), cost=2)
    def check(token):
        assert page(token.decode("latin-1")).status_code in (200, 400)

    check()


def exported_entries():
    """With other generated ids, so that those of the fixture stay free on the shared stack."""
    text = (max(FIXTURES.iterdir()) / "export.jsonl").read_text("utf-8")
    text = re.sub(r'(?<=")[\w-](?=[\w-]{20}"[^:])', "Z", text)
    return [e for e in map(json.loads, text.splitlines()) if e.keys() <= {*RECORDS, *MEMORY}]


def test_a_slip_in_an_export_is_refused_or_leaves_a_workspace_that_reads(server):
    entries = exported_entries()
    kinds = [next(iter(entry)) for entry in entries]
    memory_from = kinds.index("conclusion")

    def restores(given):
        named = {"workspace_id": f"fuzz-{uuid.uuid4().hex}"}
        batches = {"RestoreRecords": given[:memory_from], "RestoreMemory": given[memory_from:]}
        whole = all(server.rpc(n, named | {"entries": e}).is_success for n, e in batches.items())
        for read in ("ExportWorkspace", "ListConclusions", "DeleteWorkspace"):
            server.rpc(read, named)
        return whole

    @fuzz(st.integers(0, len(entries) - 1), st.data(), cost=8)
    def check(place, data):
        slip = {kinds[place]: data.draw(mutated(entries[place][kinds[place]]))}
        restores([*entries[:place], slip, *entries[place + 1 :]])

    assert restores(entries)
    check()
