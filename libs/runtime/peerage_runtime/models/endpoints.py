"""Turns settings into the endpoints that models are called at."""

import os
from dataclasses import replace

from pydantic import SecretStr

from peerage_domain.errors import StartupError
from peerage_models.endpoint import Endpoint
from peerage_models.providers import GENERIC, PROVIDERS
from peerage_runtime.settings import ModelOverride, Settings, Task

_TUNING = {"window_tokens", "calls_at_once", "thinking_tokens", "reasoning_effort", "extra_body"}


def chat_endpoints(settings: Settings, task: Task) -> list[Endpoint]:
    """Returns the task's endpoint and then its fallback's, if they are set."""
    own = settings.models.get(task, ModelOverride())
    default = replace(
        _endpoint(settings.llm_provider, settings.llm_base_url, settings.llm_api_key),
        model=settings.llm_model,
        timeout=settings.llm_timeout_seconds,
        **{name: getattr(settings, f"llm_{name}") for name in _TUNING},
    )
    first = _overridden(default, own.model, _endpoint(own.provider, own.base_url, own.api_key))
    first = replace(first, **own.model_dump(include=_TUNING, exclude_none=True))
    chosen = [first]
    if own.fallback_model:
        location = _endpoint(own.fallback_provider, own.fallback_base_url, own.fallback_api_key)
        chosen.append(_overridden(first, own.fallback_model, location))
    elif settings.llm_fallback_model and default.base_url:
        chosen.append(default.for_model(settings.llm_fallback_model))
    return [_with_usual_key(endpoint) for endpoint in chosen] if first.model else []


def embedding_endpoint(settings: Settings) -> Endpoint | None:
    """Returns None if the embedder runs in this process."""
    location = _endpoint(
        settings.embedding_provider, settings.embedding_base_url, settings.embedding_api_key
    )
    named = replace(
        location, model=settings.embedding_model, timeout=settings.embedding_timeout_seconds
    )
    return _with_usual_key(named) if location.base_url else None


def _endpoint(provider: str, base_url: str, api_key: SecretStr) -> Endpoint:
    url = base_url or PROVIDERS.get(provider, GENERIC).base_url
    return Endpoint(url, "", api_key.get_secret_value(), provider=provider)


def _overridden(base: Endpoint, model: str, location: Endpoint) -> Endpoint:
    """A key and the tuning are inherited only with their URL, and never go to another host."""
    if location.base_url not in ("", base.base_url):
        return replace(location, model=model or base.model, timeout=base.timeout)
    key, provider = location.api_key or base.api_key, location.provider or base.provider
    return replace(base, api_key=key, provider=provider).for_model(model or base.model)


def _with_usual_key(endpoint: Endpoint) -> Endpoint:
    """A provider's own variable is read only if the user named that provider."""
    provider = PROVIDERS.get(endpoint.provider, GENERIC)
    key = endpoint.api_key or os.environ.get(provider.key_variable, "")
    # At another address there may be a gateway that adds the key.
    if provider.needs_key and not key and provider.base_url in ("", endpoint.base_url):
        raise StartupError(f"{provider.title} needs a key; set {provider.key_variable}.")
    return replace(endpoint, api_key=key)
