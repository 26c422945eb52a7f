"""Keys from issue to end, and what the narrow ones may do."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import jwt
import pytest

from tests.harness.api import refused
from tests.harness.keys import SECRET, signed
from tests.harness.stack import run_cli


def in_seconds(seconds):
    return datetime.now(UTC) + timedelta(seconds=seconds)


async def test_an_issued_key_is_a_jwt_with_honchos_claims(admin):
    issued = await admin.CreateKey(peer_id="ada", expires_at=in_seconds(600), label="phone")

    claims = jwt.decode(issued.token, SECRET, ["HS256"])
    assert (claims["w"], claims["p"]) == (admin.workspace, "ada")
    assert "t" in claims and "ad" not in claims
    assert list((await admin.ListKeys()).keys) == [issued.key]
    assert issued.key.label == "phone"


async def test_a_caller_is_told_what_its_key_is(holder_of, admin, api):
    caller = await (await holder_of(session_id="s")).GetCaller()

    assert caller.auth_enabled and not caller.key.admin
    assert (caller.key.workspace_id, caller.key.session_id) == (admin.workspace, "s")
    assert (await admin.GetCaller()).key.admin
    assert not (await api.GetCaller()).auth_enabled


async def test_with_authentication_off_any_token_is_ignored_and_none_is_issued(stack):
    api = stack.api(key="local")

    assert (await api.EnsureWorkspace()).created
    with refused("FAILED_PRECONDITION", "PEERAGE_AUTH_SECRET"):
        await api.CreateKey()


async def test_a_key_in_use_stops_working_when_it_expires(holder_of):
    ends = in_seconds(3)
    holder = await holder_of(expires_at=ends)
    await holder.GetWorkspace()

    await asyncio.sleep((ends - datetime.now(UTC)).total_seconds() + 0.01)

    with refused("UNAUTHENTICATED", "expired"):
        await holder.GetWorkspace()


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M:%S.%f+00:00", "%F %T"])
async def test_honchos_iso_expiry_is_honoured(locked, form):
    def expiring(seconds):
        return locked.api(key=signed(ad=True, exp=in_seconds(seconds).strftime(form)))

    assert (await expiring(600).GetCaller()).key.HasField("expires_at")
    with refused("UNAUTHENTICATED", "expired"):
        await expiring(-1).GetCaller()


@pytest.mark.parametrize(
    "token",
    [
        signed(),
        signed(p="ada"),
        signed(ad=True, s="s"),
        signed(ad="false"),
        signed(w="w", p=""),
        signed(w=["w"]),
        signed(w="w", p="a\0"),
        signed(ad=True, exp="soon"),
        signed(ad=True, exp=1e300),
        signed(ad=True, k="never issued"),
        jwt.encode({"ad": True}, None, "none"),
    ],
    ids=range(11),
)
async def test_a_token_with_unsound_claims_is_refused(locked, token):
    with refused("UNAUTHENTICATED"):
        await locked.api(key=token).GetCaller()


async def test_the_narrowest_claim_rules(locked):
    holder = locked.api("w", signed(ad=True, w="w", p="ada"))

    with refused("PERMISSION_DENIED"):
        await holder.ListPeers()


async def test_a_revoked_key_stops_at_once_and_is_listed_apart(holder_of, admin):
    holder = await holder_of()
    key_id = (await holder.GetCaller()).key.id

    await admin.RevokeKey(key_id=key_id)

    with refused("UNAUTHENTICATED", "revoked"):
        await holder.GetWorkspace()
    assert not (await admin.ListKeys()).keys
    assert (await admin.ListKeys(include_ended=True)).keys[0].HasField("revoked_at")


async def test_a_directly_signed_key_is_revoked_by_its_token(locked, admin):
    token = signed(w=admin.workspace)
    await locked.api(admin.workspace, token).EnsureWorkspace()

    await admin.RevokeKey(token=token)

    for spelling in (token, token + "="):
        with refused("UNAUTHENTICATED"):
            await locked.api(admin.workspace, spelling).GetWorkspace()


async def test_a_stream_tells_nothing_more_once_its_key_is_revoked(holder_of, admin):
    holder = await holder_of()
    events = holder.WatchEvents()
    await anext(events)

    await admin.RevokeKey(key_id=(await holder.GetCaller()).key.id)
    await admin.say("s", "ada", "I keep bees.")

    with refused("UNAUTHENTICATED"):
        await anext(events)


@pytest.mark.parametrize("target", ["peer_id", "session_id", "whole_workspace"])
async def test_a_key_goes_with_what_it_is_for(holder_of, admin, locked, target):
    name = f"subject-{admin.workspace}"
    subject = {} if target == "whole_workspace" else {target: name}
    holder = await holder_of(label=name, **subject)
    await holder.GetCaller()

    erasing = await admin.Forget(**(subject or {target: True}))

    with refused("UNAUTHENTICATED", "erased"):
        await holder.GetCaller()
    await admin.receipt(erasing)
    assert await locked.tables_holding(name) == []
    await admin.say(name, name, "A new start.")
    with refused("UNAUTHENTICATED"):
        await holder.GetCaller()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"workspace_id": "", "peer_id": "ada"}, "workspace_id is required"),
        ({"admin": True}, "leave out workspace_id"),
        ({"peer_id": "a/b"}, "slash"),
        ({"expires_at": in_seconds(-1)}, "in the past"),
    ],
)
async def test_a_key_that_makes_no_sense_is_not_issued(admin, fields, cause):
    with refused("INVALID_ARGUMENT", cause):
        await admin.CreateKey(**fields)


async def test_a_peer_key_reads_a_session_only_while_it_is_a_member(holder_of, admin):
    ada = await holder_of(peer_id="ada")
    await admin.say("s", "bob", "Before.")
    joining = [
        lambda: ada.EnsureSession(session_id="s"),
        lambda: ada.EnsureSession(session_id="s", members={"ada": {}}),
        lambda: ada.ChangeMembers(session_id="s", join={"ada": {}}),
        lambda: ada.UpdateMember(session_id="s", peer_id="ada"),
        lambda: ada.say("s", "ada", "Let me in."),
    ]
    for attempt in joining:
        with refused("PERMISSION_DENIED"):
            await attempt()

    await admin.say("s", "ada", "During.")

    assert not (await ada.EnsureSession(session_id="s")).created
    assert [m.content for m in (await ada.ListMessages(session_id="s")).messages] == ["During."]
    for attempt in joining[1:]:
        with refused("PERMISSION_DENIED"):
            await attempt()
    await admin.ChangeMembers(session_id="s", leave=["ada"])
    with refused("PERMISSION_DENIED", "not a member"):
        await ada.ListMessages(session_id="s")


async def test_a_peer_key_sees_only_its_own_member_settings(holder_of, admin):
    watching = {"observe_others": True}
    await admin.EnsureSession(session_id="s", members={"ada": watching, "bob": watching})
    ada = await holder_of(peer_id="ada")

    members = (await ada.ListMembers(session_id="s")).members

    assert {m.peer.id: m.configuration.observe_others for m in members} == {
        "ada": True,
        "bob": False,
    }
    with refused("PERMISSION_DENIED", "peer_id"):
        await ada.GetMember(session_id="s", peer_id="bob")


async def test_a_filter_cannot_lend_a_peer_key_another_perspective(holder_of, admin):
    await admin.say("s", "bob", "I keep a boat.")
    await admin.say("s", "ada", "I keep bees.")
    ada = await holder_of(peer_id="ada")
    either = json.dumps({"OR": [{"peer_id": "bob"}, {"peer_id": "ada"}]})

    assert await ada.found("keep", session_id="s", filter_json=either) == ["I keep bees."]


async def test_a_request_inside_a_request_is_held_to_the_same_key(holder_of, admin):
    await admin.say("his", "bob", "I keep a boat.")
    await admin.say("hers", "ada", "I keep bees.")
    ada, asking = await holder_of(peer_id="ada"), {"query": "Who keeps a boat or bees?"}
    wider = [{"observer_id": "bob"}, {"session_id": "his"}, {"workspace_id": "another"}]
    for aim in [*wider, {"limits": {"scope_ids": ["all"]}}]:
        with refused("PERMISSION_DENIED"):
            await ada.StartChat(observer_id="ada", chat=asking | aim)

    own = (await ada.StartChat(observer_id="ada", chat=asking)).operation
    whole = (await admin.StartChat(chat=asking)).operation

    answer = await ada.GetChatOperation(observer_id="ada", operation_id=own.id, wait=True)
    assert "I keep bees." in str(answer) and "I keep a boat." not in str(answer)
    with refused("NOT_FOUND"):
        await ada.GetChatOperation(observer_id="ada", operation_id=whole.id)


async def test_a_narrow_key_gets_its_workspace_but_cannot_set_it_up(locked, admin):
    ada = locked.api(admin.workspace, signed(w=admin.workspace, p="ada"))

    made = await ada.EnsureWorkspace(metadata_json='{"owner": "ada"}')

    assert made.created and made.workspace.metadata_json == "{}"
    assert (await ada.EnsurePeer(peer_id="ada")).created


async def test_a_session_key_recalls_only_what_was_learned_in_its_session(holder_of, admin):
    holder = await holder_of(session_id="s")
    await admin.say("other", "ada", "I keep a boat.")
    await holder.say("s", "ada", "I keep bees.")
    await admin.settle()

    context = await holder.GetContext(session_id="s", observed_id="ada")

    assert [held.content for held in context.representation.conclusions] == ["I keep bees."]
    with refused("PERMISSION_DENIED", "scope_ids"):
        await holder.EnsureSession(session_id="s", scope_ids=["trusted"])


async def test_a_session_key_cannot_wait_on_another_sessions_write(holder_of, admin):
    holder = await holder_of(session_id="s")
    own, other = await holder.say("s", "ada", "Hi."), await admin.say("other", "bob", "Hi.")

    assert (await holder.WaitForMemory(session_id="s", write_token=own.write_token)).ready
    with refused("PERMISSION_DENIED"):
        await holder.WaitForMemory(write_token=other.write_token)
    with refused("INVALID_ARGUMENT", "another session"):
        await holder.WaitForMemory(session_id="s", write_token=other.write_token)


async def test_a_key_for_a_clone_cannot_forget_the_originals(holder_of, admin):
    await admin.say("s", "ada", "I keep bees.")
    clone = (await admin.CloneSession(session_id="s")).session.id
    holder = await holder_of(session_id=clone)
    (copy,) = (await holder.ListMessages(session_id=clone)).messages

    with refused("PERMISSION_DENIED", "original"):
        await holder.DeleteMessage(session_id=clone, message_id=copy.id)


async def test_the_command_line_signs_issues_lists_and_revokes(locked, admin):
    code, first, _ = await run_cli("keys", "admin", "--expires", "1h", auth_secret=SECRET)
    assert code == 0
    remote = {"url": locked.grpc_address, "api_key": first}
    reach = ("--workspace", admin.workspace)

    _, token, _ = await run_cli("keys", "create", *reach, "--label", "[red]ci", **remote)
    holder = locked.api(admin.workspace, token.strip())
    key_id = (await holder.GetCaller()).key.id
    _, table, _ = await run_cli("keys", "list", *reach, url=remote["url"], auth_secret=SECRET)
    await run_cli("keys", "revoke", "-", stdin=token.encode("utf-8-sig"), **remote)

    assert key_id in table and "[red]ci" in table
    with refused("UNAUTHENTICATED", "revoked"):
        await holder.GetCaller()


async def test_the_command_line_names_a_missing_secret():
    code, out, errors = await run_cli("keys", "admin")

    assert (code, out) == (1, "")
    assert "PEERAGE_AUTH_SECRET" in errors and "Traceback" not in errors
