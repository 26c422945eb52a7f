"""Span attributes and metrics for model calls, under OpenTelemetry's unstable GenAI names."""

from opentelemetry import metrics
from opentelemetry.util.types import AttributeValue

from peerage_models.chat.model import Reply

_meter = metrics.get_meter("peerage")
_DURATION = _meter.create_histogram(
    "gen_ai.client.operation.duration",
    "s",
    explicit_bucket_boundaries_advisory=[0.01 * 2**n for n in range(14)],
)
_TOKENS = _meter.create_histogram(
    "gen_ai.client.token.usage",
    "{token}",
    explicit_bucket_boundaries_advisory=[4**n for n in range(10)],
)


def request_attributes(operation: str, model: str) -> dict[str, AttributeValue]:
    return {
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": model,
    }


def reply_attributes(reply: Reply) -> dict[str, AttributeValue]:
    return {
        "gen_ai.response.model": reply.model,
        "gen_ai.response.finish_reasons": ["length" if reply.truncated else "stop"],
        "gen_ai.usage.input_tokens": reply.input_tokens,
        "gen_ai.usage.output_tokens": reply.output_tokens,
    }


def record_call(reply: Reply, task: str, seconds: float) -> None:
    attributes = {**request_attributes("chat", reply.model), "peerage.task": task}
    _DURATION.record(seconds, attributes)
    for kind, tokens in (("input", reply.input_tokens), ("output", reply.output_tokens)):
        _TOKENS.record(tokens, {**attributes, "gen_ai.token.type": kind})
