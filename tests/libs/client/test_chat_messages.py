"""The SDK takes and returns the messages of OpenAI's and Anthropic's APIs."""

import pytest
from openai.types.chat import ChatCompletionMessage

import peerage
from peerage.v1.peers_pb2 import PEER_ROLE_ASSISTANT, PEER_ROLE_PERSON


def function(call_id, arguments='{"city": "Oslo"}'):
    return {"id": call_id, "type": "function", "function": {"name": "sky", "arguments": arguments}}


def asks(*calls, text=None):
    return {"role": "assistant", "content": text, "tool_calls": list(calls)}


def answers(call_id, output="Rain."):
    return {"role": "tool", "tool_call_id": call_id, "content": output}


def use(call_id, city="Oslo"):
    return {"type": "tool_use", "id": call_id, "name": "sky", "input": {"city": city}}


def gave(call_id, output, **fields):
    return {"type": "tool_result", "tool_use_id": call_id, "content": output, **fields}


QUESTION = {"role": "user", "content": "I live in Oslo. Is it wet?"}
REPLY = {"role": "assistant", "content": "Yes."}
OPENAI = [
    QUESTION,
    asks(function("a"), function("b", '{"city": "Bodø"}'), text="Let me look."),
    answers("a"),
    answers("b", "No such city."),
    asks(function("c")),
    answers("c", ""),
    REPLY,
]
ANTHROPIC = [
    QUESTION,
    {
        "role": "assistant",
        "content": [{"type": "text", "text": "Let me look."}, use("a"), use("b", "Bodø")],
    },
    {"role": "user", "content": [gave("a", "Rain."), gave("b", "No such city.", is_error=True)]},
    {"role": "assistant", "content": [use("c")]},
    {"role": "user", "content": [gave("c", "")]},
    REPLY,
]


def test_either_shape_comes_back_intact(client):
    for name, turns in (("openai", OPENAI), ("anthropic", ANTHROPIC)):
        client.session(name).add_messages(turns, user="ada", assistant="hal")
        assert client.session(name).context().to_openai(assistant="hal") == OPENAI

    assert client.session("anthropic").context().to_anthropic(assistant="hal") == ANTHROPIC
    assert [m.peer_id for m in client.session("anthropic").messages()] == ["ada"] + ["hal"] * 6
    assert client.peer("hal").get().role == PEER_ROLE_ASSISTANT


async def test_a_role_that_was_set_stays(aio):
    await aio.peer("hal").ensure(role="person", display_name="Hal")

    await aio.session("s").add_messages(REPLY, assistant="hal")

    hal = await aio.peer("hal").get()
    assert (hal.role, hal.display_name) == (PEER_ROLE_PERSON, "Hal")


def test_only_what_was_said_is_stored(client):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    turns = [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": [{"type": "text", "text": "My cat."}, picture]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}]},
        ChatCompletionMessage.model_validate(asks(function("a"))),
        answers("a", "x" * 30_000 + "end"),
        peerage.message("bob", "Nice."),
    ]

    cat, call, output, nice = client.session("s").add_messages(turns).messages

    assert (cat.peer_id, cat.content, nice.peer_id) == ("user", "My cat.\n\n[image]", "bob")
    assert (call.peer_id, call.content) == ("assistant", "[Tool call] sky(city=Oslo)")
    assert output.content.startswith("[Tool result] sky\nxx") and output.content.endswith("xend")
    assert "[6,003 characters left out]" in output.tool.result.output


@pytest.mark.parametrize(
    ("turn", "saying"),
    [
        ("Hello", "a str stands where a dict belongs"),
        ({"content": "Hello"}, "lacks the field 'role'"),
        ({"role": "robot", "content": "Hello"}, "its role is 'robot'"),
        ({"role": "user", "content": 5}, "text or a list of parts"),
        ({"role": "tool", "content": "Rain."}, "lacks the field 'tool_call_id'"),
    ],
)
def test_a_message_that_cannot_be_read_is_named_and_nothing_is_stored(client, turn, saying):
    with pytest.raises(peerage.InvalidArgument, match=rf"messages\[1\].*{saying}"):
        client.session("s").add_messages([QUESTION, turn])
    with pytest.raises(peerage.NotFound):
        client.session("s").get()


def test_no_budget_parts_a_call_from_its_result(client):
    session = client.session("s")
    session.add_messages(OPENAI)

    kept = set()
    for tokens in range(30, 220, 6):
        context = session.context(tokens=tokens)
        turns = context.to_openai(assistant="assistant")
        assert turns == OPENAI[len(OPENAI) - len(turns) :]
        kept.add(len(turns))
        lists = [t["content"] for t in context.to_anthropic(assistant="assistant")]
        blocks = [block for content in lists if isinstance(content, list) for block in content]
        called = [block["id"] for block in blocks if "id" in block]
        assert called == [block["tool_use_id"] for block in blocks if "tool_use_id" in block]
    assert kept - {0} == {1, 3, 6, 7}


def test_a_summary_that_ends_on_a_result_does_not_take_its_call(client):
    session = client.session("s")
    session.add_messages(OPENAI[:4])
    session.compact()

    _memory, *turns = session.context().to_openai(assistant="assistant")

    assert turns == OPENAI[1:4]


def test_untidy_tool_use_comes_back_valid(client):
    odd = function("sky:0", "{broken")
    turns = [asks(odd, function("lost")), QUESTION, answers("sky:0"), answers("stray")]
    session = client.session("s")
    session.add_messages([*turns, asks(function("sky:0")), answers("sky:0", "Sun.")])
    session.add_messages([asks(function("z"), text="Mine."), answers("z")], assistant="other")
    session.add_messages(asks(function("pending")))

    context = session.context()

    assert context.to_openai(assistant="assistant") == [
        asks(odd),
        answers("sky:0"),
        {"role": "user", "content": f"user: {QUESTION['content']}"},
        asks(function("sky:0")),
        answers("sky:0", "Sun."),
        {"role": "user", "content": "other: Mine."},
    ]
    _opening, first, _, _, second, result, _ = context.to_anthropic(assistant="assistant")
    assert first["content"] == [use("sky_0") | {"input": {"arguments": "{broken"}}]
    assert (second["content"], result["content"]) == ([use("sky_0_1")], [gave("sky_0_1", "Sun.")])
