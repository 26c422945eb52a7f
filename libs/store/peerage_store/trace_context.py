"""The current trace, in the forms that rows store."""

from collections.abc import Sequence
from contextvars import ContextVar

from opentelemetry import trace

_causes: ContextVar[Sequence[str]] = ContextVar("causes", default=())


def note_causes(traceparents: Sequence[str]) -> None:
    """Records the traces of the writes that caused this task, so that follow-up work links them."""
    _causes.set(traceparents)


def traces_behind() -> list[str]:
    """The current span's traceparent, then those of its causes."""
    return [current, *_causes.get()] if (current := current_traceparent()) else []


def current_traceparent() -> str | None:
    span = trace.get_current_span().get_span_context()
    if not span.is_valid:
        return None
    return f"00-{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}"


def current_trace_id() -> str:
    span = trace.get_current_span().get_span_context()
    return f"{span.trace_id:032x}" if span.is_valid else ""
