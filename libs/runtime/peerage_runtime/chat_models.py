"""Picks the chat model for each task."""

from typing import TYPE_CHECKING

from pydantic import SecretStr

from peerage_models.chat import ChatModel
from peerage_models.endpoint import Endpoint
from peerage_models.wrappers import FallbackModel, TracedModel
from peerage_runtime.billing import BilledModel
from peerage_runtime.settings import ModelOverride, Settings, Task

if TYPE_CHECKING:
    from peerage_models.openai_chat import OpenAIChat


class ChatModels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Tasks that share an endpoint share what is learned about it.
        self._connected: dict[Endpoint, OpenAIChat] = {}

    def for_task(self, task: Task) -> ChatModel | None:
        settings = self._settings
        own = settings.models.get(task, ModelOverride())
        default = Endpoint(
            settings.llm_base_url,
            settings.llm_model,
            settings.llm_api_key.get_secret_value(),
            settings.llm_timeout_seconds,
        )
        first = _overridden(default, own.model, own.base_url, own.api_key)
        if not first.model:
            return None
        if own.fallback_model:
            second = _overridden(
                first, own.fallback_model, own.fallback_base_url, own.fallback_api_key
            )
        elif settings.llm_fallback_model and default.base_url:
            second = _overridden(default, settings.llm_fallback_model, "", SecretStr(""))
        else:
            return self._model(first, task)
        return FallbackModel(self._model(first, task), self._model(second, task))

    async def close(self) -> None:
        for model in self._connected.values():
            await model.close()

    def _model(self, endpoint: Endpoint, task: Task) -> ChatModel:
        from peerage_models.openai_chat import OpenAIChat  # It loads the large openai package.

        if endpoint not in self._connected:
            self._connected[endpoint] = OpenAIChat(endpoint)
        traced = TracedModel(self._connected[endpoint], endpoint.model, task)
        return BilledModel(traced, endpoint.model, task)


def _overridden(base: Endpoint, model: str, base_url: str, api_key: SecretStr) -> Endpoint:
    """A key is inherited only with its URL, so that it never goes to another host."""
    inherited_key = base.api_key if base_url in ("", base.base_url) else ""
    key = api_key.get_secret_value() or inherited_key
    return Endpoint(base_url or base.base_url, model or base.model, key, base.timeout)
