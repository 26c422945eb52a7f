"""Opt-in: the same stories, told to a real model. Run with -s to read what it concluded."""

import os

import pytest

from peerage.v1 import conclusions_pb2 as pb
from tests.harness.deriver_scripts import gather, on

URL = os.environ.get("PEERAGE_TEST_LLM_BASE_URL")
pytestmark = [
    pytest.mark.real_model,
    pytest.mark.skipif(not URL, reason="PEERAGE_TEST_LLM_BASE_URL is not set"),
    pytest.mark.timeout(1800),
]


@pytest.fixture
async def api(start_stack):
    stack = await start_stack(
        llm_base_url=URL,
        llm_model=os.environ["PEERAGE_TEST_LLM_MODEL"],
        llm_timeout_seconds=600,
        deriver_concurrency=1,
    )
    return stack.api()


async def settle(api):
    waited = await api.WaitForMemory(timeout_seconds=900)
    assert waited.ready, waited.failures


async def held(api, observed, observer=None):
    for belief in await api.beliefs(observed, observer, include_history=True):
        state = "replaced" if belief.replaced_by_id else "current"
        labels = (
            pb.Origin.Name(belief.origin),
            pb.Level.Name(belief.level),
            pb.Kind.Name(belief.kind),
        )
        print(belief.observer_id, state, *labels, repr(belief.content))
    return await api.beliefs(observed, observer)


async def test_fedora_replaces_debian_in_either_order(api):
    story = [("My laptop runs Debian.", on(1)), ("I replaced Debian with Fedora.", on(6))]
    for peer, told in (("u1", story), ("u2", story[::-1])):
        for text, when in told:
            await api.say(peer, peer, text, created_at=when)
            await settle(api)

    for current in [await held(api, "u1"), await held(api, "u2")]:
        assert current
        assert all("Fedora" in belief.content for belief in current)


async def test_sally_keeps_the_basket_and_anne_the_box(api):
    await gather(api, "sally", "anne")
    await api.say("s", "anne", "The key is in the basket.")
    await api.ChangeMembers(session_id="s", leave=["sally"])
    await api.say("s", "anne", "I moved the key to the box.")
    await settle(api)

    sally, anne = await held(api, "anne", "sally"), await held(api, "anne")
    assert {"basket" in b.content and "box" not in b.content for b in sally} == {True}
    assert {"box" in belief.content for belief in anne} == {True}


async def test_a_conversation_is_distilled_under_the_right_speaker(api):
    talk = [
        ("ines", "Hi there. I run a small bakery in Porto. I am allergic to sesame."),
        ("bot", "Noted. What do you need today?"),
        (
            "ines",
            "Rerun the price list. My brother Rui does the deliveries. Always answer briefly.",
        ),
    ]
    messages = [{"peer_id": peer, "content": text} for peer, text in talk]
    await api.AddMessages(session_id="s", messages=messages)
    await settle(api)
    await api.ScheduleDream(observer_id="ines")
    await settle(api)

    beliefs = await held(api, "ines")
    print("ungrounded:", (await api.GetQueueStatus()).ungrounded_count)
    extracted = [b for b in beliefs if (b.origin, b.level) == (pb.ORIGIN_MODEL, pb.LEVEL_EXPLICIT)]
    assert len(extracted) >= 2
    assert {source.peer_id for belief in extracted for source in belief.sources} == {"ines"}
