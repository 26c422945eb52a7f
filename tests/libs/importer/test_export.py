"""Export, and the import that restores it."""

import gzip
import json

import grpc
import pytest

from peerage.v1.transfer_pb2 import ExportEntry, ExportWorkspaceRequest
from peerage.v1.transfer_pb2_grpc import TransferServiceStub
from tests.harness.api import eventually, refused
from tests.harness.deriver_scripts import dream, dreaming, gather, judging, on, tell
from tests.harness.scripted_model import stating

FACTS = {
    "take the bus": "ada takes the bus",
    "ice caps": "ada's daughter asks about the ice caps",
    "live in Oslo": "ada lives in Oslo",
    "moved to Bergen": "ada moved to Bergen",
}
LINK = "ada may care about the climate"


def entries(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines()[1:]]


async def live_a_life(api, model):
    model.on("deriver", "extract", stating(FACTS))
    model.on("deriver", "dream", dreaming({LINK: ["bus", "ice caps"]}))
    model.on("deriver", "reconcile", judging(("Oslo", "Bergen", "replaced")))
    await api.UpdateWorkspace(metadata_json='{"n": 12345678901234567890}')
    await api.UpdateWorkspace(configuration={"summary": {"messages_per_short_summary": 10}})
    await gather(api, "ada", "bob")
    await api.EnsureSession(session_id="s", scope_ids=["home"])
    await tell(api, "ada", "I take the bus now. I live in Oslo.", on(1))
    await api.CloneSession(session_id="s")
    await api.ChangeMembers(session_id="s", leave=["bob"])
    await tell(api, "ada", "My daughter keeps asking about the ice caps.", on(2))
    await tell(api, "ada", "I moved to Bergen.", on(3), "other")
    await api.say("s", "ada2", *(f"Question {n}?" for n in range(9)), utc_offset_minutes=0)
    await api.MergePeers(peer_id="ada", merged_peer_id="ada2")
    secret = await tell(api, "ada", "My locker is number 4417.", on(4), "other")
    await api.receipt(await api.DeleteMessage(session_id="other", message_id=secret))
    told = [{"observed_id": "ada", "content": text} for text in ("Ada rows.", "Ada sings.")]
    rows, sings = (await api.CreateConclusions(conclusions=told)).conclusions
    await api.PinConclusion(conclusion_id=rows.id)
    await api.RetractConclusion(conclusion_id=sings.id)
    await api.SetCard(observer_id="ada", lines=["Captain"])
    question = {"id": "yearly", "cron": "0 0 1 1 *", "paused": True, "chat": {"query": "News?"}}
    await api.SetStandingQuestion(question=question)
    await api.settle()
    await dream(api, "ada")


async def memory(api):
    pairs = ("ada", "ada"), ("ada", "bob")
    return [await api.beliefs(*pair, include_history=True) for pair in pairs]


@pytest.mark.slow
async def test_an_export_comes_back_whole_in_a_new_stack_with_no_model_call(
    model_api, model, start_stack, own_model, through, tmp_path
):
    await live_a_life(model_api, model)
    first, second = tmp_path / "first.jsonl.gz", tmp_path / "second.jsonl"
    counts = await through(model_api, "export", first)
    assert {"forgotten", "link", "card", "summary", "scoped_session", "reading"} <= set(counts)
    assert "locker" not in str(entries(first))
    new = (await start_stack(llm_base_url=own_model.url, llm_model="scripted")).api()

    await through(new, "import", first)
    await new.settle()
    await through(new, "export", second)

    assert entries(second) == entries(first)
    assert await memory(new) == await memory(model_api)
    assert LINK in await new.believed("ada")
    assert "I moved to Bergen." in await new.found("Bergen")
    assert own_model.calls == []
    again = await through(new, "import", first)
    assert {outcome for kind in again.values() for outcome in kind} == {"already_there"}
    replay = await new.say("other", "ada", "My locker is number 4417.", created_at=on(4))
    assert replay.forgotten_count == 1

    await tell(new, "ada", "I bought a kayak.")
    (call,) = own_model.calls_to("deriver", "extract")
    assert "take the bus" not in call.user


async def test_what_was_forgotten_since_the_export_does_not_come_back(
    model_stack, model_api, model, through, tmp_path
):
    model.on("deriver", "extract", stating(FACTS))
    model.on("deriver", "dream", dreaming({LINK: ["bus", "ice caps"]}))
    model.otherwise = lambda call: "They spoke of the ice caps."
    await model_api.UpdateWorkspace(configuration={"summary": {"messages_per_short_summary": 10}})
    await tell(model_api, "ada", "I take the bus now.")
    secret = await tell(model_api, "ada", "My daughter keeps asking about the ice caps.")
    await model_api.say("s", "ada", *(f"Question {n}?" for n in range(8)))
    await model_api.settle()
    await dream(model_api, "ada")
    await through(model_api, "export", tmp_path / "old.jsonl")
    model.otherwise = lambda call: "They spoke of the bus."
    await model_api.receipt(await model_api.DeleteMessage(session_id="s", message_id=secret))

    tally = await through(model_api, "import", tmp_path / "old.jsonl")

    assert tally["message"] == {"already_there": 9, "forgotten": 1}
    assert tally["summary"] == {"unsupported": 1}
    assert await model_api.believed("ada") == ["ada takes the bus"]
    await through(model_api, "export", tmp_path / "new.jsonl")
    assert "ice caps" not in (tmp_path / "new.jsonl").read_text()


async def test_a_forgotten_peer_or_session_stays_out_with_all_that_named_it(api, through, tmp_path):
    await gather(api, "ada", "bob")
    await api.EnsurePeer(peer_id="bob", metadata_json='{"plays": "oboe"}')
    await api.EnsureSession(session_id="diary", metadata_json='{"title": "oboe"}', scope_ids=["x"])
    told = [{"observed_id": "bob"}, {"observed_id": "ada", "session_id": "diary"}]
    await api.CreateConclusions(conclusions=[{"content": "Has an oboe."} | one for one in told])
    await api.SetCard(observer_id="ada", observed_id="bob", lines=["oboe"])
    await api.say("s", "bob", "I play the oboe.")
    await tell(api, "ada", "I keep bees.")
    await through(api, "export", tmp_path / "old.jsonl")
    await api.receipt(await api.Forget(peer_id="bob"))
    await api.receipt(await api.Forget(session_id="diary"))
    await api.EnsurePeer(peer_id="bob")

    await through(api, "import", tmp_path / "old.jsonl")

    await through(api, "export", tmp_path / "new.jsonl")
    assert "oboe" not in (tmp_path / "new.jsonl").read_text()
    assert await api.believed("ada") == ["I keep bees."]


async def test_one_peers_export_holds_only_its_part_and_restores_beside_the_original(
    stack, api, through, tmp_path
):
    await gather(api, "ada", "bob")
    await api.EnsurePeer(peer_id="bob", metadata_json='{"salary": 1}')
    await api.say("s", "ada", "I keep bees.")
    await api.say("s", "bob", "I play the oboe.")
    await api.ChangeMembers(session_id="s", leave=["ada"])
    await api.say("s", "bob", "I am planning a surprise party.")
    await tell(api, "cy", "I collect stamps.", session="elsewhere")
    file, copy = tmp_path / "ada.jsonl", stack.api()

    await through(api, "export", "--peer", "ada", file)
    await through(copy, "import", file)

    assert not [word for word in ("surprise", "stamps", "salary") if word in file.read_text()]
    assert await copy.believed("bob", "ada") == ["I play the oboe."]
    assert await copy.believed("bob") == []
    (belief,), (original,) = await copy.beliefs("ada"), await api.beliefs("ada")
    assert belief.id != original.id
    source = await copy.GetMessage(session_id="s", message_id=belief.sources[0].message_id)
    assert source.message.content == "I keep bees."
    assert (await through(copy, "import", file))["conclusion"] == {"already_there": 2}


async def test_what_no_model_had_read_is_read_after_the_move(
    api, model_api, model, through, tmp_path
):
    model.on("deriver", "extract", stating(FACTS))
    await tell(api, "ada", "I live in Oslo.")
    await through(api, "export", tmp_path / "e.jsonl")

    await through(model_api, "import", tmp_path / "e.jsonl")
    await model_api.settle()

    assert await model_api.believed("ada") == ["ada lives in Oslo"]


async def test_an_abandoned_export_frees_its_place(stack, api):
    await api.say("s", "ada", "Hello?")

    async def starts():
        async with grpc.aio.insecure_channel(stack.grpc_address) as channel:
            request = ExportWorkspaceRequest(workspace_id=api.workspace)
            try:
                return await TransferServiceStub(channel).ExportWorkspace(request).read()
            except grpc.aio.AioRpcError:
                return None

    for _ in range(4):
        assert (await eventually(starts, 20)).entries[0].peerage_export.version == 1


async def test_a_conclusion_may_rest_on_a_later_one(api, through, tmp_path):
    then = "2025-01-01T00:00:00Z"

    def conclusion(name, *supports):
        words = {"observed_id": "ada", "content": name, "level": 2, "kind": 1, "origin": 2}
        why = {"audience": ["ada"], "said_at": then, "supports": supports}
        held = {"id": name * 21, "observer_id": "ada", "learned_at": then}
        return {"conclusion": words | {"created_at": then, "derivations": [why], "beliefs": [held]}}

    lines = [
        {"peerage_export": {"version": 1}},
        {"peer": {"id": "ada", "created_at": then}},
        conclusion("a", {"premise_id": "b" * 21}),
        conclusion("b"),
        conclusion("c", {"premise_id": "c" * 21}),
        {"end": {"entry_count": 4}},
    ]
    (tmp_path / "e.jsonl").write_text("\n".join(map(json.dumps, lines)))

    tally = await through(api, "import", tmp_path / "e.jsonl")

    assert tally["conclusion"] == {"restored": 2, "unsupported": 1}
    assert sorted(await api.believed("ada")) == ["a", "b"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: lines[:2] + lines[3:], "added or removed"),
        (lambda lines: [*lines[:2], "{oops", *lines[3:]], "line 3 is damaged"),
        (lambda lines: ['{"peerage_export": {"version": 2}}', *lines[1:]], "upgrade"),
    ],
)
async def test_a_damaged_export_writes_nothing(stack, api, through, tmp_path, change, cause):
    await api.say("s", "ada", "Hello?")
    file, target = tmp_path / "e.jsonl", stack.api()
    await through(api, "export", file)
    file.write_text("\n".join(change(file.read_text().splitlines())))

    assert cause in await through(target, "import", file, fails=True)
    with refused("WORKSPACE_NOT_FOUND"):
        await target.GetWorkspace()


async def test_a_different_session_of_the_same_name_is_not_mixed_in(stack, api, through, tmp_path):
    other = stack.api()
    for side in (api, other):
        await side.say("s", "ada", "Hello?")
    await through(api, "export", tmp_path / "e.jsonl")

    assert "different session" in await through(other, "import", tmp_path / "e.jsonl", fails=True)


async def test_bad_entries_are_refused_with_the_cause(api):
    await api.say("s", "ada", "Hello?")
    said = {"id": "x" * 21, "session_id": "s", "peer_id": "ada", "created_at": on(1)}
    for call, entry, cause in [
        (api.RestoreRecords, {}, "must be one of"),
        (api.RestoreRecords, {"peer": {"id": "bob"}}, "created_at is required"),
        (api.RestoreRecords, {"message": said | {"position": 7}}, "outside"),
        (api.RestoreRecords, {"message": said | {"content": "\0"}}, "NUL"),
        (api.RestoreMemory, {"message": said}, "must be one of"),
        (api.RestoreMemory, {"reading": {"session_id": "s", "cursors": [{"kind": "x"}]}}, "kind"),
    ]:
        with refused("INVALID_ARGUMENT", cause):
            await call(entries=[ExportEntry(**entry)])
