import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone

import pytest

import peerage
from peerage.v1.peers_pb2 import GetPeerRequest
from peerage.v1.peers_pb2_grpc import PeerServiceStub


def test_the_blocking_client_writes_learns_and_answers(client):
    ada = client.peer("ada")
    written = client.session("s").add_messages(ada.message("I live in Oslo."))
    assert client.wait_for_memory(written)

    (belief,) = ada.conclusions()
    assert belief.sources[0].message_id == written.messages[0].id
    assert "Oslo" in ada.chat("Where does she live?").text
    assert "Oslo" in ada.representation("home")
    assert [line.conclusion.id for line in ada.brief("find a dentist").lines] == [belief.id]
    assert ada.recall("city")[0].conclusion.id == belief.id
    assert ada.search("city")[0].message.content == "I live in Oslo."


async def test_the_pieces_of_a_streamed_answer_make_the_whole(aio):
    ada = aio.peer("ada")
    await aio.session("s").add_messages([ada.message("I live in Oslo.")])
    assert await aio.session("s").wait_for_memory()

    stream = ada.chat_stream("Where does she live?", level="minimal")
    pieces = [piece async for piece in stream]
    answer = await stream.answer()
    assert "".join(pieces) == answer.text
    assert any(item.cited for item in answer.evidence)


def test_a_long_list_goes_in_as_batches_once_and_comes_back_across_pages(client):
    session = client.session("s")
    turns = [peerage.message("ada", str(n), learn=False) for n in range(230)]
    first = session.add_messages(turns, request_id="r")

    assert session.add_messages(turns, request_id="r").messages == first.messages
    assert [m.content for m in session.messages()] == [str(n) for n in range(230)]
    assert next(session.messages(newest_first=True)).content == "229"


def test_half_a_surrogate_pair_is_cleaned_wherever_it_is(client):
    turn = peerage.message("ada", "cut \ud83d here\x00", metadata={"k\ud83d": ["\udc00"]})
    (stored,) = client.session("s").add_messages(turn).messages

    assert stored.content == "cut \ufffd here"
    assert peerage.metadata(stored) == {"k\ufffd": ["\ufffd"]}
    assert client.search("cut \ud83d")[0].message.id == stored.id


def test_a_time_keeps_its_offset_and_can_be_filtered_on(client):
    at = datetime(2025, 3, 1, 23, 30, tzinfo=timezone(-timedelta(hours=3, minutes=30)))
    session = client.session("s")
    session.add_messages([peerage.message("ada", "then", at=at), peerage.message("ada", "now")])

    (old,) = session.messages(where={"created_at": {"lte": at}})
    assert peerage.said_at(old).isoformat() == "2025-03-01T23:30:00-03:30"


def test_members_cards_clones_and_erasure(client):
    ada, bot, session = client.peer("ada"), client.peer("bot"), client.session("s")
    session.add_peers(bot, observe_others=True)
    session.add_messages(ada.message("I keep bees."))
    session.wait_for_memory()
    asserted = ada.remember("Ada is vegan.", kind="preference")

    assert {member.peer.id for member in session.members()} == {"ada", "bot"}
    assert [c.content for c in bot.conclusions(about=ada)] == ["I keep bees."]
    assert ada.set_card(["Name: Ada"])[0] == "Name: Ada"
    assert client.retract(asserted).HasField("retracted_at")
    assert [m.content for m in session.clone().messages()] == ["I keep bees."]
    assert client.receipt(ada.forget()).message_count >= 1
    assert [peer.id for peer in client.peers()] == ["bot"]


@pytest.mark.parametrize("target", ["peer", "session"])
@pytest.mark.parametrize(("erase", "replayed"), [("forget", []), ("delete", ["I keep bees."])])
def test_only_what_was_deleted_can_be_written_again(client, target, erase, replayed):
    said = peerage.message("ada", "I keep bees.", at=datetime(2024, 5, 1, tzinfo=UTC))
    session = client.session("s")
    session.add_messages(said)

    client.receipt(getattr(client.peer("ada") if target == "peer" else session, erase)())
    session.add_messages(said)

    assert [message.content for message in session.messages()] == replayed


def test_a_forgotten_message_is_in_no_later_compaction(client):
    session, ada = client.session("s"), client.peer("ada")
    session.add_messages([ada.message("I keep bees."), ada.message("I live in Oslo.")])
    bees, _ = session.messages()

    client.receipt(session.forget_message(bees))

    summary = str(session.compact())
    assert "Oslo" in summary
    assert "bees" not in summary


def test_errors_are_typed_and_carry_their_reason(client):
    client.configure()
    with pytest.raises(peerage.NotFound, match="nobody") as caught:
        client.peer("nobody").chat("Who?")
    assert caught.value.reason == "PEER_NOT_FOUND"
    with pytest.raises(peerage.InvalidArgument) as caught:
        client.session("s").add_messages(peerage.message("ada", "x" * 25_001))
    assert caught.value.reason == "LIMIT_EXCEEDED"
    with pytest.raises(peerage.InvalidArgument, match="Did you mean GetPeer"):
        client.call("GetPear")


async def test_any_generated_stub_works_on_the_clients_channel(client, aio):
    await aio.peer("ada").ensure(metadata={"n": 2**70})
    request = GetPeerRequest(peer_id="ada")

    blocking = PeerServiceStub(client.channel).GetPeer(request)
    assert blocking == await PeerServiceStub(aio.channel).GetPeer(request, timeout=30)
    assert peerage.metadata(blocking.peer) == {"n": 2**70}


async def test_events_follow_writes(aio):
    await aio.configure()
    events = aio.events("messages.added")
    assert (await anext(events)).type == "watch.started"
    await aio.session("s").add_messages(peerage.message("ada", "Hello."))
    assert (await anext(events)).session_id == "s"
    await events.aclose()


def test_settings_come_from_the_environment_and_default_to_loopback(monkeypatch):
    monkeypatch.delenv("PEERAGE_URL", raising=False)
    assert peerage.Client().address == "127.0.0.1:50051"
    monkeypatch.setenv("PEERAGE_URL", "http://127.0.0.1:9/")
    monkeypatch.setenv("PEERAGE_WORKSPACE", "mine")
    assert (peerage.Client().address, peerage.Client().workspace) == ("127.0.0.1:9", "mine")
    with pytest.raises(peerage.InvalidArgument, match="host:port"):
        peerage.Client("127.0.0.1:port")


def test_the_http_port_is_named_as_the_wrong_one(stack):
    client = peerage.Client(stack.http_url, retries=0)
    with client, pytest.raises(peerage.Unavailable, match="not the HTTP port"):
        client.queue_status()


def test_the_blocking_client_is_generated_from_the_current_asynchronous_one(pytestconfig):
    script = pytestconfig.rootpath / "scripts" / "generate_sync_client.py"
    assert subprocess.run([sys.executable, script, "--check"]).returncode == 0
