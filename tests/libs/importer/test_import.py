"""Imports into a running Peerage."""

from google.protobuf.json_format import MessageToDict

from peerage import Client, Unavailable
from peerage.v1.peers_pb2 import PEER_ROLE_ASSISTANT
from tests.harness.api import refused
from tests.libs.importer.sources import MARCH, as_lines, chatgpt_conversation, hermes_home, zipped


async def said(api, session):
    return list((await api.ListMessages(session_id=session, page={"size": 1000})).messages)


async def test_an_import_keeps_times_is_learned_from_and_can_be_repeated(api, through, tmp_path):
    talk = ("user", ["I keep bees."]), ("assistant", ["I am a language model."])
    note = "assistant", ["Owns three hives."], {"recipient": "bio"}
    files = {"conversations.json": [chatgpt_conversation("bees", *talk, note)]}
    export = zipped(tmp_path / "export.zip", files)

    first = await through(api, "import", export)
    await api.settle()
    assert (first["added"], first["estimated_tokens"]) == (3, 13)
    assert [m.created_at.seconds for m in await said(api, "chatgpt:bees")] == [MARCH, MARCH + 1]
    beliefs = {belief.content: belief.id for belief in await api.beliefs("user")}
    assert set(beliefs) == {"I keep bees.", "Owns three hives."}
    assert await api.believed("chatgpt") == []

    await api.RetractConclusion(conclusion_id=beliefs["Owns three hives."])
    again = await through(api, "import", export)
    assert (again["added"], again["already_there"]) == (0, 3)
    assert await api.believed("user") == ["I keep bees."]

    await api.receipt(await api.Forget(session_id="chatgpt:bees"))
    last = await through(api, "import", export)
    assert (last["added"], last["forgotten"], last["under_forgotten_id"]) == (0, 2, 1)
    assert (await api.GetSession(session_id="chatgpt:bees")).session.metadata_json == "{}"


async def test_facts_and_undated_messages_stay_forgotten_until_the_id_is_reused(
    api, through, tmp_path
):
    facts = ({"memory": "Plays the oboe.", "user_id": peer} for peer in ("ada", "bob", "cy"))
    rows = ({"session": name, "peer": "cy", "content": "Oboe?"} for name in ("diary", "notes"))
    file = as_lines(tmp_path / "t.jsonl", *facts, *rows)
    await through(api, "import", file)
    await api.MergePeers(peer_id="ada", merged_peer_id="bob")
    await api.receipt(await api.Forget(peer_id="ada"))
    await api.receipt(await api.Forget(session_id="diary"))
    await api.receipt(await api.DeleteSession(session_id="notes"))

    again = await through(api, "import", file)

    assert (again["added"], again["already_there"], again["under_forgotten_id"]) == (1, 1, 3)
    assert [peer.id for peer in (await api.ListPeers()).peers] == ["cy"]
    assert [session.id for session in (await api.ListSessions()).sessions] == ["notes"]
    assert (await through(api, "import", "--reuse-forgotten-ids", file))["added"] == 3
    with refused("INVALID_ARGUMENT", "one of"):
        await api.CheckForgotten()


async def test_equal_or_undated_rows_all_arrive_and_arrive_once(api, through, tmp_path):
    undated = {"session": "undated", "peer": "ada", "content": "Yes."}
    dated = undated | {"session": "dated", "date": "2024-03-01"}
    file = as_lines(tmp_path / "t.jsonl", *[undated] * 120, *[dated] * 120)

    runs = [await through(api, "import", "--no-learn", file) for _ in range(2)]

    assert [run["added"] for run in runs] == [240, 0]


async def test_an_interrupted_import_goes_on_where_it_stopped(api, through, tmp_path, monkeypatch):
    rows = ({"peer": "ada", "content": f"Line {n}", "time": MARCH + n} for n in range(130))
    file, call = as_lines(tmp_path / "long.jsonl", *rows), Client.call

    def until_the_second_batch(client, rpc, /, **fields):
        if rpc == "AddMessages" and fields["messages"][0].content == "Line 100":
            raise Unavailable("The connection dropped.")
        return call(client, rpc, **fields)

    with monkeypatch.context() as patch:
        patch.setattr(Client, "call", until_the_second_batch)
        await through(api, "import", file, fails=True)
    resumed = await through(api, "import", file)

    assert (resumed["sent_earlier"], resumed["added"]) == (100, 30)
    assert [m.content for m in await said(api, "long")] == [f"Line {n}" for n in range(130)]


async def test_a_workspace_is_carried_over_through_the_v3_api(stack, api, through):
    old = stack.api()
    await old.EnsurePeer(peer_id="ada", metadata_json='{"team": "red"}')
    await old.EnsureSession(
        session_id="s", members={"bob": {"observe_others": True}}, scope_ids=["work"]
    )
    await old.say("s", "ada", *(f"Line {n}?" for n in range(100)))
    await old.say("s", "cy", "Bye?", metadata_json='{"n": 1}')
    await old.ChangeMembers(session_id="s", leave=["cy"])
    rows = {"observer_id": "bob", "observed_id": "ada", "content": "Ada rows."}
    await old.CreateConclusions(conclusions=[rows])
    await old.SetCard(observer_id="ada", lines=["Captain"])
    command = "import", stack.http_url, "--from-workspace", old.workspace

    runs = [await through(api, *command) for _ in range(2)]

    assert [run["added"] for run in runs] == [102, 0]
    before, after = [
        [(m.peer_id, m.content, m.metadata_json) for m in await said(side, "s")]
        for side in (old, api)
    ]
    assert after == before
    assert (await said(api, "s"))[0].created_at == (await said(old, "s"))[0].created_at
    assert await api.believed("ada", "bob") == ["Ada rows."]
    assert (await api.GetCard(observer_id="ada")).card.lines[0].text == "Captain"
    assert "red" in (await api.GetPeer(peer_id="ada")).peer.metadata_json
    members = (await api.ListMembers(session_id="s")).members
    observing = {member.peer.id: member.configuration.observe_others for member in members}
    assert observing == {"ada": False, "bob": True}
    assert len((await api.ListScopeSessions(scope_id="work")).sessions) == 1

    await api.receipt(await api.Forget(peer_id="ada"))
    assert (await through(api, *command))["added"] == 0
    assert (await api.EnsurePeer(peer_id="ada")).peer.metadata_json == "{}"
    assert not (await api.GetCard(observer_id="ada")).card.lines
    assert await api.believed("ada", "bob") == []


async def test_an_import_gives_the_assistant_its_role(api, through, tmp_path):
    talk = ("user", ["Hello."]), ("assistant", ["Hi."])
    files = {"conversations.json": [chatgpt_conversation("hi", *talk)]}
    rows = ({"role": role, "content": "Hello."} for role in ("user", "assistant"))

    await through(api, "import", zipped(tmp_path / "export.zip", files), "--assistant", "hal")
    await through(api, "import", as_lines(tmp_path / "t.jsonl", *rows), "--assistant", "eve")

    peers = (await api.ListPeers()).peers
    assert {peer.id for peer in peers if peer.role == PEER_ROLE_ASSISTANT} == {"hal", "eve"}


async def test_an_export_carries_roles_names_and_tool_messages(stack, api, through, tmp_path):
    call = {"text": "One moment.", "calls": [{"id": "1", "name": "ls", "arguments": "{ }"}]}
    turns = [{"peer_id": "unit7", "tool": call, "created_at": {"seconds": MARCH}}]
    await api.EnsurePeer(peer_id="hal", role=PEER_ROLE_ASSISTANT, display_name="Hal")
    (sent,) = (await api.AddMessages(session_id="s", messages=turns)).messages
    await api.MergePeers(peer_id="hal", merged_peer_id="unit7")
    await api.settle()
    entries = [entry async for reply in api.ExportWorkspace() for entry in reply.entries]
    file = as_lines(
        tmp_path / "all.jsonl",
        *(MessageToDict(e, preserving_proto_field_name=True) for e in entries),
    )
    copy = stack.api()

    await through(copy, "import", file)

    hal = (await copy.GetPeer(peer_id="hal")).peer
    assert (hal.role, hal.display_name) == (PEER_ROLE_ASSISTANT, "Hal")
    (back,) = await said(copy, "s")
    assert (back.tool, back.content, back.token_count) == (
        sent.tool,
        sent.content,
        sent.token_count,
    )
    assert (await copy.AddMessages(session_id="s", messages=turns)).replayed_count == 1


async def test_turns_that_the_hermes_provider_stored_are_not_imported_again(api, through, tmp_path):
    said = ["Ok.", "I ski.", "Ok.", "I row."]
    rows = [("a", "user", text, MARCH + n, 1, 0) for n, text in enumerate(said)]
    home = hermes_home(tmp_path / "hermes", [("a", "cli", None, None, None, 1)], rows)
    await api.say("hermes:a", "user", "Ok.", "I row.")

    outcomes = [await through(api, "import", home) for _ in range(2)]

    assert [(o["added"], o["already_there"]) for o in outcomes] == [(2, 2), (0, 4)]
    stored = (await api.ListMessages(session_id="hermes:a")).messages
    assert sorted(message.content for message in stored) == sorted(said)
