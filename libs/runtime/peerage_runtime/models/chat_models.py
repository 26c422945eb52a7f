"""Picks the chat model for each task."""

import asyncio
from typing import TYPE_CHECKING

from peerage_models.chat.model import ChatModel
from peerage_models.chat.step_downs import StepDown
from peerage_models.chat.wrappers import FallbackModel, QueuedModel, TracedModel
from peerage_models.endpoint import Endpoint
from peerage_runtime.models.budget import BilledModel
from peerage_runtime.models.endpoints import chat_endpoints
from peerage_runtime.models.prices import model_prices
from peerage_runtime.settings import Settings, Task

if TYPE_CHECKING:
    from peerage_models.chat.openai_model import OpenAIChat

# A person waits for the other tasks, so those do not queue behind these.
BACKGROUND = Task.EXTRACT, Task.RECONCILE, Task.SUMMARIZE, Task.DREAM


class ChatModels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._prices = model_prices(settings)
        # Tasks that share an endpoint share what is learned about it.
        self._connected: dict[Endpoint, OpenAIChat] = {}
        self._slots_at: dict[str, asyncio.Semaphore] = {}

    def for_task(self, task: Task) -> ChatModel | None:
        """Raises StartupError if the provider needs a key and none is set."""
        models = [self._model(endpoint, task) for endpoint in chat_endpoints(self._settings, task)]
        return FallbackModel(*models) if len(models) > 1 else next(iter(models), None)

    def step_downs(self) -> list[StepDown]:
        """Returns the step downs that this process has made."""
        return [found for model in self._connected.values() for found in model.step_downs]

    async def close(self) -> None:
        for model in self._connected.values():
            await model.close()

    def _model(self, endpoint: Endpoint, task: Task) -> ChatModel:
        from peerage_models.chat.openai_model import (
            OpenAIChat,  # It loads the large openai package.
        )

        if endpoint not in self._connected:
            self._connected[endpoint] = OpenAIChat(endpoint)
        traced = TracedModel(self._connected[endpoint], endpoint.model, task)
        billed = BilledModel(traced, endpoint.model, task, self._prices.get(endpoint.model.lower()))
        most = endpoint.calls_at_once or endpoint.quirks.calls_at_once
        if not most or task not in BACKGROUND:
            return billed
        slots = self._slots_at.setdefault(endpoint.base_url, asyncio.Semaphore(most))
        return QueuedModel(billed, slots)
