"""Remembers what one chat model supports, as learned from its replies and errors."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace

from peerage_models.chat.request_format import RequestFormat
from peerage_models.chat.step_downs import CONSEQUENCES, REMEMBERED_SECONDS, StepDown, StepDownKind
from peerage_models.endpoint import Endpoint
from peerage_models.providers import temperature_for

log = logging.getLogger(__name__)


class Capabilities:
    def __init__(self, endpoint: Endpoint, clock: Callable[[], float] = time.monotonic) -> None:
        effort = endpoint.reasoning_effort
        self._endpoint = endpoint
        self._clock = clock
        self._first = replace(
            endpoint.quirks.request_format,
            temperature=temperature_for(endpoint.model),
            effort=effort,
            effort_with_tools=effort,
        )
        self.thinks = effort not in ("", "none")
        # Whether it thinks without an opening tag. None until it has finished a reply.
        self.thinks_unannounced: bool | None = None
        self.request_format = self._first
        # 0 if it is not known.
        self.window = endpoint.window_tokens
        self.longest_read = 0
        self.step_downs: dict[StepDownKind, StepDown] = {}
        self._forget_at = 0.0

    def forget_old_step_downs(self) -> None:
        if self.step_downs and self._clock() >= self._forget_at:
            self.request_format, self.window = self._first, self._endpoint.window_tokens
            self.step_downs = {}

    def accepted(self, request_format: RequestFormat) -> None:
        self.request_format = request_format
        for kind in request_format.steps_down_from(self._first):
            self._step_down(kind)

    def overflowed(self, window: int = 0) -> None:
        """Records that a prompt was too long. `window` is the window's size, if that is known."""
        self.window = min(filter(None, (self.window, window)), default=0)
        self._step_down(StepDownKind.SMALLER_WINDOW, self._endpoint.quirks.window_advice)

    def _step_down(self, kind: StepDownKind, advice: str = "") -> None:
        if kind in self.step_downs:
            return
        if not self.step_downs:
            self._forget_at = self._clock() + REMEMBERED_SECONDS
        model = self._endpoint.model
        description = f"Model {model} {CONSEQUENCES[kind]} {advice}".strip()
        self.step_downs[kind] = StepDown(model, kind, description)
        log.warning("%s", description)
