"""The checks of chat models. Each is called alone, so that no fallback hides a failure."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

from peerage_cli.doctor.model_check import check_extraction
from peerage_cli.doctor.ollama import loaded_window
from peerage_cli.doctor.results import CheckResult, any_failed
from peerage_cli.doctor.verdict import verdict_on
from peerage_domain.errors import ModelUnavailable, StartupError
from peerage_models.chat.model import Prompt
from peerage_models.chat.openai_model import OpenAIChat
from peerage_models.endpoint import Endpoint
from peerage_runtime.models.endpoints import chat_endpoints
from peerage_runtime.settings import Settings, Task

# It holds the instructions, a full window of conversation and the notes on it.
GOOD_WINDOW_TOKENS = 8192

_WITHOUT_TOOLS = {Task.EXTRACT, Task.RECONCILE, Task.SUMMARIZE, Task.DREAM}
_QUESTION = (
    {"role": "system", "content": "This is a connection test."},
    {"role": "user", "content": "Reply with the word ok."},
)
_TOOL = {
    "type": "function",
    "function": {
        "name": "search",
        "description": "Searches memory.",
        "parameters": {"type": "object", "properties": {"query": {"type": "string"}}},
    },
}


async def check_chat_models(settings: Settings) -> list[CheckResult]:
    """One call at a time, because a local server makes the others wait until they time out."""
    try:
        parts = list(_parts(settings))
        untried = chat_endpoints(settings, Task.EXTRACT)[:1]
    except StartupError as problem:
        return [CheckResult("Chat model", "failed", str(problem))]
    results = []
    if not settings.llm_model:
        advice = "None, so memory is people's own sentences. Run `peerage init` to set one."
        results.append(CheckResult("Chat model", "note", advice))
    for part, endpoint, task in parts:
        async with open_model(endpoint) as model:
            own = [await _check_reply(part, model, task)]
            if on_trial := endpoint in untried and not any_failed(own):
                own += await check_extraction(model, endpoint, settings)
                untried.clear()
            own += check_limits(model, endpoint, await loaded_window(endpoint))
            results += [*own, verdict_on(endpoint.model, own)] if on_trial else own
    return results


@asynccontextmanager
async def open_model(endpoint: Endpoint) -> AsyncIterator[OpenAIChat]:
    model = OpenAIChat(endpoint)
    try:
        yield model
    finally:
        await model.close()


def check_limits(model: OpenAIChat, endpoint: Endpoint, window: int) -> list[CheckResult]:
    """Reports what the model lacks. `window` is the size that its server reports, or 0."""
    results = [CheckResult("Step down", "note", found.description) for found in model.step_downs]
    if not window:
        return results
    size = f"{endpoint.quirks.title} gives {endpoint.model} {window:,} tokens"
    if endpoint.window_tokens not in (0, window):
        detail = f"{size}, but window_tokens is {endpoint.window_tokens:,}. Run `peerage init`."
        return [*results, CheckResult("Window", "note", detail)]
    if window < GOOD_WINDOW_TOKENS:
        detail = f"{size}, so prompts are split. {endpoint.quirks.window_advice}"
        return [*results, CheckResult("Window", "note", detail)]
    return [*results, CheckResult("Window", "ok", f"{size}.")]


def _parts(settings: Settings) -> Iterator[tuple[str, Endpoint, Task]]:
    shared = chat_endpoints(settings.model_copy(update={"models": {}}), Task.LOW)
    for part, endpoint in zip(("Chat model", "Fallback model"), shared, strict=False):
        yield part, endpoint, Task.LOW
    for task, own in settings.models.items():
        first, *fallback = chat_endpoints(settings, task)
        yield f"Model for {task}", first, task
        if own.fallback_model:
            yield f"Fallback for {task}", fallback[0], task


async def _check_reply(part: str, model: OpenAIChat, task: Task) -> CheckResult:
    tools = () if task in _WITHOUT_TOOLS else (_TOOL,)
    try:
        reply = await model.complete(Prompt(_QUESTION, 200, tools=tools))
    except ModelUnavailable as problem:
        return CheckResult(part, "failed", str(problem))
    return CheckResult(part, "ok", f"{reply.model} answers.")
