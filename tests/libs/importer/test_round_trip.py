"""Whatever the API accepts is exported and imported whole. The values lean on every limit."""

import json
import random
from contextlib import suppress
from datetime import UTC, datetime

import grpc
import pytest

from tests.libs.importer.sources import as_lines
from tests.libs.importer.test_export import entries

TEXTS = (
    *("I keep bees.", "Zoë \u2028\u0085 😀 \u202e", 'a "b" \\u0000 \x00 \r\n', "\ufeff x ", "=1+1"),
    *("password: hunter2hunter2 " * 1000, "語" * 25_000, "I like " + "x" * 190, "x" * 65_535),
)
NAMES = "ada", "telegram:7", "Zoë 😀", "a" * 512, "%2F", "-", "null"
TIMES = (
    datetime(1, 1, 2, tzinfo=UTC),
    datetime(1969, 12, 31, 23, 59, 59, 999_999, tzinfo=UTC),
    datetime(2024, 2, 29, tzinfo=UTC),
    datetime(9999, 12, 30, tzinfo=UTC),
)
METADATA = (
    {},
    {"ones": [1] * 32_000},
    {"large": [1e308] * 3000, "small": 5e-324, "whole": 10**40},
    {f"key {n}": text[:200] for n, text in enumerate(TEXTS * 11)},
    {"a": {"b": {"c": {"d": {"": [None, True, "\x00"]}}}}},
    {"keys": ["token=abcdefgh12345678"] * 2400},
)


def calls(dice, conclusions):
    """One of each kind of write."""

    def metadata():
        return json.dumps(dice.choice(METADATA), separators=(",", ":"))

    peer, other, session = dice.sample(NAMES, 3)
    text, label, at = dice.choice(TEXTS), dice.choice(TEXTS)[:100], dice.choice(TIMES)
    named = {"conclusion_id": dice.choice(conclusions or [""])}
    message = {"peer_id": peer, "content": text, "metadata_json": metadata(), "created_at": at}
    tool = {"calls": [{"id": "1", "name": "run", "arguments": json.dumps({"a": label})}]}
    note = {"observed_id": peer, "observer_id": other, "content": text, "valid_from": at}
    labels = {"attribute": label, "project": label, "cues": [label], "entities": [label]}
    return [
        ("UpdateWorkspace", {"metadata_json": metadata()}),
        ("EnsurePeer", {"peer_id": other, "metadata_json": metadata(), "display_name": label}),
        ("EnsureScope", {"scope_id": other, "metadata_json": metadata()}),
        ("EnsureSession", {"session_id": session, "metadata_json": metadata()}),
        ("ChangeMembers", {"session_id": session, "join": {other: {"observe_others": True}}}),
        ("AddMessages", {"session_id": session, "messages": [message]}),
        ("AddMessages", {"session_id": session, "messages": [{"peer_id": other, "tool": tool}]}),
        ("CreateConclusions", {"conclusions": [note | labels, note | {"expires_at": at}]}),
        ("SetCard", {"observer_id": peer, "lines": [label]}),
        dice.choice(
            [
                ("CorrectConclusion", named | {"content": text, "every_observer": True}),
                ("PinConclusion", named | {"in_every_context": True}),
                ("RetractConclusion", named),
                ("MergePeers", {"peer_id": peer, "merged_peer_id": other}),
            ]
        ),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 6))
async def test_what_was_accepted_comes_back(stack, api, through, tmp_path, seed):
    dice, accepted, copy = random.Random(seed), 0, stack.api()
    await api.EnsureWorkspace()
    for _ in range(8):
        listed = await api.ListConclusions(include_history=True)
        for rpc, fields in calls(dice, [conclusion.id for conclusion in listed.conclusions]):
            with suppress(grpc.aio.AioRpcError):
                await getattr(api, rpc)(**fields)
                accepted += 1
    await api.settle()
    await through(api, "export", first := tmp_path / "first.jsonl")
    # So that the copy can keep the ids.
    await api.receipt(await api.Forget(whole_workspace=True))

    await through(copy, "import", first)
    await copy.settle()
    await through(copy, "export", second := tmp_path / "second.jsonl")

    assert accepted > 55
    assert entries(second) == entries(first)


async def test_a_conclusions_history_comes_back(stack, api, through, tmp_path):
    async def history(api):
        (held,) = await api.beliefs("ada")
        changes = (await api.Explain(conclusion_id=held.id)).explanation.history
        return [(change.type, change.happened_at, change.other_content) for change in changes]

    await api.say("s", "ada", "I keep bees.")
    await api.settle()
    asked = {"conclusion_id": (await api.beliefs("ada"))[0].id, "content": "ada keeps wasps"}
    await api.PinConclusion(conclusion_id=(await api.CorrectConclusion(**asked)).conclusion.id)
    await through(api, "export", tmp_path / "e.jsonl")

    await through(copy := stack.api(), "import", tmp_path / "e.jsonl")

    assert await history(copy) == await history(api)
    assert {"correct", "pin"} <= {kind for kind, *_ in await history(copy)}


async def test_an_entry_that_cannot_be_restored_is_named(api, through, tmp_path):
    good = {"peer": {"id": "ada", "created_at": "2025-01-01T00:00:00Z"}}
    bad = {"peer": good["peer"] | {"id": "bo", "metadata_json": "[]"}}
    lines = {"peerage_export": {"version": 1}}, good, bad, {"end": {"entry_count": 2}}

    error = await through(api, "import", as_lines(tmp_path / "e.jsonl", *lines), fails=True)

    assert "The peer bo cannot be restored: metadata must be a JSON object" in error
