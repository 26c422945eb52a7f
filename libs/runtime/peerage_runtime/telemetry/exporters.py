"""Exports traces and metrics. OTLP is on when the standard OTEL_* variables name an endpoint."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from opentelemetry import metrics, trace

from peerage_domain.errors import StartupError
from peerage_runtime.settings import Settings
from peerage_runtime.telemetry.spans import start_recording

if TYPE_CHECKING:
    from opentelemetry.sdk.metrics.export import MetricReader
    from opentelemetry.sdk.resources import Resource


@contextmanager
def exported_telemetry(service: str, settings: Settings) -> Iterator[None]:
    """The SDK and its exporters are large, so each is loaded only when it is asked for."""
    with ExitStack() as stack:
        if _protocol("TRACES"):
            stack.enter_context(_traces(_resource(service)))
        readers = [stack.enter_context(_prometheus(settings))] if settings.metrics_port else []
        if _protocol("METRICS"):
            readers.append(_otlp_reader())
        if readers:
            from opentelemetry.sdk.metrics import MeterProvider

            provider = MeterProvider(readers, _resource(service))
            metrics.set_meter_provider(provider)
            stack.callback(provider.shutdown)
        yield


@contextmanager
def _traces(resource: "Resource") -> Iterator[None]:
    from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as over_grpc
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as over_http
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    by_grpc = _protocol("TRACES") == "grpc"
    exporter = over_grpc.OTLPSpanExporter() if by_grpc else over_http.OTLPSpanExporter()
    provider = TracerProvider(resource=resource)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    start_recording()
    try:
        yield
    finally:
        provider.shutdown()


def _otlp_reader() -> "MetricReader":
    from opentelemetry.exporter.otlp.proto.grpc import metric_exporter as over_grpc
    from opentelemetry.exporter.otlp.proto.http import metric_exporter as over_http
    from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader

    by_grpc = _protocol("METRICS") == "grpc"
    exporter = over_grpc.OTLPMetricExporter() if by_grpc else over_http.OTLPMetricExporter()
    return PeriodicExportingMetricReader(exporter)


@contextmanager
def _prometheus(settings: Settings) -> Iterator["MetricReader"]:
    from opentelemetry.exporter.prometheus import PrometheusMetricReader
    from prometheus_client import start_http_server

    try:
        server, _ = start_http_server(settings.metrics_port, settings.host)
    except OSError as problem:
        raise StartupError(
            f"Cannot serve metrics on port {settings.metrics_port}: {problem.strerror}. "
            "Choose another PEERAGE_METRICS_PORT."
        ) from None
    try:
        yield PrometheusMetricReader()
    finally:
        server.shutdown()


def _resource(service: str) -> "Resource":
    from opentelemetry.sdk.resources import Resource

    return Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", service)})


def _protocol(signal: str) -> str | None:
    """How this signal goes out over OTLP; None if it does not."""

    def setting(name: str) -> str | None:
        general = os.environ.get(f"OTEL_EXPORTER_OTLP_{name}")
        return os.environ.get(f"OTEL_EXPORTER_OTLP_{signal}_{name}") or general

    if setting("ENDPOINT") and os.environ.get(f"OTEL_{signal}_EXPORTER", "otlp") == "otlp":
        return setting("PROTOCOL") or "http/protobuf"
    return None
