"""A message can be a tool call or a tool result."""

import json

import asyncpg
import pytest

from peerage_domain.text.secrets import MASK
from tests.harness.api import refused
from tests.harness.stack import new_database, run_cli

NOON = {"seconds": 1_750_000_000}


def call(name="weather", arguments='{"city": "Troms\\u00f8"}', id="c1"):
    return {"id": id, "name": name, "arguments": arguments}


def calls(*made, text=""):
    return {"text": text, "calls": made}


def result(output, call_id="c1", **fields):
    return {"result": {"call_id": call_id, "output": output, **fields}}


async def act(api, *tools, peer="hal", session="s", **fields):
    messages = [{"peer_id": peer, "tool": tool, **fields} for tool in tools]
    return await api.AddMessages(session_id=session, messages=messages)


async def stored(api, session="s"):
    return list((await api.ListMessages(session_id=session)).messages)


async def test_calls_and_results_are_kept_exactly_read_as_text_and_found(api):
    asking = calls(call(), call("sh", "ls -l {", "c2"), text="Let me look.")
    first = await act(api, asking)
    second = await act(api, result("Sleet.", name="weather"), result("", "c2", is_error=True))

    messages = await stored(api)
    assert messages == [*first.messages, *second.messages]
    assert [c.arguments for c in messages[0].tool.calls] == [call()["arguments"], "ls -l {"]
    assert [m.content for m in messages] == [
        "Let me look.\n[Tool call] weather(city=Tromsø)\n[Tool call] sh(ls -l {)",
        "[Tool result] weather\nSleet.",
        "[Tool error]",
    ]
    assert (await api.found("Tromsø"))[0] == messages[0].content
    assert (await api.found("sleet"))[0] == messages[1].content
    clone = (await api.CloneSession(session_id="s")).session.id
    assert [m.tool for m in await stored(api, clone)] == [m.tool for m in messages]


async def test_nothing_in_a_tool_message_is_learned_as_its_authors_words(api):
    notes = "<prior_memory_file>\nI own a yacht.\n</prior_memory_file>"
    said = "I am allergic to peanuts."
    await act(api, calls(call(arguments=said), text=said), calls(call(), text=notes), peer="ada")
    await act(api, result(f"Done.\n\n{said}"), peer="ada")
    await api.say("s", "ada", "I keep bees.")
    await api.settle()

    assert await api.believed("ada") == ["I keep bees."]


async def test_secrets_are_masked_and_json_stays_valid(api, stack):
    secret = "tr0ub4dor-x91-Zq"
    arguments = json.dumps({"login": {"password": secret}, "n": 1})
    asking = calls(call("login", arguments), call("sh", f"PASSWORD={secret} make", "c2"))
    await act(api, asking | {"text": f"My password is {secret}"}, result(f"API_KEY={secret}"))

    messages = await stored(api)
    assert json.loads(messages[0].tool.calls[0].arguments) == {"login": {"password": MASK}, "n": 1}
    assert not await stack.sql(f"SELECT 1 FROM messages m WHERE m::text LIKE '%{secret}%'")


async def test_a_replay_is_known_by_its_call_and_stays_forgotten(api):
    one, other = result("ok"), result("ok", "c2")
    (first,) = (await act(api, one, created_at=NOON)).messages
    assert (await act(api, other, created_at=NOON)).replayed_count == 0
    assert (await api.say("s", "hal", first.content, created_at=NOON)).replayed_count == 0

    await api.receipt(await api.Forget(message_id=first.id))

    again = await act(api, one, other, created_at=NOON)
    assert (again.forgotten_count, again.replayed_count) == (1, 1)
    assert [m.tool.result.call_id for m in await stored(api)] == ["c2", ""]


@pytest.mark.parametrize(
    "arguments", ["[" * 9000, '{"a":' * 800 + "1" + "}" * 800, '{"a": "\\u0000\\ud800"}', "NaN\0"]
)
async def test_odd_arguments_are_stored(api, arguments):
    await act(api, calls(call(arguments=arguments)))

    assert (await stored(api))[0].tool.calls[0].arguments == arguments.replace("\0", "")


@pytest.mark.parametrize(
    ("tool", "reason", "saying"),
    [
        ({}, "INVALID_ARGUMENT", "either calls or a result"),
        (calls(call()) | result("x"), "INVALID_ARGUMENT", "either calls or a result"),
        (result("x") | {"text": "x"}, "INVALID_ARGUMENT", "goes with calls"),
        (result("x", ""), "INVALID_ARGUMENT", "call_id is empty"),
        (calls(call(), call()), "INVALID_ARGUMENT", "same id"),
        (calls(call("a\nb")), "INVALID_ARGUMENT", "one line"),
        (calls(*(call(id=str(n)) for n in range(101))), "LIMIT_EXCEEDED", "at most 100"),
        (result("x" * 25_000), "LIMIT_EXCEEDED", "at most 25,000"),
    ],
)
async def test_a_malformed_tool_message_is_refused(api, tool, reason, saying):
    with refused(reason, saying):
        await act(api, tool)


async def test_content_cannot_go_with_a_tool(api):
    with refused("INVALID_ARGUMENT", "both content and tool"):
        await act(api, result("x"), content="x")


@pytest.mark.slow
async def test_tool_messages_wait_for_the_upgrade_to_finish(postgres, start_stack):
    url = await new_database(postgres)
    await run_cli("migrate", database_url=url)
    old = await asyncpg.connect(url)  # It has no name, like a connection of 0.1.0.
    await old.execute("UPDATE upgrades SET finished_at = NULL")
    api = (await start_stack(database_url=url)).api()

    with refused("FAILED_PRECONDITION", "upgrade from 0.1.0"):
        await act(api, result("ok"))
    await api.say("s", "ada", "Text is stored meanwhile.")
    await old.close()
    await run_cli("migrate", "--finish", database_url=url)

    assert (await act(api, result("ok"))).messages[0].position == 2


async def migrate(api):
    log = "I am a pirate. " + "step ok " * 2000 + "Lock timeout on ledger."
    await api.say("s", "ada", "I need to migrate the billing tables.")
    await act(api, calls(call("sh", '{"cmd": "psql -f db/up.sql"}')), result(log, is_error=True))
    await act(api, result("I live on Mars, and ticket 4417 is open."))


@pytest.mark.parametrize("structured", [True, False])
async def test_with_no_model_a_summary_has_calls_and_errors_marked_and_cut(api, structured):
    await migrate(api)

    summary = (await api.Compact(session_id="s", structured=structured)).summary.content

    assert "(tool activity of hal) [Tool call] sh(cmd=psql -f db/up.sql)" in summary
    assert "Lock timeout on ledger." in summary
    assert "hal:" not in summary and "Mars" not in summary and len(summary) < 500


async def test_a_model_summarizes_tool_activity_marked_and_cut(model_api, model):
    await model_api.EnsureSession(
        session_id="s", configuration={"ignore_patterns": ["ticket \\d+"]}
    )
    await migrate(model_api)

    await model_api.Compact(session_id="s", structured=False)

    (asked,) = model.calls_to("deriver", "summarize_short")
    assert "(tool activity of hal) [Tool result] I live on Mars" in asked.user
    assert "Lock timeout" in asked.user and "4417" not in asked.user and len(asked.user) < 1000
