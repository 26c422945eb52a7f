import asyncio
import json
from datetime import UTC, datetime

import grpc
import httpx
import pytest

from peerage.v1.messages_pb2 import AddMessagesRequest, AddMessagesResponse
from tests.harness.api import refused

NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)


async def contents(api, session="s", **fields):
    listed = await api.ListMessages(session_id=session, page={"size": 1000}, **fields)
    return [message.content for message in listed.messages]


async def test_batches_written_at_once_stay_whole_and_in_order(api):
    await asyncio.gather(*(api.say("s", f"p{n % 3}", f"{n}a", f"{n}b") for n in range(20)))

    messages = (await api.ListMessages(session_id="s")).messages
    assert [message.position for message in messages] == list(range(1, 41))
    pairs = zip(messages[::2], messages[1::2], strict=True)
    assert all(a.content[:-1] + "b" == b.content for a, b in pairs)


async def test_a_keyed_batch_is_stored_once_and_both_of_its_equal_turns_are_kept(api):
    batch = {"session_id": "s", "messages": [{"peer_id": "ada", "content": "yes"}] * 2}
    replies = await asyncio.gather(*(api.AddMessages(**batch, request_id="r") for _ in range(3)))
    replies.append(await api.AddMessages(**batch, request_id="r"))

    assert len({tuple(message.id for message in reply.messages) for reply in replies}) == 1
    assert await contents(api) == ["yes", "yes"]
    for session in ("s", "other"):
        with refused("REQUEST_ID_REUSED"):
            await api.AddMessages(session_id=session, messages=[{"peer_id": "ada"}], request_id="r")


async def test_a_replay_with_its_original_times_adds_only_what_is_new(api):
    first = await api.say("s", "ada", "yes", "yes", created_at=NOON)
    again = await api.say("s", "ada", "yes", "new", "yes", "yes", created_at=NOON)

    assert [again.messages[0], again.messages[2]] == list(first.messages)
    assert again.replayed_count == 2
    assert await contents(api) == ["yes", "yes", "new", "yes"]


async def test_metadata_keeps_large_integers_and_is_replaced_whole(api):
    (message,) = (
        await api.say("s", "ada", "hi", metadata_json='{"chat": 9007199254740993}')
    ).messages
    place = {"session_id": "s", "message_id": message.id}
    assert json.loads((await api.GetMessage(**place)).message.metadata_json) == {
        "chat": 9007199254740993
    }

    await api.UpdateMessage(**place, metadata_json='{"b": 1}')
    assert json.loads((await api.GetMessage(**place)).message.metadata_json) == {"b": 1}


async def test_a_page_token_continues_its_own_list_only(api):
    await api.say("s", "ada", *"abcde")
    await api.say("other", "ada", *"abcde")

    first = await api.ListMessages(
        session_id="s", page={"size": 3, "reverse": True, "count_total": True}
    )
    page = {"size": 3, "reverse": True, "token": first.page.next_token}
    rest = await api.ListMessages(session_id="s", page=page)
    assert "".join(message.content for message in [*first.messages, *rest.messages]) == "edcba"
    assert (first.page.total, rest.page.next_token) == (5, "")
    with refused("INVALID_ARGUMENT", "not from this list"):
        await api.ListMessages(session_id="other", page=page)


@pytest.mark.parametrize(
    ("bad", "reason", "saying"),
    [
        ({"content": "x" * 25_001}, "LIMIT_EXCEEDED", "messages[1].content has 25,001"),
        ({"peer_id": ""}, "INVALID_ARGUMENT", "messages[1].peer_id is required"),
        ({"peer_id": "a\x00b"}, "INVALID_ARGUMENT", "control character"),
        ({"metadata_json": '{"a":' * 6 + "1" + "}" * 6}, "LIMIT_EXCEEDED", "5 levels"),
        ({"metadata_json": '{"a":' + "[" * 30_000}, "LIMIT_EXCEEDED", "nested"),
        ({"metadata_json": '{"a": NaN}'}, "INVALID_ARGUMENT", "not valid JSON"),
        ({"metadata_json": "[]"}, "INVALID_ARGUMENT", "JSON object"),
        ({"created_at": {"seconds": 2**60}}, "INVALID_ARGUMENT", "years 1 and 9999"),
        ({"utc_offset_minutes": 1440}, "INVALID_ARGUMENT", "less than a day"),
    ],
    ids=lambda value: value if isinstance(value, str) else next(iter(value)),
)
async def test_one_bad_message_refuses_the_batch_and_names_itself(api, bad, reason, saying):
    await api.EnsureSession(session_id="s")
    good = {"peer_id": "ada", "content": "fine"}

    with refused(reason, saying):
        await api.AddMessages(session_id="s", messages=[good, good | bad])
    assert await contents(api) == []


async def test_a_batch_holds_1_to_100_messages(api):
    with refused("LIMIT_EXCEEDED", "at most 100"):
        await api.say("s", "ada", *["x"] * 101)
    with refused("INVALID_ARGUMENT", "empty"):
        await api.say("s", "ada")
    assert len((await api.say("s", "ada", *["😀" * 25_000] * 2, *[""] * 98)).messages) == 100


async def test_nul_and_lone_surrogates_are_cleaned_over_grpc(stack, api):
    message = {
        "peer_id": "ada",
        "content": "a\x00b ???",
        "metadata_json": '{"k": "\\u0000\\ud83d"}',
    }
    request = AddMessagesRequest(workspace_id=api.workspace, session_id="s", messages=[message])
    body = request.SerializeToString().replace(b"???", "\ud83d".encode(errors="surrogatepass"))

    async with grpc.aio.insecure_channel(stack.grpc_address) as channel:
        reply = await channel.unary_unary("/peerage.v1.MessageService/AddMessages")(body)
    (stored,) = AddMessagesResponse.FromString(reply).messages
    assert (stored.content, json.loads(stored.metadata_json)) == ("ab \ufffd", {"k": "\ufffd"})


async def test_every_rpc_is_served_as_json_with_the_same_errors(stack, api):
    about = {"workspaceId": api.workspace, "sessionId": "telegram:123"}
    body = json.dumps(
        {**about, "messages": [{"peerId": "ada", "content": "I like tea\ud83d\x00."}]}
    )
    headers = {"content-type": "application/json"}
    async with httpx.AsyncClient(base_url=stack.http_url, headers=headers, timeout=60) as http:
        added = await http.post("/peerage.v1.MessageService/AddMessages", content=body)
        missing = await http.post(
            "/peerage.v1.MessageService/GetMessage", json={**about, "messageId": "x"}
        )
        misspelt = await http.post("/peerage.v1.SessionService/GetSession", json={"sesion": "s"})
        chat = await http.post("/peerage.v1.DialecticService/Chat", json={**about, "query": "tea?"})

    assert added.json()["messages"][0]["content"] == "I like tea\ufffd."
    assert (missing.status_code, missing.json()["error"]["reason"]) == (404, "MESSAGE_NOT_FOUND")
    assert (misspelt.status_code, "sesion" in misspelt.text) == (400, True)
    assert "I like tea" in json.loads(chat.text.splitlines()[-1])["answer"]["text"]


async def test_watchers_hear_of_messages_and_conclusions_by_id(api):
    await api.EnsureWorkspace()
    events = api.WatchEvents(types=["messages.added", "conclusions.added"])
    assert (await anext(events)).event.type == "watch.started"

    written = await api.say("s", "ada", "I keep bees.")
    heard = {
        step.event.type: list(step.event.ids) for step in [await anext(events), await anext(events)]
    }
    await events.aclose()

    (belief,) = await api.beliefs("ada")
    assert heard == {"messages.added": [written.messages[0].id], "conclusions.added": [belief.id]}


async def test_secrets_in_a_messages_metadata_are_masked_unless_masking_is_off(stack, api):
    secret = "not-a-real-metadata-123"
    given = {"run": [f"DEMO_TOKEN={secret} make"], "env": {"api_key": secret}, "id": "a1b2c3d4e5"}
    masked = given | {"run": ["DEMO_TOKEN=[secret] make"], "env": {"api_key": "[secret]"}}
    fields = {"metadata_json": json.dumps(given)}

    (written,) = (await api.say("s", "ada", "Deploying.", **fields)).messages
    updated = await api.UpdateMessage(session_id="s", message_id=written.id, **fields)

    assert json.loads(written.metadata_json) == json.loads(updated.message.metadata_json) == masked
    assert await stack.tables_holding(secret) == []
    await api.UpdateWorkspace(configuration={"mask_secrets": False})
    assert secret in (await api.say("s", "ada", "Again.", **fields)).messages[0].metadata_json


async def test_a_secret_is_masked_before_it_is_stored(api):
    await api.say("s", "ada", "DEMO_TOKEN=not-a-real-value-123 make deploy")

    assert await api.found("make deploy") == ["DEMO_TOKEN=[secret] make deploy"]
