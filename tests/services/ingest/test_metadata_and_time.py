import json

from tests.harness.deriver_scripts import on, tell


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


async def test_messages_and_summaries_are_read_as_of_a_time(api):
    for text, month in (("I keep bees.", 1), ("I play the tuba.", 6)):
        await tell(api, "ada", text, on(month))
        await api.Compact(session_id="s")

    listed = await api.ListMessages(session_id="s", as_of=on(3))
    summary = (await api.GetSummaries(session_id="s", as_of=on(3))).short_summary

    assert [message.content for message in listed.messages] == ["I keep bees."]
    assert summary.last_position == 1
