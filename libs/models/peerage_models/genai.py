"""OpenTelemetry's GenAI names. They are not yet stable, so they are all kept here."""

from opentelemetry.util.types import AttributeValue

from peerage_models.chat import Reply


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
