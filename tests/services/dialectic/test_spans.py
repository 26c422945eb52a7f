import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.harness.dialectic_scripts import level, using

pytestmark = pytest.mark.slow


@pytest.fixture
async def collector():
    """An OTLP endpoint on loopback, which keeps the spans that it is sent."""

    async def take(request):
        if request.path == "/v1/traces":
            for resource in ExportTraceServiceRequest.FromString(
                await request.read()
            ).resource_spans:
                server.spans += [span for scope in resource.scope_spans for span in scope.spans]
        return web.Response()

    async with RawTestServer(take, host="127.0.0.1") as server:
        server.spans = []
        yield server


async def test_retrievals_and_tools_have_spans_that_hold_no_text(collector, start_stack, own_model):
    stack = await start_stack(
        llm_base_url=own_model.url,
        llm_model="scripted",
        OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{collector.port}",
    )
    api = stack.api()
    await api.say("s", "ada", "My ferret is called Quillfern.")
    calls = ("grep_messages", {"text": "Quillfern"}), ("Quillfern", {})
    own_model.on("dialectic", "investigate", using(*calls))

    answer = await api.ask("Who is Quillfern?", session_id="s", reasoning_level=level("medium"))
    await stack.stop()

    names = {span.name for span in collector.spans if span.trace_id.hex() == answer.trace_id}
    sources = "conclusions", "messages", "profile", "recent_turns", "grep"
    assert {f"retrieval {source}" for source in sources} <= names
    assert {"invoke_agent dialectic.medium", "execute_tool grep_messages", "chat scripted"} <= names
    assert "Quillfern" not in str(collector.spans)
