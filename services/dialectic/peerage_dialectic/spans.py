"""The dialectic's spans, under OpenTelemetry's GenAI names. None holds any text."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from opentelemetry.trace import Span

from peerage_runtime.telemetry.spans import span


def agent_span(name: str) -> AbstractContextManager[Span]:
    return _operation("invoke_agent", name, "gen_ai.agent.name")


def retrieval_span(source: str) -> AbstractContextManager[Span]:
    return _operation("retrieval", source, "gen_ai.data_source.id")


def tool_span(name: str) -> AbstractContextManager[Span]:
    return _operation("execute_tool", name, "gen_ai.tool.name")


@contextmanager
def _operation(operation: str, subject: str, attribute: str) -> Iterator[Span]:
    with span(f"{operation} {subject}") as current:
        current.set_attributes(
            {
                "gen_ai.operation.name": operation,
                "gen_ai.provider.name": "peerage",
                attribute: subject,
            }
        )
        yield current
