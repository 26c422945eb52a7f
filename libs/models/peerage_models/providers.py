"""The table of supported providers, and how they differ.

Each is reached through its OpenAI-compatible API. Whatever the table does not say about a model is
learned from its errors, in `chat/request_format.py`.
"""

import re
from dataclasses import dataclass

from peerage_models.chat.request_format import JsonMode, RequestFormat


@dataclass(frozen=True, slots=True)
class Provider:
    name: str = ""
    title: str = "an OpenAI-compatible server"
    # Empty if each user has an address of their own.
    base_url: str = ""
    # Added to an address that has no path.
    path: str = ""
    # A pattern for the model's name in the URL, if it can appear there, as on Azure.
    model_in_path: str = ""
    # Recognizes its address when it is not named. That selects its quirks, but never its key.
    address_pattern: str = ""
    key_variable: str = ""
    needs_key: bool = False
    # A header that carries the key, besides `Authorization`.
    key_header: str = ""
    request_format: RequestFormat = RequestFormat()  # noqa: RUF009 (it is frozen)
    # It shortens a prompt that is too long, where others refuse it.
    cuts_prompts: bool = False
    window_advice: str = "Set PEERAGE_LLM_WINDOW_TOKENS to the model's window."
    embedding_batch: int = 128
    # How many calls it works on at once, if it makes the rest wait.
    calls_at_once: int = 0


GENERIC = Provider()

PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider(
            "openai",
            "OpenAI",
            base_url="https://api.openai.com/v1",
            path="/v1",
            address_pattern=r"//api\.openai\.com",
            key_variable="OPENAI_API_KEY",
            needs_key=True,
            request_format=RequestFormat(token_field="max_completion_tokens"),
        ),
        Provider(
            "anthropic",
            "Anthropic",
            base_url="https://api.anthropic.com/v1",
            path="/v1",
            address_pattern=r"//api\.anthropic\.com",
            key_variable="ANTHROPIC_API_KEY",
            needs_key=True,
            # It ignores `response_format`, so the model would never see the schema.
            request_format=RequestFormat(json_mode=JsonMode.PROMPT_ONLY),
        ),
        Provider(
            "gemini",
            "Gemini",
            base_url="https://generativelanguage.googleapis.com/v1beta/openai",
            path="/v1beta/openai",
            address_pattern=r"//generativelanguage\.googleapis\.com",
            key_variable="GEMINI_API_KEY",
            needs_key=True,
            embedding_batch=100,
        ),
        Provider(
            "azure",
            "Azure OpenAI",
            path="/openai/v1",
            model_in_path=r"(?<=/deployments/)[^/?]+",
            address_pattern=r"\.(?:openai|cognitiveservices|ai)\.azure\.com|[?&]api-version=",
            key_variable="AZURE_OPENAI_API_KEY",
            needs_key=True,
            key_header="api-key",
            request_format=RequestFormat(token_field="max_completion_tokens"),
        ),
        Provider(
            "openrouter",
            "OpenRouter",
            base_url="https://openrouter.ai/api/v1",
            path="/api/v1",
            address_pattern=r"//openrouter\.ai",
            key_variable="OPENROUTER_API_KEY",
            needs_key=True,
            # It drops `response_format` for a model that has no such thing.
            request_format=RequestFormat(shows_schema=True),
        ),
        Provider(
            "ollama",
            "Ollama",
            base_url="http://127.0.0.1:11434/v1",
            path="/v1",
            address_pattern=r":11434\b",
            calls_at_once=1,
            cuts_prompts=True,
            window_advice=(
                "Start Ollama with OLLAMA_CONTEXT_LENGTH=16384, and set "
                "PEERAGE_LLM_WINDOW_TOKENS to the same number."
            ),
        ),
        Provider(
            "vllm",
            "vLLM",
            # Its usual port, 8000, is Peerage's own, so the address must be given.
            path="/v1",
            key_variable="VLLM_API_KEY",
            window_advice="Set PEERAGE_LLM_WINDOW_TOKENS to vLLM's --max-model-len.",
        ),
        Provider(
            "lmstudio",
            "LM Studio",
            base_url="http://127.0.0.1:1234/v1",
            path="/v1",
            key_variable="LM_API_TOKEN",
            cuts_prompts=True,
            window_advice=(
                "Load the model with a context length of 16384, and set "
                "PEERAGE_LLM_WINDOW_TOKENS to the same number."
            ),
        ),
    )
}

# Models whose makers warn that they loop at temperature 0. None leaves it to the provider.
_TEMPERATURES = {r"qwen-?3|qwq|deepseek-r1|smollm3": 0.6, r"gemini-[3-9]": None}


def provider_at(base_url: str) -> Provider:
    known = (provider for provider in PROVIDERS.values() if provider.address_pattern)
    return next((p for p in known if re.search(p.address_pattern, base_url)), GENERIC)


def temperature_for(model: str) -> float | None:
    return next((t for name, t in _TEMPERATURES.items() if re.search(name, model, re.I)), 0)
