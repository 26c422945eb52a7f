"""A costly request is refused at once, or is served with little work on the event loop."""

import json
import random

import grpc
import pytest

from peerage.v1.messages_pb2 import NewMessage, ToolActivity
from tests.harness.api import refused
from tests.harness.cpu import little_work_on_the_loop
from tests.harness.scripted_model import restating

pytestmark = pytest.mark.slow

ADD = "/peerage.v1.MessageService/AddMessages"
JSON = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
SLOW_PATTERN = "[ab]*a[ab]{900}c|a|q0"


def listing(item, count, key="messages"):
    return f'{{"{key}": [{",".join([item] * count)}]}}'.encode()


def delimited(number, body):
    length, rest = bytearray(), len(body)
    while rest > 127:
        length.append(rest & 127 | 128)
        rest >>= 7
    return bytes([number << 3 | 2, *length, rest]) + body


async def test_a_schema_that_repeats_required_is_answered_at_once(stack, api):
    schema = {"type": "string"}
    for _ in range(8):
        schema = {"type": "object", "properties": {"a": schema}, "required": ["a"] * 10}
    await api.ask("Warm?")

    with little_work_on_the_loop(stack):
        answer = await api.ask("Anything?", response_schema_json=json.dumps(schema))

    assert answer.text.startswith('{"a": ' * 8 + '"Nothing in memory')


async def test_a_schema_that_expands_past_its_limit_is_refused(api):
    schema = {
        "properties": {f"p{number}": {"$ref": "#/$defs/long"} for number in range(200)},
        "$defs": {"long": {"const": "x" * 30_000}},
    }
    with refused("LIMIT_EXCEEDED", "expands to over"):
        await api.ask("Anything?", response_schema_json=json.dumps(schema))


async def test_an_answer_that_is_too_costly_to_check_is_given_up(api, model):
    choices = [{"enum": [number, *range(1000, 1010)]} for number in range(400)]
    schema = {"properties": {"all": {"type": "array", "items": {"anyOf": choices}}}}
    model.on("dialectic", "structure", lambda call: {"all": [399] * 2000})
    await api.say("s", "ada", "I keep bees.")

    with refused("LIMIT_EXCEEDED", "too long to check"):
        await api.ask("Bees?", response_schema_json=json.dumps(schema))


@pytest.mark.parametrize("key", ["tags", "password"])
async def test_metadata_of_many_short_strings_is_stored(stack, v3, key):
    metadata = {key: ["a"] * 12_000}

    with little_work_on_the_loop(stack):
        stored = await v3.say("s", "ada", *["Hello."] * 30, metadata=metadata)

    assert [message["metadata"] for message in stored] == [metadata] * 30


async def test_a_secret_among_many_strings_is_still_masked(api):
    given = {"lines": ["a"] * 5000 + ["first\npin: 4821"]}

    (stored,) = (await api.say("s", "ada", "Hi.", metadata_json=json.dumps(given))).messages

    assert json.loads(stored.metadata_json)["lines"][-1] == "first\npin: [secret]"


BODIES = {
    "a million messages": lambda: listing("{}", 1_000_000),
    "in UTF-16": lambda: listing('"\\""' + ",{}" * 1000, 300).decode().encode("utf-16"),
    "a long list": lambda: listing("{}", 50_000),
    "numbers": lambda: listing("0", 2_000_000),
    "strings": lambda: listing('","', 2_100_000),
}


@pytest.mark.parametrize("case", BODIES)
async def test_too_many_values_are_refused_by_every_view_of_json(stack, v3, case):
    body = BODIES[case]()

    for path in (ADD, f"{v3.root}/sessions/s/messages", "/mcp"):
        await v3.http.post(path, json={}, headers=JSON)
        with little_work_on_the_loop(stack):
            response = await v3.http.post(path, content=body, headers=JSON)
        assert response.status_code in (400, 422)
        assert "send less at once" in response.text


async def test_brackets_and_commas_in_text_are_not_counted_as_values(v3):
    off = {"reasoning": {"enabled": False}}
    text = '\\"{,[' * 5000

    stored = await v3.say("s", "ada", *[text] * 25, configuration=off)

    assert [message["content"] for message in stored] == [text] * 25


@pytest.mark.parametrize("nested", [False, True])
async def test_a_million_empty_messages_are_refused_over_grpc(stack, nested):
    body = delimited(3, b"") * 1_000_000
    if nested:
        calls = delimited(ToolActivity.CALLS_FIELD_NUMBER, b"") * 1_000_000
        body = delimited(3, delimited(NewMessage.TOOL_FIELD_NUMBER, calls))

    async with grpc.aio.insecure_channel(stack.grpc_address) as channel:
        with little_work_on_the_loop(stack), refused("LIMIT_EXCEEDED", "send less at once"):
            await channel.unary_unary(ADD)(body)


async def test_the_largest_filter_is_compiled_off_the_loop(stack, api):
    conditions = [{"metadata": {f"k{n}": {"in": list(range(1000))}}} for n in range(60)]
    await api.say("s", "ada", "Hi.", metadata_json='{"k59": 7}')
    await api.settle()

    with little_work_on_the_loop(stack):
        listed = await api.ListMessages(session_id="s", filter_json=json.dumps({"OR": conditions}))

    assert [message.content for message in listed.messages] == ["Hi."]


async def test_a_form_with_too_many_fields_is_refused(v3):
    response = await v3.http.post("/console/sign-in", content=b"a&" * 500_000)

    assert response.is_client_error and "1,000 fields" in response.text


async def test_a_costly_ignore_pattern_is_given_up_and_hides_the_message(stack, api):
    await api.UpdateWorkspace(configuration={"ignore_patterns": [SLOW_PATTERN]})
    await api.say("warm", "bob", "I live in Oslo.")
    await api.settle()
    noise = "".join(random.Random(1).choices("ab", k=5000))

    with little_work_on_the_loop(stack):
        await api.say("s", "ada", f"I live in Oslo. {noise}")
        await api.settle()

    assert await api.believed("ada") == []
    assert await api.believed("bob") != []


async def test_only_a_pattern_that_is_too_large_is_refused(api):
    await api.UpdateWorkspace(configuration={"ignore_patterns": [r"\pL{2,30}:", "<a>.{0,500}"]})

    with refused("LIMIT_EXCEEDED", "repeats too much"):
        await api.UpdateWorkspace(configuration={"ignore_patterns": ["[ab]{900}a" * 20]})


async def test_a_stream_of_ten_thousand_chunks_is_passed_on_up_to_its_cap(stack, v3, api, model):
    await api.say("s", "ada", "I keep bees.")
    await api.settle()
    model.otherwise = lambda call: "bees " * 10_000
    asked = {"query": "What does ada keep?", "stream": True, "reasoning_level": "minimal"}

    with little_work_on_the_loop(stack, baselines=150):
        response = await v3.http.post(f"{v3.root}/peers/ada/chat", json=asked)

    *deltas, last = [json.loads(line[6:]) for line in response.text.split("\n\n") if line]
    words = "".join(event["delta"]["content"] for event in deltas).split()
    assert last == {"done": True}
    assert set(words) == {"bees"} and 200 < len(words) <= 10_000


@pytest.mark.parametrize("unit", ["I like tea. ", "a:\n", "-", "in May, "])
async def test_long_messages_are_learned_and_recalled_off_the_loop(stack, api, model, unit):
    # A real reply has room for no more notes than this.
    model.on("deriver", "extract", lambda call: {"notes": restating(call)["notes"][:100]})
    texts = [f"Note {number} on bees. {unit * (24_000 // len(unit))}" for number in range(3)]
    await api.say("warm", "ada", "I keep bees.")
    await api.settle()

    with little_work_on_the_loop(stack, baselines=100):
        await api.say("s", "ada", *texts)
        await api.Compact(session_id="s")
        await api.settle()
    with little_work_on_the_loop(stack, baselines=100):
        await api.Brief(observed_id="ada", turn=unit * (100_000 // len(unit)))
        assert (await api.ask("Which notes are on bees?")).evidence
