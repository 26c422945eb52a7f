"""Loopback servers that behave as each provider says that it does.

Each class names its sources. No hosted provider was called to make them. They state each
provider's rules themselves, and take nothing from Peerage's table of providers.
"""

import json
from collections import Counter

from aiohttp import web

from peerage_models.tokens import count_tokens
from tests.harness.scripted_model import Call, restating

KEY = "the-right-key"
FLAGGED = "forbiddenword"
ANSWER = "She lives in Oslo [1]."
CACHED = 64


def events(*chunks):
    lines = (c if isinstance(c, str) else f"data: {json.dumps(c)}" for c in chunks)
    return web.Response(
        text="".join(f"{line}\n\n" for line in lines), content_type="text/event-stream"
    )


def delta(text=None, finish_reason=None):
    said = {} if text is None else {"content": text}
    return {"choices": [{"index": 0, "delta": said, "finish_reason": finish_reason}]}


def prompt_tokens(body):
    return sum(count_tokens(message.get("content") or "") + 5 for message in body["messages"])


class Mock:
    """What all providers share. `billed` is its own count of the tokens that it has charged."""

    name = model = key_variable = path = ""
    # Tokens that it thinks for before each reply. They count against the reply's limit.
    thinking = 0
    window = 200_000
    enforces_schema = has_tools = True
    cached = CACHED
    # The seconds that its `busy` reply asks a caller to wait.
    wait = 20

    async def __aenter__(self):
        self.calls, self.billed, self.is_busy = [], Counter(), False
        app = web.Application()
        app.router.add_post(f"{self.path}/chat/completions", self._chat)
        app.router.add_post(f"{self.path}/embeddings", self.embeddings)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.root = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def settings(self):
        """All that a user gives. The address has no path, and the key is in its usual variable."""
        named = {"llm_provider": self.name, "llm_model": self.model, "llm_base_url": self.root}
        return named | ({self.key_variable: KEY} if self.key_variable else {})

    def error(self, status, message, headers=None, **fields):
        error = {"message": message, "type": "invalid_request_error", "code": None, **fields}
        return web.json_response({"error": error}, status=status, headers=headers)

    def is_authorized(self, request):
        return not self.key_variable or request.headers["Authorization"] == f"Bearer {KEY}"

    def bad_key(self):
        return self.error(401, "Incorrect API key provided.", code="invalid_api_key")

    def busy(self):
        return self.error(429, "Rate limit reached.", {"retry-after": "20"})

    def too_long(self, body):
        return self.error(400, f"This model's maximum context length is {self.window} tokens.")

    def flagged(self, body):
        """Its reply to a prompt that it will not serve."""

    def objection(self, body):
        """Its reply to a request whose form it does not take."""

    def room(self, body):
        return body.get("max_completion_tokens") or body["max_tokens"]

    def thinks_for(self, body):
        return 0 if body.get("reasoning_effort") == "none" else self.thinking

    def read(self, body):
        return prompt_tokens(body)

    def usage(self, read, written, thought):
        return {
            "prompt_tokens": read,
            "completion_tokens": written + thought,
            "total_tokens": read + written + thought,
            "prompt_tokens_details": {"cached_tokens": min(read, self.cached)},
            "completion_tokens_details": {"reasoning_tokens": thought},
        }

    def message(self, message, body):
        return message

    def chunks(self, pieces, last, usage):
        return [*pieces, last, *([{"choices": [], "usage": usage}] if usage else [])]

    def whole(self, body, choice, usage=None):
        if not body.get("stream"):
            return web.json_response({"choices": [{"index": 0, **choice}], "usage": usage})
        text = choice.get("message", {}).get("content") or ""
        pieces = [delta(text[at : at + 4]) for at in range(0, len(text), 4)]
        asked = body.get("stream_options", {}).get("include_usage")
        last = delta(finish_reason=choice["finish_reason"])
        return events(*self.chunks(pieces, last, usage if asked else None), "data: [DONE]")

    async def embeddings(self, request):
        raise web.HTTPNotFound

    async def _chat(self, request):
        body = await request.json()
        self.calls.append(call := Call(body, dict(request.headers)))
        refusals = [
            None if self.is_authorized(request) else self.bad_key(),
            self.busy() if self.is_busy else None,
            self.objection(body),
            self.too_long(body) if prompt_tokens(body) + self.room(body) > self.window else None,
            self.flagged(body) if FLAGGED in call.user else None,
        ]
        refusal = next((found for found in refusals if found is not None), None)
        return self._answer(call) if refusal is None else refusal

    def _answer(self, call):
        body, message = call.body, self._said(call)
        read, thought = self.read(body), min(self.thinks_for(body), self.room(body))
        written = count_tokens(message["content"] or "a tool call")
        finish_reason = "tool_calls" if "tool_calls" in message else "stop"
        if thought + written > self.room(body):
            message, written, finish_reason = {"content": ""}, 0, "length"
        self.billed.update(input_tokens=read, output_tokens=written + thought)
        message = self.message({"role": "assistant", **message}, body)
        choice = {"message": message, "finish_reason": finish_reason}
        return self.whole(body, choice, self.usage(read, written, thought))

    def _said(self, call):
        """It writes the JSON that was wanted only if it was told the schema."""
        schema = call.system
        if self.enforces_schema:
            schema += json.dumps(call.body.get("response_format"))
        if '"notes": {"type": "array"' in schema:
            return {"content": json.dumps(restating(call))}
        if '"searches": {"type": "array"' in schema:
            return {"content": '{"searches": ["home"]}'}
        if "tools" in call.body and call.body["messages"][-1]["role"] != "tool":
            function = {"name": "grep_messages", "arguments": '{"text": "Oslo"}'}
            calls = [{"id": "call_1", "type": "function", "function": function}]
            return {"content": None, "tool_calls": calls}
        return {"content": ANSWER}


def turns_with_calls(body):
    return [message for message in body["messages"] if message.get("tool_calls")]


class OpenAI(Mock):
    """A recent GPT model.

    https://developers.openai.com/api/docs/guides/reasoning
    https://github.com/openai/openai-openapi/issues/541
    The `openai` package's types for chat completions and their usage
    """

    name, model, key_variable, path = "openai", "gpt-5.6", "OPENAI_API_KEY", "/v1"
    thinking = 3500

    def objection(self, body):
        if "max_tokens" in body:
            return self.error(400, "Unsupported parameter: 'max_tokens'.", param="max_tokens")
        if "tools" in body and body.get("reasoning_effort") != "none":
            words = "Function tools with reasoning_effort are not supported for this model."
            return self.error(400, words, param="reasoning_effort")
        if body.get("temperature", 1) != 1:
            return self.error(400, "Unsupported value: 'temperature'.", param="temperature")
        return None

    def flagged(self, body):
        return self.error(400, "Invalid prompt: it was flagged.", code="invalid_prompt")


class Azure(OpenAI):
    """https://learn.microsoft.com/en-us/azure/foundry/openai/api-version-lifecycle
    https://learn.microsoft.com/en-gb/azure/foundry/openai/concepts/content-streaming
    https://learn.microsoft.com/en-us/microsoft-cloud/dev/dev-proxy/concepts/azure-openai-429-token-rate-limit
    """

    name, model, key_variable, path = "azure", "my-deployment", "AZURE_OPENAI_API_KEY", "/openai/v1"

    def is_authorized(self, request):
        return request.headers.get("api-key") == KEY

    def busy(self):
        return self.error(429, "Rate limit is exceeded.", {"retry-after-ms": "20000"})

    def flagged(self, body):
        inner = {"code": "ResponsibleAIPolicyViolation"}
        return self.error(400, "It was filtered.", code="content_filter", innererror=inner)

    def chunks(self, pieces, last, usage):
        """Its filter sends chunks of its own, with no choice or no delta."""
        opening = {"choices": [], "prompt_filter_results": [{"prompt_index": 0}]}
        late = {"choices": [{"index": 0, "finish_reason": None, "content_filter_results": {}}]}
        return [opening, *super().chunks(pieces, last, usage), late]


class DatedAzure(Azure):
    """The same pages, for the API that has the deployment in its path and a date in its query."""

    path = "/openai/deployments/my-deployment"

    def settings(self):
        url = f"{self.root}{self.path}/chat/completions?api-version=2024-10-21"
        return {"llm_base_url": url, "llm_model": self.model, "llm_api_key": KEY}

    def is_authorized(self, request):
        if request.query.get("api-version") != "2024-10-21":
            raise web.HTTPNotFound
        return super().is_authorized(request)


class Anthropic(Mock):
    """https://platform.claude.com/docs/en/api/openai-sdk
    https://platform.claude.com/docs/en/api/errors
    """

    name, model, key_variable, path = "anthropic", "claude", "ANTHROPIC_API_KEY", "/v1"
    enforces_schema, cached = False, 0

    def objection(self, body):
        if "temperature" in body:
            return self.error(400, "`temperature` is deprecated for this model.")
        return None

    def busy(self):
        return self.error(529, "Overloaded", {"retry-after": "20"}, type="overloaded_error")

    def too_long(self, body):
        return self.error(400, f"prompt is too long: more tokens > {self.window} maximum")

    def flagged(self, body):
        return self.error(400, "Output blocked by content filtering policy")

    def usage(self, read, written, thought):
        details = dict.fromkeys(("prompt_tokens_details", "completion_tokens_details"))
        return super().usage(read, written, thought) | details


class Gemini(Mock):
    """https://ai.google.dev/gemini-api/docs/openai
    https://ai.google.dev/gemini-api/docs/thought-signatures

    Its errors, its usage and its limit of 100 texts are as its users have recorded them.
    """

    name, model, key_variable = "gemini", "gemini-3-flash-preview", "GEMINI_API_KEY"
    path, thinking = "/v1beta/openai", 3500
    signature = {"google": {"thought_signature": "c2lnbmVk"}}  # noqa: RUF012

    def error(self, status, message, **fields):
        error = {"code": status, "message": message, "status": "INVALID_ARGUMENT", **fields}
        return web.json_response([{"error": error}], status=status)

    def bad_key(self):
        return self.error(400, "API key not valid. Please pass a valid API key.")

    def busy(self):
        return self.error(429, "You exceeded your current quota.", details=[{"retryDelay": "20s"}])

    def too_long(self, body):
        return self.error(400, "The input token count exceeds the maximum number of tokens.")

    def flagged(self, body):
        return self.whole(body, {"finish_reason": "content_filter: PROHIBITED_CONTENT"})

    def objection(self, body):
        if '{"enum"' in json.dumps(body.get("response_format")):
            return self.error(400, "response_schema.enum: only allowed for STRING type")
        calls = (turn["tool_calls"][0] for turn in turns_with_calls(body))
        if any(call.get("extra_content") != self.signature for call in calls):
            return self.error(400, "Function call is missing a thought_signature.")
        return None

    def message(self, message, body):
        for call in message.get("tool_calls", [])[:1]:
            call["extra_content"] = self.signature
        return message

    def usage(self, read, written, thought):
        usage = super().usage(read, written, thought) | {"completion_tokens": written}
        del usage["completion_tokens_details"]
        return usage

    def chunks(self, pieces, last, usage):
        return [chunk | {"usage": usage} for chunk in [*pieces, last]]

    async def embeddings(self, request):
        self.calls.append(texts := (await request.json())["input"])
        if len(texts) > 100:
            return self.error(400, "at most 100 requests can be in one batch")
        items = [{"index": at, "embedding": [1.0, float(text)]} for at, text in enumerate(texts)]
        del items[0]["index"]
        return web.json_response({"data": items})


class OpenRouter(Mock):
    """A thinking model that has no structured output.

    https://openrouter.ai/docs/api_reference/overview
    https://openrouter.ai/docs/api_reference/errors-and-debugging
    """

    name, model, key_variable, path = "openrouter", "maker/model", "OPENROUTER_API_KEY", "/api/v1"
    thinking, enforces_schema = 3500, False
    wait = None
    details = ({"type": "reasoning.encrypted", "data": "c2lnbmVk"},)

    def error(self, status, message, **fields):
        error = {"code": status, "message": message, "metadata": fields}
        return web.json_response({"error": error}, status=status)

    def busy(self):
        """Once a model has been chosen, the status is 200 whatever happens."""
        error = {"code": 429, "message": "Rate limit exceeded"}
        if self.calls[-1].body.get("stream"):
            return events(delta("", "error") | {"error": error})
        return web.json_response({"error": error})

    def too_long(self, body):
        return self.error(400, "Provider returned error", raw="prompt is too long")

    def flagged(self, body):
        return self.error(403, "Your input was flagged", flagged_input=FLAGGED, reasons=["other"])

    def objection(self, body):
        if any(turn.get("reasoning_details") != [*self.details] for turn in turns_with_calls(body)):
            return self.error(400, "Provider returned error")
        return None

    def message(self, message, body):
        return message | {"reasoning": "Let me see.", "reasoning_details": self.details}

    def chunks(self, pieces, last, usage):
        return [": OPENROUTER PROCESSING", *super().chunks(pieces, last, usage)]


class Local(Mock):
    path, cached, window = "/v1", 0, 4096

    def usage(self, read, written, thought):
        usage = super().usage(read, written, thought)
        return {name: count for name, count in usage.items() if not name.endswith("_details")}


class Ollama(Local):
    """https://github.com/ollama/ollama/issues/8099"""

    name, model, has_tools = "ollama", "gemma3", False

    def objection(self, body):
        return self.error(400, "gemma3 does not support tools") if "tools" in body else None

    def too_long(self, body):
        return None

    def read(self, body):
        return min(prompt_tokens(body), self.window)

    def _said(self, call):
        is_cut = prompt_tokens(call.body) > self.window
        return {"content": '{"notes": []}'} if is_cut else super()._said(call)


class LaterOllama(Ollama):
    """https://github.com/ollama/ollama/issues/17427"""

    def read(self, body):
        return self.window // 2 + 2 if prompt_tokens(body) > self.window else prompt_tokens(body)


class VLLM(Local):
    """Started without --enable-auto-tool-choice.

    https://github.com/vllm-project/vllm/issues/20409
    """

    name, model, key_variable, has_tools = "vllm", "Qwen/Qwen3-8B", "VLLM_API_KEY", False
    thinking, window = 1200, 8192

    def error(self, status, message, **_):
        error = {"object": "error", "message": message, "code": status}
        return web.json_response(error, status=status)

    def objection(self, body):
        words = '"auto" tool choice requires --enable-auto-tool-choice'
        return self.error(400, words) if "tools" in body else None

    def message(self, message, body):
        return message | {"reasoning": "Let me see."}


class LMStudio(Local):
    """https://github.com/lmstudio-ai/lmstudio-bug-tracker/issues/1773
    https://github.com/lmstudio-ai/lmstudio-bug-tracker/issues/2322
    """

    name, model, window = "lmstudio", "qwen3.5-9b", 32_768

    def too_long(self, body):
        error = {"error": "The number of tokens to keep is greater than the context length."}
        if body.get("stream"):
            return events(f"event: error\ndata: {json.dumps(error)}")
        return web.json_response(error, status=400)

    def message(self, message, body):
        if "response_format" in body:
            return message | {"content": "", "reasoning_content": message["content"]}
        return message


HOSTED = [OpenAI, Anthropic, Gemini, Azure, DatedAzure, OpenRouter]
EVERY = [*HOSTED, Ollama, VLLM, LMStudio]
