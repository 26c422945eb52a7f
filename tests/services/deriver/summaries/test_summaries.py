import asyncio

import pytest

from peerage_models.tokens import count_tokens
from tests.harness.api import eventually, refused
from tests.harness.deriver_scripts import on, tell
from tests.harness.scripted_model import refusal

WORK = [
    ("ada", "I need to move billing to the new queue. Never touch the ledger table."),
    ("bot", "We decided to use NATS. The retry test fails on a timeout."),
    ("ada", "Which port does it use?"),
    ("bot", "It listens on 4222."),
    ("bot", "[Tool] Edited billing/queue.py"),
    ("bot", "I fixed the retry test timeout. The deploy is blocked on a certificate."),
    ("bot", "Two of five workers are moved so far. Next, move the invoice worker."),
    ("ada", "The staging cluster is in Frankfurt."),
]
NOTES = "Sure!\n**Goal:** Move billing\n\n### Blockers\n- None\n## Next Steps\n1. Move the worker"


def operas(start, stop):
    return [f"I like opera number {n}." for n in range(start, stop)]


def sections(summary):
    return {section.name: list(section.items) for section in summary.sections}


async def work(api):
    messages = [{"peer_id": peer, "content": content} for peer, content in WORK]
    await api.AddMessages(session_id="s", messages=messages)


async def summaries(api, **fields):
    await api.settle()
    return await api.GetSummaries(session_id="s", **fields)


async def test_with_no_model_summaries_roll_forward_as_extracts_within_their_size(api):
    await api.say("s", "ada", *operas(0, 19))
    assert not (await summaries(api)).HasField("short_summary")
    await api.say("s", "ada", *operas(19, 110))
    await api.settle()
    await api.say("s", "ada", *operas(110, 205))

    held = await summaries(api)
    short, long = held.short_summary, held.long_summary
    assert (short.last_position, short.model, long.last_position >= 180) == (200, "", True)
    assert short.token_count <= 1000 < long.token_count <= 4000
    assert "number 0." in short.content and "number 199." in short.content


async def test_a_model_folds_the_previous_summary_in_as_configured(model_api, model):
    configuration = {
        "language": "Welsh",
        "summary": {"custom_instructions": "Name every opera."},
        "ignore_patterns": ["number 7\\."],
    }
    await model_api.EnsureSession(session_id="s", configuration=configuration)
    model.on("deriver", "summarize_short", lambda call: f"Operâu ada: {call.user.split()[-1]}")
    model.on("deriver", "summarize_long", lambda call: "Operâu ada i gyd.")
    for start in (0, 20, 40):
        await model_api.say("s", "ada", *operas(start, start + 20))
        held = await summaries(model_api)

    first, second, _ = model.calls_to("deriver", "summarize_short")
    assert "Welsh" in first.system and "Name every opera." in first.system
    assert "number 7." not in first.user
    assert "Operâu ada: 19." in second.user and "number 19." not in second.user
    assert held.short_summary.content == "Operâu ada: 59."
    assert held.long_summary.content == "Operâu ada i gyd."


@pytest.mark.parametrize(
    ("reply", "cause"),
    [("她喜欢歌剧，" * 100, "loops"), ("I'm sorry, but I can't help with that.", "other than")],
    ids=["a loop", "a refusal"],
)
async def test_what_is_no_summary_is_rejected_and_the_previous_one_stays(
    model_api, model, reply, cause
):
    model.on("deriver", "summarize_short", lambda call: "ada likes operas by their numbers.")
    await model_api.say("s", "ada", *operas(0, 20))
    await model_api.settle()
    model.on("deriver", "summarize_short", lambda call: reply)
    await model_api.say("s", "ada", *operas(20, 40))

    async def failure_shows():
        return cause in str(await model_api.GetQueueStatus())

    await eventually(failure_shows)
    held = await model_api.GetSummaries(session_id="s")
    assert held.short_summary.content == "ada likes operas by their numbers."


@pytest.mark.slow
async def test_a_model_with_a_small_window_reads_everything_in_parts(start_stack, own_model):
    model = own_model
    model_api = (await start_stack(llm_base_url=model.url, llm_model="scripted")).api()
    read = []

    def summarize(call):
        room = call.body.get("max_tokens") or call.body["max_completion_tokens"]
        if count_tokens(call.system + call.user) + room > 1024:
            return refusal(400, "This model's maximum context length is 1024 tokens.")
        read.append(call.user)
        return "On each topic the weather was mild."

    model.on("deriver", "summarize_short", summarize)
    texts = [f"Topic {n}: " + "the weather was mild and " * 15 for n in range(20)]
    await model_api.say("s", "ada", *texts)

    assert (await summaries(model_api)).short_summary.model == "scripted"
    assert all(f"Topic {n}:" in "".join(read) for n in range(20))


async def test_summaries_are_hidden_and_rebuilt_when_a_message_is_deleted(api):
    written = await api.say("s", "ada", "I grow quillfern.", *operas(1, 60))
    assert "quillfern" in (await summaries(api)).long_summary.content
    assert "quillfern" in (await api.Compact(session_id="s")).summary.content

    deleted = await api.DeleteMessage(session_id="s", message_id=written.messages[0].id)
    assert "quillfern" not in str(await api.GetSummaries(session_id="s"))
    assert "quillfern" not in str(await api.Compact(session_id="s"))
    await api.receipt(deleted)

    rebuilt = await summaries(api)
    assert rebuilt.long_summary.last_position == 60 and "quillfern" not in str(rebuilt)


async def test_a_peer_gets_no_summary_of_what_was_said_before_they_joined(api):
    await api.say("s", "ada", *operas(0, 20))
    await api.say("s", "late", *operas(20, 40))

    assert (await summaries(api, witness_id="ada")).short_summary.last_position == 40
    assert not (await summaries(api, witness_id="late")).HasField("short_summary")


async def test_an_event_tells_when_summary_work_has_drained(api):
    await api.EnsureWorkspace()
    seen = []

    async def watch():
        async for reply in api.WatchEvents():
            seen.append((reply.event.type, *reply.event.ids))

    async def drained():
        await api.say("s", "ada", *operas(0, 20))
        await api.settle()
        return ("queue.empty", "summarize") in seen

    watching = asyncio.create_task(watch())
    try:
        await eventually(drained)
    finally:
        watching.cancel()
    assert ("summary.written",) in seen


async def test_with_no_model_compact_files_sentences_under_the_headings(api):
    await work(api)

    compacted = await api.Compact(session_id="s")

    assert sections(compacted.summary) == {
        "goal": ["ada: I need to move billing to the new queue."],
        "constraints": ["ada: Never touch the ledger table."],
        "done": ["[Tool] Edited billing/queue.py", "bot: I fixed the retry test timeout."],
        "current_state": ["bot: Two of five workers are moved so far."],
        "blockers": ["bot: The deploy is blocked on a certificate."],
        "decisions": ["bot: We decided to use NATS."],
        "resolved_questions": ["ada: Which port does it use? bot: It listens on 4222."],
        "files": ["billing/queue.py"],
        "critical_context": ["ada: The staging cluster is in Frankfurt."],
        "next_steps": ["bot: Next, move the invoice worker."],
    }
    assert (await summaries(api)).short_summary.content == compacted.summary.content


async def test_structured_rolling_summaries_keep_the_goal_however_long_the_work(api):
    await api.EnsureSession(session_id="s", configuration={"summary": {"structured": True}})
    await work(api)
    for start in range(0, 300, 100):
        await api.say("s", "bot", *(f"I renamed column {n}." for n in range(start, start + 100)))

    held = await summaries(api)
    assert held.short_summary.token_count <= 2000
    assert sections(held.short_summary)["done"][-1] == "bot: I renamed column 291."
    for summary in (held.short_summary, held.long_summary):
        assert sections(summary)["goal"] == ["ada: I need to move billing to the new queue."]


async def test_compact_keeps_the_newest_messages_and_pays_only_for_what_is_new(model_api, model):
    model.on("deriver", "summarize_structured", lambda call: NOTES)
    await work(model_api)

    first = await model_api.Compact(session_id="s", keep_messages=2)
    await model_api.Compact(session_id="s", keep_messages=2)
    await model_api.Compact(session_id="s")

    assert sections(first.summary) == {"goal": ["Move billing"], "next_steps": ["Move the worker"]}
    assert (first.summary.last_position, [m.position for m in first.messages]) == (6, [7, 8])
    _, later = model.calls_to("deriver", "summarize_structured")
    assert "Move billing" in later.user and "Frankfurt" in later.user and "NATS" not in later.user


async def test_compact_answers_with_extracts_and_the_cause_when_the_model_fails(model_api, model):
    await work(model_api)
    model.on("deriver", "summarize_structured", lambda call: "No headings here.")
    failed = await model_api.Compact(session_id="s")
    model.on("deriver", "summarize_structured", lambda call: asyncio.sleep(60))
    slow = await model_api.Compact(session_id="s", deadline=4)
    model.on("deriver", "summarize_structured", lambda call: NOTES)
    mended = await model_api.Compact(session_id="s")

    assert "headings" in failed.fallback_reason and "in time" in slow.fallback_reason
    assert "ledger" in failed.summary.content and "ledger" in slow.summary.content
    assert (mended.summary.model, mended.fallback_reason) == ("scripted", "")


async def test_compact_names_bad_input_and_has_no_summary_for_an_empty_session(api):
    await api.EnsureSession(session_id="s")

    assert not (await api.Compact(session_id="s")).HasField("summary")
    with refused("INVALID_ARGUMENT", "keep_messages"):
        await api.Compact(session_id="s", keep_messages=101)


async def test_messages_and_summaries_are_read_as_of_a_time(api):
    for text, month in (("I keep bees.", 1), ("I play the tuba.", 6)):
        await tell(api, "ada", text, on(month))
        await api.Compact(session_id="s")

    listed = await api.ListMessages(session_id="s", as_of=on(3))
    summary = (await api.GetSummaries(session_id="s", as_of=on(3))).short_summary

    assert [message.content for message in listed.messages] == ["I keep bees."]
    assert summary.last_position == 1
