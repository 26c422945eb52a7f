"""What the v3 routes promise beyond what Honcho's SDKs exercise."""

import asyncio
import re

import pytest

LIST = "/sessions/s/messages/list"


async def test_what_is_said_is_recalled_by_every_read(v3, api):
    (said,) = await v3.say("s", "ada", "I keep bees on the roof.")
    await api.settle()

    assert await v3.listed(LIST) == [said["id"]]
    assert await v3.post("/search", {"query": "beekeeping"}) == [said]
    assert "keep bees" in (await v3.post("/peers/ada/representation"))["representation"]
    assert "keep bees" in (await v3.get("/peers/ada/context"))["representation"]
    assert "keep bees" in (await v3.post("/peers/ada/chat", {"query": "Bees?"}))["content"]
    context = await v3.get("/sessions/s/context", peer_target="ada", tokens=2000)
    assert context["messages"] == [said]
    assert "keep bees" in context["peer_representation"]
    (conclusion,) = (await v3.post("/conclusions/list", {"filters": {"observer": "ada"}}))["items"]
    assert conclusion["sources"][0]["message_id"] == said["id"]
    status = await v3.get("/queue/status")
    assert status["total_work_units"] == status["completed_work_units"] > 0


async def test_concurrent_get_or_creates_create_once(v3):
    body = {"id": "s", "peers": {"ada": {}, "bo": {}}}
    replies = await asyncio.gather(
        *(v3.http.post(v3.root + "/sessions", json=body) for _ in range(6))
    )
    assert sorted(reply.status_code for reply in replies) == [200] * 5 + [201]


async def test_reads_of_unknown_things_are_empty(v3):
    await v3.say("s", "ada", "hello")

    assert (await v3.post("/sessions/nowhere/messages/list"))["total"] == 0
    assert await v3.post("/peers/nobody/search", {"query": "hello"}) == []
    assert await v3.post("/peers/nobody/representation", {}) == {"representation": ""}
    assert await v3.get("/peers/ada/card", target="nobody") == {"peer_card": None}
    assert len((await v3.get("/sessions/s/context", peer_target="nobody"))["messages"]) == 1
    await v3.get("/peers/nobody/card", status=404)


async def test_pages_are_numbered_and_counted(v3):
    await v3.say("s", "ada", *"abcde")
    page = await v3.post(LIST, page=2, size=2, reverse=True)

    assert [message["content"] for message in page.pop("items")] == ["c", "b"]
    assert page == {"total": 5, "page": 2, "size": 2, "pages": 3}
    assert (await v3.post(LIST, page=9))["items"] == []


async def test_a_write_with_an_idempotency_key_counts_once(v3):
    key = {"Idempotency-Key": "k"}
    first = await v3.say("s", "ada", "yes", headers=key)

    assert await v3.say("s", "ada", "yes", headers=key) == first
    other = {"messages": [{"peer_id": "ada", "content": "no"}]}
    await v3.post("/sessions/s/messages/", other, headers=key, status=409)
    assert await v3.listed(LIST, "content") == ["yes"]
    key = {"Idempotency-Key": "clone"}
    clones = [await v3.post("/sessions/s/clone", headers=key, status=201) for _ in range(2)]
    assert clones[0] == clones[1]


async def test_a_replay_with_its_original_times_adds_nothing(v3):
    first = await v3.say("s", "ada", "yes", "yes", created_at="2024-01-05T10:00:00Z")

    assert await v3.say("s", "ada", "yes", "yes", created_at="2024-01-05T11:00:00+01:00") == first
    assert len(await v3.listed(LIST)) == 2


async def test_the_authors_offset_is_kept(v3, api):
    (said,) = await v3.say("s", "ada", "late", created_at="2025-05-01T23:30:00-07:00")

    assert said["created_at"] == "2025-05-02T06:30:00Z"
    stored = await api.GetMessage(session_id="s", message_id=said["id"])
    assert stored.message.utc_offset_minutes == -420


async def test_a_time_with_no_offset_is_in_the_peers_zone_or_else_the_workspaces(v3):
    await v3.put("", {"configuration": {"time_zone": "Asia/Tokyo"}})
    await v3.put("/peers/ada", {"configuration": {"time_zone": "Europe/Oslo"}})

    (ada,) = await v3.say("s", "ada", "noon", created_at="2025-07-01T12:00:00")
    (bo,) = await v3.say("s", "bo", "noon", created_at="2025-07-01T12:00:00")
    assert (ada["created_at"], bo["created_at"]) == ("2025-07-01T10:00:00Z", "2025-07-01T03:00:00Z")


async def test_as_of_hides_what_was_said_later(v3, api):
    await v3.say("s", "ada", "I keep bees.", created_at="2024-01-01T00:00:00Z")
    await v3.say("s", "ada", "I play the oboe.", created_at="2024-06-01T00:00:00Z")
    await api.settle()
    then = {"as_of": "2024-03-01T00:00:00Z"}

    for read in (
        await v3.post("/search", {"query": "bees oboe", **then}),
        await v3.post("/peers/ada/representation", then),
        await v3.post("/conclusions/list", then),
        await v3.get("/peers/ada/context", **then),
        await v3.get("/sessions/s/context", peer_target="ada", **then),
        await v3.post("/peers/ada/chat", {"query": "Bees?", **then}),
    ):
        assert "bees" in str(read)
        assert "oboe" not in str(read)


async def test_configuration_merges_by_key_and_keeps_extensions_apart(v3):
    first = {"theme": "dark", "summary": {"enabled": False, "structured": True}, "language": "pt"}
    await v3.put("/sessions/s", {"configuration": first})
    session = await v3.put("/sessions/s", {"configuration": {"tier": 2, "dream": None}})

    assert session["configuration"] == {"theme": "dark", "tier": 2, "summary": {"enabled": False}}
    assert session["extensions"] == {"summary": {"structured": True}, "language": "pt"}


async def test_a_deleted_message_or_peer_takes_its_memory_along(v3, api):
    bees, _ = await v3.say("s", "ada", "I keep bees.", "I play the oboe.")
    await v3.say("s", "bo", "I live in Lisbon.")
    await api.settle()

    await v3.delete(f"/sessions/s/messages/{bees['id']}", status=202)
    await v3.delete("/peers/bo", status=202)

    assert await v3.listed(LIST, "content") == ["I play the oboe."]
    assert await v3.listed("/conclusions/list", "content") == ["I play the oboe."]
    assert await v3.listed("/peers/list") == ["ada"]


async def test_a_workspace_with_sessions_is_deleted_only_by_force(v3):
    await v3.say("s", "ada", "hello")

    await v3.delete("", status=409)
    await v3.delete("", force=True, status=202)
    assert await v3.listed("/sessions/list") == []


async def test_scopes_and_allowlists_limit_every_read(v3, api):
    await v3.post("/sessions", {"id": "home", "scopes": ["private"]}, status=201)
    await v3.post("/scopes", {"id": "empty"}, status=201)
    await v3.say("home", "ada", "I keep bees.")
    await v3.say("work", "ada", "I play the oboe.")
    await api.settle()

    async def recalled(**limit):
        reads = [
            await v3.post("/peers/ada/representation", limit),
            await v3.post("/peers/ada/chat", {"query": "What do I keep or play?", **limit}),
        ]
        if scope := limit.get("scope"):
            reads.append(await v3.post("/search", {"query": "bees oboe", **limit}))
            context = await v3.get("/sessions/work/context", peer_target="ada", scope=scope)
            reads.append([context["peer_representation"], context["peer_card"]])
        return {("bees" in str(read), "oboe" in str(read)) for read in reads}

    assert await recalled(scope="private") == {(True, False)}
    assert await recalled(scope="empty") == {(False, False)}
    assert await recalled(filters={"session_id": {"in": ["work"]}}) == {(False, True)}
    assert await recalled(filters={"session_id": []}) == {(False, False)}
    await v3.post("/peers/ada/representation", {"scope": "unknown"}, status=404)
    listed = await v3.post("/peers/list", {"kind": "all"}, size=2)
    assert ([p["id"] for p in listed["items"]], listed["total"]) == (["ada", "scope.private"], 3)


async def test_nul_and_half_a_surrogate_pair_do_not_block_a_write(v3):
    body = rb'{"messages": [{"peer_id": "ada", "content": "a\u0000b\ud83d"}]}'
    reply = await v3.http.post(
        v3.root + "/sessions/s/messages", content=body, headers={"content-type": "application/json"}
    )
    assert reply.json()[0]["content"] == "ab\ufffd"


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/sessions/s/messages", {"messages": []}, "at least 1"),
        ("/sessions/s/messages", {"messages": [{"peer_id": "scope.x", "content": ""}]}, "scopes"),
        ("/peers", {"id": "a/b"}, "slash"),
        ("/peers", {"id": "a", "configuration": {"time_zone": "Mars"}}, "time_zone"),
        ("/peers/list", {"filters": {"colour": "red"}}, "colour"),
        ("/conclusions/query", {"query": "x"}, "observer_id"),
        ("/peers/a/representation", {"scope": "x", "session_id": "s"}, "scope"),
        ("/peers/a/chat", {"query": "x", "filters": {"peer_id": "a"}}, "session_id"),
        ("/peers/a/chat", {"query": "x", "session_id": "s", "filters": {"session_id": []}}, "incl"),
    ],
)
async def test_bad_input_is_a_422_that_names_the_cause(v3, path, body, cause):
    assert cause in str((await v3.post(path, body, status=422))["detail"])


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"{", 422), (b"[" * 100_000, 422), (b" " * (21 << 20), 413)],
    ids=["broken", "deep", "large"],
)
async def test_an_unreadable_body_is_refused(v3, body, status):
    headers = {"content-type": "application/json"}
    reply = await v3.http.post(v3.root + "/peers", content=body, headers=headers)
    assert reply.status_code == status


async def test_the_api_describes_itself(v3):
    spec = (await v3.http.get("/openapi.json")).json()

    assert "post" in spec["paths"]["/v3/workspaces/{workspace_id}/sessions/{session_id}/messages"]
    page = (await v3.http.get("/docs")).text
    assert "openapi.json" in page
    assert "https://" not in page
    files = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert {(await v3.http.get(file)).status_code for file in files} == {200}


async def test_a_dream_is_queued_unless_dreams_are_off(v3, api):
    await v3.say("s", "ada", "I keep bees.")
    await api.settle()
    dream = {"observer": "ada", "dream_type": "omni"}
    await v3.post("/schedule_dream", dream, status=204)

    await v3.put("", {"configuration": {"dream": {"enabled": False}}})
    await v3.post("/schedule_dream", dream, status=400)


async def test_no_key_is_issued_while_authentication_is_off(v3):
    assert (await v3.http.post("/v3/keys", params={"workspace_id": "w"})).status_code == 405


async def test_a_body_with_no_type_is_json_and_a_wrong_type_is_named(v3):
    async def post(**headers):
        return await v3.http.post(v3.root + "/peers", content=b'{"id": "ada"}', headers=headers)

    as_curl_sends = await post(**{"content-type": "application/x-www-form-urlencoded"})
    assert as_curl_sends.status_code == 422
    assert "Content-Type: application/json" in as_curl_sends.json()["detail"]
    from_another_site = await post(origin="https://elsewhere.example")
    assert from_another_site.status_code == 403
    assert (await post()).status_code == 201


async def test_half_a_surrogate_pair_set_over_grpc_does_not_break_a_listing(v3, api):
    await api.EnsureSession(session_id="s", configuration={"extra_json": r'{"icon": "\ud83d"}'})

    assert await v3.listed("/sessions/list", "configuration") == [{"icon": "\ufffd"}]


@pytest.mark.parametrize("project", ["ledger", {"id": 7}])
async def test_a_sessions_project_is_a_setting_and_stays_the_applications_key(v3, api, project):
    made = await v3.post(
        "/sessions", {"id": "s", "configuration": {"project": project}}, status=201
    )
    await api.EnsurePeer(peer_id="ada")

    assert made["configuration"]["project"] == project
    briefing = await api.Brief(observed_id="ada", session_id="s")
    assert briefing.project == (project if isinstance(project, str) else "")
