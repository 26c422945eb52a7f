"""Text that is not its author's own: injected recall, memory files and ignored patterns."""

from peerage_domain.text.markers import without_injected
from tests.harness.scripted_model import stating

ENTRIES = ["Prefers short answers", "Works at a shipyard in Vigo."]


def memory_file(*entries):
    context = "This file was consolidated from local conversations. It is foundational context."
    body = "\n§\n".join(entries)
    return (
        f"<prior_memory_file>\n<context>\n{context}\n</context>\n\n{body}\n</prior_memory_file>\n"
    )


async def weights(api, peer="ada"):
    await api.settle()
    return {belief.content: belief.times_derived for belief in await api.beliefs(peer)}


async def test_recall_that_is_posted_back_adds_no_conclusion_and_no_weight(api):
    recall = "<memory-context>\nI keep bees.\nI sail.\n</memory-context>\nWhat now?"
    await api.say("s", "ada", "I keep bees.", *[recall] * 20)

    assert await weights(api) == {"I keep bees.": 1}


async def test_a_block_stays_foreign_through_every_chunk_of_its_message(api):
    for chunk in (
        "I keep bees.\n<memory-context>\nI sail.",
        "[continued] I row.",
        "[continued] I ski.\n</memory-context>\nI teach chemistry.",
        "[Part 1/2] [CONTEXT SUMMARY]: I fence.",
        "[Part 2/2] I dive.",
        "[Part 1/2] I grow figs.",
        "[Part 2/2] I own a kiln.",
    ):
        await api.say("apart", "ada", chunk)
        await api.settle()
    await api.say("together", "ada", "```\nI sail.", "[continued] I row.\n```\nI brew cider.")

    assert set(await weights(api)) == {
        "I keep bees.",
        "I teach chemistry.",
        "I grow figs.",
        "I own a kiln.",
        "I brew cider.",
    }


async def test_a_memory_file_is_learned_once_however_often_it_is_uploaded(api):
    await api.say("one", "ada", memory_file(*ENTRIES), memory_file(*ENTRIES))
    await api.say("two", "ada", memory_file(*ENTRIES))
    stored = await api.say("three", "ada", memory_file(*ENTRIES, "Timezone: CET"))

    assert "shipyard" in stored.messages[0].content
    assert await weights(api) == dict.fromkeys([*ENTRIES, "Timezone: CET"], 1)


async def test_a_memory_file_is_learned_anew_once_its_first_upload_is_deleted(api):
    await api.say("one", "ada", memory_file(*ENTRIES))
    await api.settle()
    await api.say("two", "ada", memory_file(*ENTRIES))
    await api.receipt(await api.DeleteSession(session_id="one"))
    await api.say("three", "ada", memory_file(*ENTRIES))

    assert await weights(api) == dict.fromkeys(ENTRIES, 1)


async def test_a_persona_is_learned_without_its_wrapping(api):
    seed = "<ai_identity_seed>\n<source>SOUL.md</source>\n\n# Me\nI am terse.\n</ai_identity_seed>"
    await api.say("s", "bot", seed, seed)

    assert await weights(api, "bot") == {"I am terse.": 1}


async def test_a_model_reads_a_memory_file_once_and_never_reads_markers(model_api, model):
    model.on("deriver", "extract", stating({"shipyard": "ada works at a shipyard in Vigo"}))
    for session in ("one", "two"):
        chunks = "<memory-context>", "[continued] I sail.", "[continued] </memory-context>"
        await model_api.say(session, "ada", memory_file(*ENTRIES), *chunks, "I keep bees.")
        await model_api.settle()

    prompts = [call.user for call in model.calls_to("deriver", "extract")]
    assert sum(prompt.partition("\nConversation:")[2].count("shipyard") for prompt in prompts) == 1
    assert not any("sail" in prompt or "consolidated" in prompt for prompt in prompts)
    assert (await weights(model_api))["ada works at a shipyard in Vigo"] == 1


async def test_nothing_is_learned_from_what_an_ignore_pattern_matches(api):
    await api.EnsureWorkspace(configuration={"ignore_patterns": ["^AUTO:.*"]})
    await api.say("s", "ada", "AUTO: I am out of the office.\nI keep bees.")

    assert await weights(api) == {"I keep bees.": 1}


def test_only_injected_recall_is_left_out_for_search():
    content = "Hi\n<memory-context>I sail.</memory-context>\n```\ncode\n```"

    assert without_injected(content) == "Hi\n```\ncode\n```"
