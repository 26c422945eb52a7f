import asyncio
import json
import ssl
import sys

import httpx
import pytest

from tests.deploy.chart_processes import ChartProcesses
from tests.deploy.kubernetes import render
from tests.harness.scripted_model import stating
from tests.harness.stack import environment, new_database, run_cli

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("tls", [False, True], ids=["plain", "tls"])
async def test_the_rendered_containers_remember_and_answer(
    kubernetes_tools, postgres, own_model, tmp_path, tls
):
    own_model.on("deriver", "extract", stating({"Oslo": "ada lives in Oslo"}))
    manifests = await render(
        {"tls": {"enabled": tls}, "llm": {"baseUrl": own_model.url, "model": "scripted"}}
    )
    chart = ChartProcesses(manifests, tmp_path, await new_database(postgres))
    try:
        await chart.start()
        for name in chart.services:
            assert all(
                [
                    await chart.probe(name, f"{kind}Probe")
                    for kind in ("startup", "readiness", "liveness")
                ]
            )
        await run_helm_test(chart, next(item for item in manifests if item["kind"] == "Pod"))

        _, key, _ = await run_cli("keys", "admin", **chart.services["gateway"].settings)
        url = f"{'https' if tls else 'http'}://127.0.0.1:{chart.ports['gateway', 8000]}"
        trust = ssl.create_default_context(cafile=tmp_path / "tls" / "ca.crt" if tls else None)
        async with httpx.AsyncClient(base_url=url, verify=trust, timeout=90) as http:

            async def call(method, **body):
                return await http.post(f"/peerage.v1.{method}", json={"workspaceId": "w", **body})

            write = {
                "sessionId": "s",
                "messages": [{"peerId": "ada", "content": "I live in Oslo."}],
            }
            assert (await call("MessageService/AddMessages", **write)).status_code == 401
            http.headers["authorization"] = f"Bearer {key.strip()}"
            assert (await call("MessageService/AddMessages", **write)).status_code == 200
            assert (await call("QueueService/WaitForMemory")).json()["ready"]
            chat = await call(
                "DialecticService/Chat", query="Where does ada live?", observerId="ada"
            )
    finally:
        await chart.stop()

    answer = json.loads(chat.text.splitlines()[-1])["answer"]
    assert answer["model"] == "scripted"
    assert answer["evidence"][0]["conclusion"]["content"] == "ada lives in Oslo"


async def run_helm_test(chart, pod):
    container = pod["spec"]["containers"][0]
    variables = {
        entry["name"]: chart.localized(entry["value"], {}) for entry in container.get("env", [])
    }
    arguments = [chart.localized(argument, {}) for argument in container["command"][1:]]
    process = await asyncio.create_subprocess_exec(
        sys.executable, *arguments, env=environment(**variables)
    )
    assert await process.wait() == 0


@pytest.mark.parametrize(("given", "seconds"), [({}, "3600"), ({"timeoutSeconds": 600}, "600")])
async def test_an_ingress_waits_for_a_slow_call(kubernetes_tools, given, seconds):
    hosts = {"http": {"host": "a.invalid"}, "grpc": {"host": "b.invalid"}}
    manifests = await render({"ingress": hosts | given})

    notes = [item["metadata"]["annotations"] for item in manifests if item["kind"] == "Ingress"]
    name = "nginx.ingress.kubernetes.io/proxy-read-timeout"
    assert [annotations[name] for annotations in notes] == [seconds, seconds]
