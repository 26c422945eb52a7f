"""Sends HTTP requests to a provider, and turns their failures into `ModelFailed`."""

import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import Any

import openai

from peerage_models.chat.model import Json, ModelFailed
from peerage_models.endpoint import Endpoint
from peerage_models.provider_errors import ProviderError

# Replies are read as they were sent, so a malformed one shows as one of these.
ODD_REPLY = (AttributeError, LookupError, TypeError, ValueError, RecursionError)
FAILURES = (ModelFailed, ProviderError, openai.OpenAIError, TimeoutError, *ODD_REPLY)


async def post_json(client: openai.AsyncOpenAI, path: str, body: Json) -> Any:
    """Raises ProviderError. The reply is untyped, as the client's types cost more than the call."""
    with _as_provider_errors():
        reply = json.loads(await client.post(path, body=body, cast_to=bytes))
    if error := reply.get("error"):
        raise ProviderError.inside_reply(error)
    return reply


async def post_for_chunks(
    client: openai.AsyncOpenAI, path: str, body: Json
) -> AsyncGenerator[Any, None]:
    """Raises ProviderError."""
    with _as_provider_errors():
        chunks = await client.post(
            path, body=body, cast_to=object, stream=True, stream_cls=openai.AsyncStream[object]
        )
        async with chunks:
            # An error, or the whole reply of a server that does not stream.
            if chunks.response.headers.get("content-type", "").startswith("application/json"):
                yield json.loads(await chunks.response.aread())
                return
            async for chunk in chunks:
                yield chunk


def timed_out(problem: Exception) -> bool:
    """Whether the request timed out after it was sent, and not while connecting."""
    connecting = type(problem.__cause__).__name__ == "ConnectTimeout"
    return isinstance(problem, TimeoutError | openai.APITimeoutError) and not connecting


def failure_of(problem: Exception, endpoint: Endpoint) -> ModelFailed:
    """The result leaves out the provider's own message, which may quote the prompt."""
    model = endpoint.model
    if isinstance(problem, ModelFailed):
        return problem
    if isinstance(problem, ProviderError) and problem.status != 200:
        failure = ModelFailed(
            f"Model {model} answered HTTP {problem.status}; {problem.advice}.", problem.retry_after
        )
        failure.rate_limited = problem.status == 429
        failure.may_be_the_text = problem.may_be_about_the_text
        return failure
    if timed_out(problem):
        return ModelFailed(f"Model {model} gave no answer in {endpoint.timeout:g} s.")
    if isinstance(problem, openai.APIConnectionError):
        return ModelFailed(f"Model {model} cannot be reached; check the base URL.")
    return ModelFailed(f"Model {model} sent a reply that is not in OpenAI's format.")


@contextmanager
def _as_provider_errors() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as refusal:
        # The client's own message leaves out Gemini's errors, which come in a list, and the
        # upstream provider's words that OpenRouter passes on.
        words = json.dumps(refusal.body, ensure_ascii=False)
        raise ProviderError(refusal.status_code, words, refusal.response.headers) from None
    except openai.APIError as problem:
        if problem.body:
            raise ProviderError.inside_reply(problem.body) from None
        raise
