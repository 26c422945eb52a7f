"""Configures logging, as plain lines or as JSON with trace ids."""

import json
import logging
from datetime import UTC, datetime

from opentelemetry import trace

_SERVICES = "ingest", "deriver", "context", "dialectic", "gateway"
_LIBRARIES = "bus", "cli", "domain", "importer", "models", "queue", "runtime", "store"


def configure_logging(service: str, level: str, *, as_json: bool) -> None:
    """`level` is for Peerage's own lines. Libraries only warn: their debug lines quote text."""
    handler = logging.StreamHandler()
    plain = logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    handler.setFormatter(_JsonFormatter(service) if as_json else plain)
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    for package in _SERVICES + _LIBRARIES:
        logging.getLogger(f"peerage_{package}").setLevel(level.upper())


class _JsonFormatter(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "logger": record.name,
            "message": super().format(record),
        }
        if (span := trace.get_current_span().get_span_context()).is_valid:
            line |= {"trace_id": f"{span.trace_id:032x}", "span_id": f"{span.span_id:016x}"}
        return json.dumps(line)
