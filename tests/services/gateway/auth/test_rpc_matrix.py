"""Every RPC against every kind of key. Requests are built from the protos, so new RPCs join in."""

import re

import grpc
import pytest

from peerage.v1.options_pb2 import ROLE_ADMIN, ROLE_ANY
from peerage_runtime.rpc.methods import public_methods
from tests.harness.keys import bearer, signed
from tests.services.gateway.auth import world as words
from tests.services.gateway.auth.world import HIDDEN_FROM, World, keys_for

REFUSALS = ("UNAUTHENTICATED", "PERMISSION_DENIED")
KIND_OF_ID = {
    "workspace": "workspace",
    **dict.fromkeys(("peer", "observer", "observed", "witness", "author"), "peer"),
    **{kind: kind for kind in ("session", "scope", "message", "conclusion")},
}
# Reads first, so that they have something to find.
METHODS = sorted(
    public_methods(),
    key=lambda m: (
        m.name == "DeleteWorkspace",
        m.name == "DeleteSession",
        m.name.startswith(("Delete", "Forget", "Change", "Merge")),
    ),
)


@pytest.fixture
async def call(locked):
    """Gives a call's reason for failing, or OK, and all that it returned as text."""
    async with grpc.aio.insecure_channel(locked.grpc_address) as channel:

        async def attempt(method, request, token):
            kind = channel.unary_stream if method.streams else channel.unary_unary
            stub = kind(method.path, response_deserializer=method.response_type.FromString)
            metadata = [("authorization", f"Bearer {token}")] if token else []
            running = stub(request.SerializeToString(), metadata=metadata, timeout=60)
            try:
                if method.name.startswith("Watch"):
                    return "OK", str(await running.read())
                return "OK", str([r async for r in running] if method.streams else await running)
            except grpc.aio.AioRpcError as problem:
                return problem.trailing_metadata().get("peerage-reason"), problem.details()
            finally:
                running.cancel()

        yield attempt


def id_fields(descriptor, prefix=()):
    """The path and kind of each field that names something, at any depth."""
    for field in descriptor.fields:
        if field.message_type and not field.is_repeated and len(prefix) < 2:
            yield from id_fields(field.message_type, (*prefix, field.name))
        elif (named := re.search(r"([a-z]+)_ids?$", field.name)) and named[1] in KIND_OF_ID:
            yield (*prefix, field.name), KIND_OF_ID[named[1]]


def request_for(method, values):
    request = method.request_type()
    extras = {"query": words.QUERY, "include_card": True, "include_sources": True}
    for name in extras.keys() & request.DESCRIPTOR.fields_by_name.keys():
        setattr(request, name, extras[name])
    for (*parents, name), value in values.items():
        holder = request
        for parent in parents:
            holder = getattr(holder, parent)
        if holder.DESCRIPTOR.fields_by_name[name].is_repeated:
            getattr(holder, name).append(value)
        else:
            setattr(holder, name, value)
    return request


def own_ids(method, ids):
    fields = id_fields(method.request_type.DESCRIPTOR)
    return {
        path: ids[kind][0]
        for path, kind in fields
        if len(path) == 1 and kind in ids and not path[0].endswith(("s", "named_session_id"))
    }


def variations(method, ids):
    """The key's own ids; then each field left out or aimed elsewhere, with the others given and
    with the optional ones left out."""
    own = own_ids(method, ids)
    needed = ("workspace_id", method.access.peer_field, method.access.session_field, "message_id")
    least = {path: value for path, value in own.items() if path[0] in needed}
    found = [own, least]
    for path, kind in id_fields(method.request_type.DESCRIPTOR):
        found.append({other: value for other, value in own.items() if other != path})
        found += [base | {path: value} for base in (own, least) for value in ids[kind]]
    unique = {tuple(sorted(values.items())): values for values in found}
    # Its own ids come last, as they may erase what the others are aimed from.
    return reversed(unique.values())


def is_open(method, kind):
    access = method.access
    if kind == "admin" or access.role == ROLE_ANY:
        return True
    if access.role == ROLE_ADMIN:
        return False
    peer = bool(access.peer_field or access.session_members) or method.name == "EnsureSession"
    session = bool(access.session_field)
    both = (peer and session) or method.name == "EnsurePeer"
    return {"workspace": True, "peer": peer, "session": session, "peer and session": both}[kind]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_the_method_says_who_may_call_it(method):
    access, fields = method.access, method.request_type.DESCRIPTOR.fields_by_name

    assert access.role, "give it `option (access)`"
    assert {access.peer_field, access.session_field} - {""} <= set(fields)
    assert access.session_field or not access.session_members
    assert "workspace_id" in fields or access.role == ROLE_ADMIN or not fields


async def test_no_rpc_answers_without_a_good_key(call, admin, http):
    revoked = await admin.CreateKey(workspace_id="", admin=True)
    await admin.RevokeKey(key_id=revoked.key.id)
    forged = signed("another secret, just as long as the real one", ad=True)

    for method in METHODS:
        request = request_for(method, own_ids(method, {"workspace": [admin.workspace]}))
        for token in (None, "local", forged, signed(ad=True, exp=1), revoked.token):
            assert (await call(method, request, token))[0] == "UNAUTHENTICATED", method.name
        assert (await http.post(method.path)).status_code == 401, method.name


async def test_each_key_may_call_just_what_the_protos_say(call, admin):
    ids = {"workspace": [admin.workspace], "peer": ["ada"], "session": ["ours"]}
    wrong = []
    for method in METHODS:
        await admin.EnsureSession(session_id="ours", members={"ada": {}})
        keys = reversed(({"admin": signed(ad=True)} | keys_for(admin.workspace)).items())
        for kind, token in keys:
            outcome, detail = await call(method, request_for(method, own_ids(method, ids)), token)
            if (outcome not in REFUSALS) != is_open(method, kind) or outcome == "INTERNAL":
                wrong.append((method.name, kind, outcome, detail))

    assert not wrong


async def test_no_key_is_let_into_another_workspace(call, admin, http):
    ids = {"workspace": [admin.workspace], "peer": ["ada"], "session": ["ours"]}
    await admin.EnsureSession(session_id="ours", members={"ada": {}})
    strangers = keys_for("another")

    for method in (m for m in METHODS if m.request_type.DESCRIPTOR.fields):
        request = request_for(method, own_ids(method, ids))
        for kind, token in strangers.items():
            outcome, _ = await call(method, request, token)
            assert outcome == "PERMISSION_DENIED", (method.name, kind)
        body = {"workspace_id": admin.workspace} if hasattr(request, "workspace_id") else {}
        as_json = await http.post(method.path, json=body, headers=bearer(strangers["workspace"]))
        assert as_json.status_code == 403, method.name


@pytest.mark.slow
@pytest.mark.parametrize("kind", HIDDEN_FROM)
async def test_no_field_lets_a_key_read_or_change_what_is_not_its_own(call, locked, kind):
    world = await World.build(locked)
    token, before = keys_for(world.home.workspace)[kind], await world.others_state(kind)
    leaks, seen = [], ""

    for method in (m for m in METHODS if is_open(m, kind) and m.name != "WaitForMemory"):
        for values in variations(method, world.ids):
            _, text = await call(method, request_for(method, values), token)
            leaks += [(method.name, values, w) for w in HIDDEN_FROM[kind] if w in text.lower()]
            seen += text

    assert not leaks
    assert words.SHARED in seen
    assert await world.others_state(kind) == before
