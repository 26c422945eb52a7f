import json
import re

import httpx
import pytest
from aiohttp import web
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.deploy.kubernetes import CHART
from tests.harness.cluster import Cluster
from tests.harness.nats import Nats
from tests.harness.scripted_model import ScriptedModel, refusal, stating
from tests.harness.stack import free_port, new_database

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
async def observed(postgres, tmp_path_factory):
    """What five processes exported while they remembered one message and answered one question."""
    folder, received = tmp_path_factory.mktemp("telemetry"), {"traces": b"", "metrics": b""}

    async def receive(request):
        received[request.match_info["signal"]] += await request.read()
        return web.Response(content_type="application/x-protobuf")

    app = web.Application()
    app.router.add_post("/v1/{signal}", receive)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    nats, model = await Nats(folder / "nats").start(), await ScriptedModel().start()
    cluster = Cluster(
        folder,
        database_url=await new_database(postgres),
        nats_url=nats.url,
        llm_base_url=model.url,
        llm_model="scripted",
        OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{runner.addresses[0][1]}",
    )
    for process in cluster.processes.values():
        process.settings["metrics_port"] = free_port()
    try:
        seen = await exercise(await cluster.start(), model)
    finally:
        await cluster.stop()
        for server in (nats.stop, model.stop, runner.cleanup):
            await server()
    logs = "".join(process.log.read_text() for process in cluster.processes.values())
    return {**seen, **received, "logs": logs}


async def exercise(cluster, model):
    api = cluster.api()
    model.on("deriver", "extract", stating({"quillfern": "ada grows quillfern"}))
    model.intercept = lambda call: refusal(500, call.user) if len(model.calls) == 1 else None
    await api.say("s", "ada", "Hello there.")
    await api.say("s", "ada", "I grow quillfern.")
    await api.settle()
    (belief,) = await api.beliefs("ada")
    answer = await api.ask("Does ada grow quillfern?", observer_id="ada")

    async def scrape():
        async with httpx.AsyncClient() as http:
            ports = [process.settings["metrics_port"] for process in cluster.processes.values()]
            return "".join(
                [(await http.get(f"http://127.0.0.1:{port}/metrics")).text for port in ports]
            )

    return {"belief": belief, "answer": answer, "scraped": await scrape()}


def spans_of(observed, trace_id=None):
    """Each span, with its service."""
    return [
        (
            next(
                a.value.string_value for a in batch.resource.attributes if a.key == "service.name"
            ),
            span,
        )
        for batch in ExportTraceServiceRequest.FromString(observed["traces"]).resource_spans
        for scope in batch.scope_spans
        for span in scope.spans
        if trace_id in (None, span.trace_id.hex())
    ]


def assert_connected(spans):
    ids = {span.span_id for _, span in spans}
    assert [span.parent_span_id for _, span in spans if span.parent_span_id not in ids] == [b""]


def test_one_trace_follows_a_write_to_the_conclusion_that_records_it(observed):
    spans = spans_of(observed, observed["belief"].trace_id)

    assert_connected(spans)
    assert {(service.removeprefix("peerage-"), span.name) for service, span in spans} >= {
        ("gateway", "peerage.v1.MessageService/AddMessages"),
        ("ingest", "peerage.v1.MessageService/AddMessages"),
        ("ingest", "send verbatim"),
        ("deriver", "process verbatim"),
        ("deriver", "process distill"),
        ("deriver", "chat scripted"),
        ("context", "process embed_conclusions"),
    }


def test_a_window_links_to_every_write_that_it_covers(observed):
    spans = [span for _, span in spans_of(observed)]
    writes = {span.trace_id for span in spans if span.name.endswith("/AddMessages")}
    linked = {
        link.trace_id for span in spans if span.name == "process distill" for link in span.links
    }

    assert len(writes) == 2 and writes <= linked


def test_an_answers_trace_shows_its_retrieval_and_its_tokens(observed):
    spans = spans_of(observed, observed["answer"].trace_id)

    assert_connected(spans)
    assert any(span.name.startswith("retrieval") for _, span in spans)
    assert any(service == "peerage-context" for service, _ in spans)
    (chat,) = (span for _, span in spans if span.name == "chat scripted")
    assert {a.key: a.value.int_value for a in chat.attributes}["gen_ai.usage.input_tokens"] == 100


def test_no_span_metric_or_log_holds_message_text(observed):
    assert b"quillfern" not in observed["traces"] + observed["metrics"]
    assert "quillfern" not in observed["scraped"] + observed["logs"]


def test_a_failure_is_logged_as_json_with_its_trace(observed):
    lines = [json.loads(line) for line in observed["logs"].splitlines() if line.startswith("{")]
    (failure,) = (line for line in lines if "HTTP 500" in line["message"])

    named = {span.span_id.hex(): span.name for _, span in spans_of(observed, failure["trace_id"])}
    assert named[failure["span_id"]] == "process distill"


def test_every_metric_and_label_that_the_dashboard_and_alerts_name_is_exported(observed):
    queries = "".join(
        (CHART / "files" / name).read_text() for name in ("alerts.yaml", "dashboard.json")
    )
    named = set(re.findall(r"\b(?:peerage|gen_ai)_\w+", queries))

    assert len(named) > 8
    assert named <= set(re.findall(r"\w+(?=[{= ])", observed["scraped"]))
    pushed = ExportMetricsServiceRequest.FromString(observed["metrics"]).resource_metrics
    assert "peerage.work.backlog" in {
        m.name for r in pushed for s in r.scope_metrics for m in s.metrics
    }
