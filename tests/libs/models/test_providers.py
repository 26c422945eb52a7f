"""Each provider, as its mock plays it. `mocks.py` names the pages that each one follows."""

import pytest

from peerage_context.embedders.remote import RemoteEmbedder
from peerage_deriver.extraction.extractor import Extractor
from peerage_deriver.reply_limit import ReplyLimiter
from peerage_dialectic.evidence.tools import tool_definitions
from peerage_domain.configuration import effective
from peerage_models.chat.model import InputRefused, ModelFailed, Prompt, PromptTooLong
from peerage_runtime.models.endpoints import embedding_endpoint
from peerage_runtime.settings import Task
from tests.harness.windows import window_from
from tests.libs.models import mocks
from tests.libs.models.mocks import ANSWER, EVERY, FLAGGED, HOSTED

QUESTION = Prompt.of("Answer.", "Where does she live? " * 20, 400)


def each(providers):
    return pytest.mark.parametrize("provider", providers, indirect=True)


async def reply_to(model, prompt, stream):
    if not stream:
        return await model.complete(prompt)
    *pieces, reply = [step async for step in model.stream(prompt)]
    assert "".join(pieces) == reply.text
    return reply


async def notes_on(models, talk):
    extractor = Extractor(ReplyLimiter(models.for_task(Task.EXTRACT)))
    parts = await extractor.extract(window_from(talk), [], effective("{}"))
    return [note.draft.statement.content for part in parts for note in part.notes]


@pytest.mark.slow
@each(EVERY)
async def test_it_learns_answers_with_tools_and_counts_as_the_provider_does(provider, start_stack):
    api = (await start_stack(**provider.settings())).api()
    await api.say("s", "ada", "I live in Oslo.")
    await api.settle()
    (belief,) = await api.beliefs("ada")
    assert belief.model == provider.model

    asked = {"observer_id": "ada", "reasoning_level": "REASONING_LEVEL_MAX"}
    steps = [step async for step in api.Chat(query="Where does ada live?", **asked)]

    answer, pieces = steps[-1].answer, [step.delta for step in steps if step.delta]
    assert (answer.text, "".join(pieces), answer.shortfall) == (ANSWER, ANSWER, 0)
    assert provider.calls[-1].body["stream"]
    assert ("grep_messages" in [call.name for call in answer.tool_calls]) == provider.has_tools
    total = (await api.GetUsage()).total
    assert {name: getattr(total, name) for name in provider.billed} == provider.billed


@each(EVERY)
async def test_notes_are_extracted_at_the_first_try_with_no_step_down(provider, models_from):
    models = models_from(**provider.settings())

    assert len(await notes_on(models, "ada: I keep bees.")) == 1
    assert models.step_downs() == []


@pytest.mark.parametrize("stream", [False, True])
@each(EVERY)
async def test_a_short_reply_has_room_to_think_and_every_token_is_counted(
    provider, models_from, stream
):
    model = models_from(**provider.settings()).for_task(Task.MINIMAL)

    first = await reply_to(model, QUESTION, stream)
    assert first.text == ANSWER
    assert {name: getattr(first, name) for name in provider.billed} == provider.billed

    provider.calls.clear()
    second = await reply_to(model, QUESTION, stream)
    assert second.cached_tokens == provider.cached
    if type(provider) in HOSTED:
        assert (second.thinking_tokens, len(provider.calls)) == (provider.thinking, 1)


@each([*HOSTED, mocks.LMStudio])
async def test_a_tool_call_is_sent_back_with_its_thought_signature(provider, models_from):
    model = models_from(**provider.settings()).for_task(Task.HIGH)
    tools = tool_definitions()

    turn = (await model.complete(Prompt(QUESTION.messages, 400, tools=tools))).turn
    result = {"role": "tool", "tool_call_id": turn["tool_calls"][0]["id"], "content": "Oslo"}
    reply = await model.complete(Prompt([*QUESTION.messages, turn, result], 400, tools=tools))

    assert reply.text == ANSWER and "tools" in provider.calls[-1].body


@pytest.mark.parametrize(
    ("provider", "kind"),
    [
        (mocks.OpenAI, "no_thinking_with_tools"),
        (mocks.Ollama, "no_tools"),
        (mocks.VLLM, "no_tools"),
    ],
    indirect=["provider"],
)
async def test_a_step_down_is_logged_and_announced_once(provider, kind, models_from, caplog):
    models = models_from(**provider.settings())

    for _ in range(2):
        prompt = Prompt(QUESTION.messages, 400, tools=tool_definitions())
        await models.for_task(Task.HIGH).complete(prompt)

    (step_down,) = models.step_downs()
    assert (step_down.model, step_down.kind) == (provider.model, kind)
    assert models.step_downs() == [step_down]
    assert caplog.messages.count(step_down.description) == 1


@pytest.mark.parametrize("stream", [False, True])
@each(HOSTED)
async def test_flagged_text_is_told_from_an_outage(provider, models_from, stream):
    models = models_from(**provider.settings())
    model, schema = models.for_task(Task.LOW), None if stream else {"type": "object"}

    with pytest.raises(InputRefused) as refused:
        await reply_to(model, Prompt.of("Answer.", f"I say {FLAGGED}.", 400, schema), stream)
    assert FLAGGED not in str(refused.value) and models.step_downs() == []

    provider.is_busy = True
    with pytest.raises(ModelFailed, match=r"HTTP [45]29") as busy:
        await reply_to(model, QUESTION, stream)
    assert (type(busy.value), busy.value.retry_after) == (ModelFailed, provider.wait)


@each(HOSTED)
async def test_a_wrong_key_is_not_taken_for_refused_text(provider, models_from):
    models = models_from(**provider.settings() | {"llm_api_key": "wrong"})

    with pytest.raises(ModelFailed, match="check the API key") as failed:
        await notes_on(models, "ada: I keep bees.")

    assert type(failed.value) is ModelFailed and models.step_downs() == []


@pytest.mark.parametrize("stream", [False, True])
@each([*HOSTED, mocks.VLLM, mocks.LMStudio])
async def test_a_prompt_that_is_too_long_is_recognized(provider, models_from, stream):
    provider.window = 300

    with pytest.raises(PromptTooLong):
        await reply_to(models_from(**provider.settings()).for_task(Task.LOW), QUESTION, stream)


HIVES = "\n".join(f"ada: I keep hive number {n} behind the old barn." for n in range(240))


@pytest.mark.parametrize("window", [4096, 4500])
@each([mocks.Ollama, mocks.LaterOllama])
async def test_a_prompt_that_ollama_cut_is_noticed_and_read_again_in_parts(
    provider, models_from, window
):
    provider.window = window
    models = models_from(**provider.settings())

    assert len(await notes_on(models, HIVES)) == 240

    (step_down,) = models.step_downs()
    assert step_down.kind == "smaller_window" and "OLLAMA_CONTEXT_LENGTH" in step_down.description
    assert sum(mocks.prompt_tokens(call.body) > window for call in provider.calls) == 1


@each([mocks.Ollama])
async def test_with_a_window_set_every_prompt_and_its_reply_fit(provider, models_from):
    models = models_from(**provider.settings(), llm_window_tokens=4096)

    assert len(await notes_on(models, HIVES)) == 240

    sizes = [mocks.prompt_tokens(call.body) + call.body["max_tokens"] for call in provider.calls]
    assert max(sizes) <= 4096 and models.step_downs() == []


@each([mocks.Ollama])
async def test_an_answer_streamed_from_a_cut_prompt_is_a_failure(provider, models_from):
    model = models_from(**provider.settings()).for_task(Task.LOW)
    await reply_to(model, QUESTION, stream=True)
    long = Prompt.of("Answer.", "Where does she live? " * 1000, 400)

    with pytest.raises(ModelFailed, match="only part of the prompt"):
        await reply_to(model, long, stream=True)
    with pytest.raises(PromptTooLong):
        await reply_to(model, long, stream=True)
    assert len(provider.calls) == 2


@each([mocks.Gemini])
async def test_gemini_embeds_a_hundred_texts_at_a_time(provider, settings_from):
    settings = settings_from(
        embedding_provider="gemini", embedding_base_url=provider.root, embedding_model="m"
    )
    embedder = RemoteEmbedder(embedding_endpoint(settings))

    vectors = await embedder.embed([str(n) for n in range(250)])
    await embedder.close()

    assert [round(y / x) for x, y in vectors] == list(range(250))
    assert list(map(len, provider.calls)) == [100, 100, 50]
