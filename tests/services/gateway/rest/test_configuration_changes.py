"""Two changes to different keys of one configuration both last."""

import asyncio

import pytest


@pytest.mark.parametrize("path", ["", "/sessions/s"])
async def test_keys_that_are_set_at_once_are_all_kept(v3, path):
    changes = [{f"key{number}": number} for number in range(12)]
    changes += [{"custom_instructions": "Be brief."}, {"dream": {"enabled": False}}]

    await asyncio.gather(*(v3.put(path, {"configuration": change}) for change in changes))

    shown = (await v3.put(path, {"configuration": {"key0": "again"}}))["configuration"]
    assert shown == {k: v for change in changes for k, v in change.items()} | {"key0": "again"}


async def test_a_change_that_would_pass_the_limit_on_keys_changes_nothing(v3):
    await v3.put("", {"configuration": {f"key{number}": 1 for number in range(100)}})

    await v3.put("", {"metadata": {"a": 1}, "configuration": {"one more": 1}}, status=422)

    assert (await v3.put("", {}))["metadata"] == {}


async def test_a_peer_keeps_the_settings_that_a_change_does_not_name(v3, api):
    async def stored():
        configuration = (await api.GetPeer(peer_id="ada")).peer.configuration
        return {field.name: value for field, value in configuration.ListFields()}

    changes = [{"observe_me": False}, {"time_zone": "Europe/Oslo"}]
    await asyncio.gather(*(v3.put("/peers/ada", {"configuration": change}) for change in changes))
    assert await stored() == changes[0] | changes[1]

    await v3.put("/peers/ada", {"configuration": {"observe_me": None}})
    assert await stored() == changes[1]

    await v3.put("/peers/ada", {"configuration": {}})
    assert await stored() == {}
