"""A chat model behind any OpenAI-compatible endpoint."""

from collections.abc import AsyncGenerator

from peerage_models.chat.call import ChatCall
from peerage_models.chat.capabilities import Capabilities
from peerage_models.chat.model import Prompt, Reply
from peerage_models.chat.step_downs import StepDown
from peerage_models.endpoint import Endpoint


class OpenAIChat:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client = endpoint.connect()
        self._capabilities = Capabilities(endpoint)

    @property
    def step_downs(self) -> list[StepDown]:
        return list(self._capabilities.step_downs.values())

    async def close(self) -> None:
        await self._client.close()

    async def complete(self, prompt: Prompt) -> Reply:
        steps = self._call(prompt).steps(stream=False)
        (reply,) = [step async for step in steps if isinstance(step, Reply)]
        return reply

    def stream(self, prompt: Prompt) -> AsyncGenerator[str | Reply, None]:
        return self._call(prompt).steps(stream=True)

    def _call(self, prompt: Prompt) -> ChatCall:
        self._capabilities.forget_old_step_downs()
        return ChatCall(self._client, self._endpoint, self._capabilities, prompt)
