"""Configuration of workspaces, sessions and messages, and which of them wins."""

import pytest

from tests.harness.api import refused


async def test_a_change_of_settings_applies_to_the_very_next_message(api):
    await api.say("s", "ada", "I keep bees.")
    await api.EnsurePeer(peer_id="ada", configuration={"observe_me": False})
    await api.say("s", "ada", "I play chess.")
    await api.UpdateMember(session_id="s", peer_id="ada", configuration={"observe_me": True})
    await api.say("s", "ada", "I speak Welsh.")
    await api.settle()

    assert await api.believed("ada") == ["I keep bees.", "I speak Welsh."]


async def test_a_message_beats_its_session_which_beats_its_workspace(api):
    on, off = ({"reasoning": {"enabled": enabled}} for enabled in (True, False))
    await api.UpdateWorkspace(configuration=off)
    await api.EnsureSession(session_id="on", configuration=on)
    await api.say("plain", "ada", "I keep bees.")
    await api.say("plain", "ada", "I play chess.", configuration=on)
    await api.say("on", "ada", "I speak Welsh.")
    await api.say("on", "ada", "I own a boat.", configuration=off)
    await api.settle()

    assert set(await api.believed("ada")) == {"I play chess.", "I speak Welsh."}


async def test_instructions_and_language_reach_the_model(model_api, model):
    await model_api.UpdateWorkspace(
        configuration={"language": "Welsh", "custom_instructions": "Mind hobbies."}
    )
    await model_api.say("s", "ada", "I keep bees.")
    await model_api.say(
        "s", "ada", "I nurse.", configuration={"reasoning": {"custom_instructions": "Mind work."}}
    )
    await model_api.settle()

    first, second = (call.system for call in model.calls_to("deriver", "extract"))
    assert "Welsh" in first and "Mind hobbies." in first
    assert "Welsh" in second and "Mind work." in second and "Mind hobbies." not in second


@pytest.mark.parametrize(
    ("configuration", "saying"),
    [
        ({"time_zone": "Mars/Olympus"}, "Mars/Olympus"),
        ({"summary": {"messages_per_short_summary": 5}}, "at least 10"),
        ({"ignore_patterns": ["(?<=a)b"]}, "not RE2"),
        ({"peer_card": {"slots": [{"name": "diet", "type": "colour"}]}}, "slot's type"),
        ({"dialectic": {"max_level": "deep"}}, "max_level"),
        ({"language": "a\x00"}, "NUL"),
    ],
)
async def test_bad_configuration_is_refused_and_creates_nothing(api, configuration, saying):
    with refused("INVALID_ARGUMENT", saying):
        await api.EnsureSession(session_id="s", configuration=configuration)
    with refused("WORKSPACE_NOT_FOUND"):
        await api.GetWorkspace()
