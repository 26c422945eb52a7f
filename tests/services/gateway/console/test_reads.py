"""The reads that the console is built on, and its pages over plain HTTP."""

import asyncio
import html
import re

from peerage import AsyncClient
from peerage.v1.conclusions_pb2 import READING_DONE, READING_TOOL, READING_UNOBSERVED
from peerage.v1.context_pb2 import MISS_CAUSE_BUDGET, MISS_CAUSE_PROJECT, MISS_CAUSE_REPEAT
from tests.harness.api import refused
from tests.harness.deriver_scripts import gather, on
from tests.harness.notes import VITAL, note
from tests.harness.scripted_model import stating


async def test_peers_are_found_by_any_name_and_listed_by_their_latest_message(api):
    await api.say("s", "u1", "Hello.", "Again.", created_at=on(6))
    await api.say("t", "u1", "An older import.", created_at=on(1))
    await api.say("s", "u2", "Hello.", created_at=on(3))
    await api.EnsurePeer(peer_id="u1", display_name="María García")
    await api.EnsurePeer(peer_id="silent", metadata_json='{"name": "Bo 100%"}')
    await api.EnsurePeer(peer_id="telegram:77")
    await api.MergePeers(peer_id="u2", merged_peer_id="telegram:77")

    first = await api.ListPeers(by_activity=True, page={"size": 2})
    rest = await api.ListPeers(by_activity=True, page={"token": first.page.next_token})

    assert [peer.id for peer in (*first.peers, *rest.peers)] == ["u1", "u2", "silent"]
    said = first.peers[0].activity
    assert (said.message_count, said.session_count) == (3, 2)
    assert said.last_message_at.ToDatetime().month == 6
    for typed, ids in {"GARCIA mar": ["u1"], "gram": ["u2"], "%": ["silent"], "zed": []}.items():
        assert [peer.id for peer in (await api.ListPeers(name_contains=typed)).peers] == ids
    with refused("INVALID_ARGUMENT", "not from this list"):
        await api.ListPeers(page={"token": first.page.next_token})


async def test_a_peers_sessions_tell_nothing_of_what_was_said_in_its_absence(api):
    await api.say("s", "bo", "Before she came.", created_at=on(1))
    await api.say("s", "ada", "Hello.", created_at=on(2))
    await api.say("t", "ada", "Elsewhere.", created_at=on(3))
    await api.ChangeMembers(session_id="s", leave=["ada"])
    await api.say("s", "cy", "After she left.", created_at=on(4))

    async def listed(**fields):
        sessions = (await api.ListSessions(by_activity=True, **fields)).sessions
        return [
            (s.id, s.activity.message_count, s.activity.opening, s.activity.speaker_ids)
            for s in sessions
        ]

    other = ("t", 1, "Elsewhere.", ["ada"])
    assert await listed() == [("s", 3, "Before she came.", ["bo", "ada", "cy"]), other]
    assert await listed(peer_id="ada") == [other, ("s", 1, "Hello.", ["ada"])]


async def test_a_member_who_left_and_came_back_is_listed_once(api):
    await gather(api, "ada", "bo")
    await api.ChangeMembers(session_id="s", leave=["ada", "bo"])
    await gather(api, "ada")

    members = (await api.ListMembers(session_id="s", include_past=True)).members

    assert [(m.peer.id, m.HasField("left_at")) for m in members] == [("ada", False), ("bo", True)]
    assert len((await api.ListMembers(session_id="s")).members) == 1


async def test_each_message_tells_what_came_of_it(model_api, model):
    model.on("deriver", "extract", stating({"bees": "ada keeps bees"}))
    await gather(model_api, "ada", "bo")
    turns = [
        {"content": "I keep bees."},
        {"content": "What time is it?"},
        {"content": "I keep wasps.", "configuration": {"reasoning": {"enabled": False}}},
        {"tool": {"result": {"call_id": "1", "output": "noon"}}},
    ]
    written = await model_api.AddMessages(
        session_id="s", messages=[{"peer_id": "ada", **turn} for turn in turns]
    )
    elsewhere = await model_api.say("other", "ada", "Hello.")
    ids = [message.id for message in (*written.messages, *elsewhere.messages)]

    async def outcomes():
        return (await model_api.ExplainMessages(session_id="s", message_ids=ids)).outcomes

    await model_api.settle()
    bees, question, *_ = read = await outcomes()

    done, unobserved, tool = READING_DONE, READING_UNOBSERVED, READING_TOOL
    assert [outcome.reading for outcome in read] == [done, done, unobserved, tool]
    assert [(c.content, c.holder_ids) for c in bees.conclusions] == [
        ("ada keeps bees", ["ada", "bo"])
    ]
    assert not question.conclusions


async def test_a_message_is_not_called_passed_over_before_the_model_has_read_it(
    model_api, model, console
):
    answered = asyncio.Event()

    async def slowly(call):
        await answered.wait()
        return {"notes": []}

    model.on("deriver", "extract", slowly)
    await model_api.say("s", "ada", "What time is it?")

    assert "Not read yet" in (await console("GET", "session", session="s")).text
    answered.set()
    await model_api.settle()
    assert "Passed over" in (await console("GET", "session", session="s")).text


async def test_what_only_another_observer_holds_is_found_and_counted(api):
    await gather(api, "ada", "bo", "cy")
    held = [note("ada keeps bees", held_by=["cy", "bo"]), note("ada rows", attribute="sport")]
    await api.RestoreMemory(entries=held)
    await api.settle()

    hits = (await api.SearchConclusions(query="bees", every_observer=True)).hits
    listed = await api.ListConclusions(group_observers=True, page={"count_total": True})
    counts = await api.CountConclusions(observed_id="ada")

    assert [sorted(hit.conclusion.holder_ids) for hit in hits] == [["bo", "cy"], ["ada"]]
    assert listed.page.total == 2
    assert {c.name: c.count for c in counts.observers} == {"ada": 1, "bo": 1, "cy": 1}
    assert [(c.name, c.count) for c in (*counts.kinds, *counts.attributes)] == [
        ("fact", 1),
        ("sport", 1),
    ]


async def test_near_misses_name_their_cause_and_leave_the_briefing_as_it_is(api):
    await gather(api, "ada")
    rule = note("ada wants tabs in code", VITAL, kind="directive", project="kelp")
    long = note(f"ada writes code {'with great care and ' * 40}slowly")
    await api.RestoreMemory(entries=[rule, long, note("ada likes code")])
    await api.SetCard(observer_id="ada", lines=["Likes code"])
    await api.settle()
    asked = {"observed_id": "ada", "turn": "Write code", "project": "fern", "max_tokens": 60}

    plain, explained = await api.Brief(**asked), await api.Brief(**asked, max_misses=10)

    assert (explained.text, list(plain.misses)) == (plain.text, [])
    causes = {miss.line.conclusion.content.lower()[:14]: miss.cause for miss in explained.misses}
    assert causes == {
        "ada writes cod": MISS_CAUSE_BUDGET,
        "ada likes code": MISS_CAUSE_REPEAT,
        "ada wants tabs": MISS_CAUSE_PROJECT,
    }


async def test_the_context_page_shows_the_very_turns_that_the_sdk_returns(
    model_stack, model_api, console
):
    await model_api.say("s", "bo", "Before she came.")
    await model_api.say("s", "ada", "I keep bees.", *(f"\nTurn <{n}>?" for n in range(15)))
    await model_api.say("s", "assistant", "Yes.")
    await model_api.settle()

    async with AsyncClient(url=model_stack.grpc_address, workspace=model_api.workspace) as client:
        for tokens, observer in [(150, ""), (2000, ""), (2000, "ada")]:
            given = await client.session("s").context(
                tokens=tokens, about="ada", observer=observer or None
            )
            fields = {"session": "s", "peer": "ada", "observer": observer, "tokens": tokens}
            page = (await console("GET", "context", **fields)).text
            shown = map(html.unescape, re.findall(r"<pre[^>]*>\n(.*?)</pre>", page, re.DOTALL))
            assert list(shown) == [t["content"] for t in given.to_openai(assistant="assistant")]
    assert "Before she came." not in page


async def test_a_page_past_the_end_says_so(model_api, console):
    await model_api.say("s", "ada", "I keep bees.")
    await model_api.settle()

    for page in ("peers", "sessions", "conclusions", "timeline"):
        shown = (await console("GET", page, peer="ada", skip=500)).text
        assert "The list has only 1." in shown, page


async def test_the_summary_that_reaches_furthest_comes_first(model_api, console):
    every = {"messages_per_short_summary": 10, "messages_per_long_summary": 20}
    await model_api.EnsureSession(session_id="s", configuration={"summary": every})
    for count in (20, 10):
        await model_api.say("s", "ada", *(f"I saw bird {count + n}." for n in range(count)))
        await model_api.settle()

    shown = (await console("GET", "session", session="s")).text

    assert re.findall(r"up to message (\d+)", shown) == ["30", "20"]


async def test_a_peer_with_no_display_name_is_found_by_the_name_it_gave(model_api, console):
    await model_api.say("s", "u7", "My name is Maria Garcia.")
    await model_api.settle()

    assert "peer=u7" in (await console("GET", "peers", q="maria garcia")).text
