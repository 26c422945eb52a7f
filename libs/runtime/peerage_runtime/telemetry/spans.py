"""Records spans, which follow a request across gRPC, the queue and the bus, and hold no text."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_tracer = trace.get_tracer("peerage")
_propagator = TraceContextTextMapPropagator()
_enabled = False


def start_recording() -> None:
    global _enabled  # As global as OpenTelemetry's own provider.
    _enabled = True


def span(
    name: str,
    kind: trace.SpanKind = trace.SpanKind.INTERNAL,
    *,
    parent: str | None = None,
    links: Sequence[str] = (),
) -> AbstractContextManager[trace.Span]:
    """`parent` and `links` are W3C traceparent values. With tracing off, this costs nothing."""
    if not _enabled:
        return nullcontext(trace.INVALID_SPAN)
    return _recorded(name, kind, parent, links)


@contextmanager
def _recorded(
    name: str, kind: trace.SpanKind, parent: str | None, links: Sequence[str]
) -> Iterator[trace.Span]:
    linked = [trace.get_current_span(_context(link)).get_span_context() for link in links]
    # An exception's message may quote a user's text, so only its type is recorded.
    with _tracer.start_as_current_span(
        name,
        context=_context(parent) if parent else None,
        kind=kind,
        links=[trace.Link(link) for link in linked],
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        try:
            yield current
        except Exception as problem:
            current.set_status(trace.StatusCode.ERROR)
            current.set_attribute("error.type", getattr(problem, "reason", type(problem).__name__))
            raise


def _context(traceparent: str) -> Context:
    return _propagator.extract({"traceparent": traceparent})
