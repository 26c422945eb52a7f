"""Says how a model did on the deriver's trial conversation, what it cost, and what to change."""

import time
from collections.abc import AsyncGenerator

from peerage_cli.doctor.results import CheckResult
from peerage_deriver.extraction import model_check
from peerage_domain.display import counted
from peerage_domain.errors import ModelUnavailable
from peerage_domain.money import cost_of, money
from peerage_models.chat.model import (
    ChatModel,
    ModelFailed,
    Prompt,
    PromptTooLong,
    Reply,
    ReplyTooLong,
    UnreadableReply,
)
from peerage_models.endpoint import Endpoint
from peerage_runtime.models.prices import model_prices
from peerage_runtime.settings import Settings

# A full window of conversation takes several times as long as the trial does.
TIMEOUT_MARGIN = 4
KEEPS_FACT, REPLACES_FACT, DROPS_JOKE = "Keeps a fact", "Replaces an old fact", "Drops a joke"
STRONGER = "Choose a stronger model with `peerage init`."


class MeteredModel:
    """Keeps the replies that were paid for, those of failed calls too."""

    def __init__(self, inner: ChatModel) -> None:
        self._inner = inner
        self.replies: list[Reply] = []

    async def complete(self, prompt: Prompt) -> Reply:
        try:
            self.replies.append(await self._inner.complete(prompt))
        except ModelFailed as failure:
            self.replies += [failure.spent] if failure.spent else []
            raise
        return self.replies[-1]

    def stream(self, prompt: Prompt) -> AsyncGenerator[str | Reply, None]:
        return self._inner.stream(prompt)


async def check_extraction(
    model: ChatModel, endpoint: Endpoint, settings: Settings
) -> list[CheckResult]:
    metered, began = MeteredModel(model), time.monotonic()
    try:
        results = list(_marks(await model_check.check_model(metered)))
    except ModelUnavailable as problem:
        advice = _advice(problem, endpoint, time.monotonic() - began)
        results = [CheckResult("Extraction", "failed", f"{problem} {advice}".strip())]
    if metered.replies:
        results.append(_cost(metered.replies, time.monotonic() - began, endpoint, settings))
    return results


def _marks(result: model_check.CheckResult) -> tuple[CheckResult, ...]:
    refused = f" {counted(result.refused, 'note')} did not fit the words." * bool(result.refused)
    return (
        _mark(
            KEEPS_FACT,
            bool(result.fact_note),
            f"“{model_check.FACT}” became “{result.fact_note}”",
            f"It wrote no note on “{model_check.FACT}”{refused}",
        ),
        _mark(
            REPLACES_FACT,
            result.replaced_old_note,
            f"“{model_check.CHANGE}” replaced “{model_check.OLD_NOTE}”.",
            f"It still holds “{model_check.OLD_NOTE}” after “{model_check.CHANGE}”",
        ),
        _mark(
            DROPS_JOKE,
            result.dropped_joke,
            f"It wrote no note on “{model_check.JOKE}”",
            f"It wrote a note on “{model_check.JOKE}”",
        ),
    )


def _mark(part: str, passed: bool, praise: str, fault: str) -> CheckResult:
    """A miss is only a note: the model works, and one conversation is a small sample."""
    return CheckResult(part, "ok", praise) if passed else CheckResult(part, "note", fault)


def _advice(problem: ModelUnavailable, endpoint: Endpoint, seconds: float) -> str:
    if isinstance(problem, ReplyTooLong):
        return f"Otherwise it may be repeating itself. {STRONGER}"
    if isinstance(problem, PromptTooLong):
        return endpoint.quirks.window_advice
    if isinstance(problem, UnreadableReply):
        return STRONGER
    return _more_time(seconds) if seconds >= endpoint.timeout else ""


def _more_time(seconds: float) -> str:
    wanted = (int(seconds * TIMEOUT_MARGIN) // 60 + 1) * 60
    return f"Allow it more time with `peerage init --timeout {wanted}`, or choose a quicker model."


def _cost(
    replies: list[Reply], seconds: float, endpoint: Endpoint, settings: Settings
) -> CheckResult:
    sent, written = sum(r.input_tokens for r in replies), sum(r.output_tokens for r in replies)
    thinking = sum(reply.thinking_tokens for reply in replies)
    tokens = f"{sent:,} tokens in and {written:,} out" if sent else "Tokens were not reported"
    tokens += f", of which {thinking:,} were thinking" if thinking else ""
    if sent and (price := model_prices(settings).get(endpoint.model.lower())):
        cached = sum(reply.cached_tokens for reply in replies)
        tokens += f"; {money(cost_of(price, sent, written, cached), settings.currency)}"
    detail = f"{tokens}; {seconds:.1f} s."
    if seconds * TIMEOUT_MARGIN > endpoint.timeout * len(replies):
        slow = f"A long conversation may not be read in {endpoint.timeout:g} s."
        return CheckResult("Cost", "note", f"{detail} {slow} {_more_time(seconds)}")
    return CheckResult("Cost", "ok", detail)
