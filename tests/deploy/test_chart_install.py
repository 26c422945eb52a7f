import json

import pytest

from tests.deploy.kubernetes import CHART, render, run

pytestmark = pytest.mark.slow

SERVICES = {"ingest", "deriver", "context", "dialectic", "gateway"}
EXTERNAL = {
    "auth": {"existingSecret": "my-auth"},
    "tls": {"enabled": True, "existingSecret": "my-tls"},
    "postgres": {"external": {"existingSecret": "my-db", "caSecret": "my-db-ca"}},
    "nats": {"external": {"existingSecret": "my-nats", "caSecret": "my-nats-ca"}},
    "qdrant": {"external": {"url": "https://qdrant.invalid", "existingSecret": "my-qdrant"}},
    "llm": {"baseUrl": "https://models.invalid/v1", "model": "m", "existingSecret": "my-llm"},
    "ingress": {"http": {"host": "a.invalid", "tlsSecret": "a"}, "grpc": {"host": "b.invalid"}},
    "monitoring": {"dashboard": True},
    "services": {
        "deriver": {"autoscaling": {"enabled": True, "backlogPerReplica": 20}},
        "gateway": {"autoscaling": {"enabled": True}},
    },
}


@pytest.mark.parametrize(
    ("namespace", "values", "stores"),
    [
        ("bundled", {}, {"postgres", "nats", "qdrant"}),
        ("bundled-tls", {"tls": {"enabled": True}}, {"postgres", "nats", "qdrant"}),
        ("external", EXTERNAL, set()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_it_installs_and_upgrades_under_restricted_pod_security(
    cluster_api, namespace, values, stores
):
    async def helm(*arguments):
        command = (*arguments, "peerage", CHART, "-n", namespace, "-f", "-")
        _, _, errors = await cluster_api.run("helm", *command, stdin=json.dumps(values))
        assert "PodSecurity" not in errors

    async def generated_secrets():
        found = await cluster_api.get(namespace, "secrets")
        return {
            name: secret["data"] for name, secret in found.items() if name.startswith("peerage")
        }

    async def admission_of(spec):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "probe"}, "spec": spec}
        create = ("kubectl", "create", "-n", namespace, "--dry-run=server", "-f", "-")
        return (await cluster_api.run(*create, stdin=json.dumps(pod), check=False))[2]

    levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
    await cluster_api.run("kubectl", "create", "namespace", namespace)
    await cluster_api.run("kubectl", "label", "namespace", namespace, *levels)
    await helm("install")
    first = await generated_secrets()
    await helm("upgrade", "--set", "image.tag=next")

    assert first and await generated_secrets() == first
    workloads = await cluster_api.get(namespace, "deployments,statefulsets")
    assert set(workloads) == {f"peerage-{name}" for name in SERVICES | stores}
    assert (
        workloads["peerage-ingest"]["spec"]["template"]["spec"]["containers"][0]["image"]
        == "peerage:next"
    )
    # No controller runs, so each pod is put to admission as its controller would put it.
    pods = [workload["spec"]["template"]["spec"] for workload in workloads.values()]
    pods += [
        item["spec"] for item in await render(values, namespace=namespace) if item["kind"] == "Pod"
    ]
    for pod in pods:
        pod["volumes"].append({"name": "data", "emptyDir": {}})
        assert await admission_of(pod) == ""
    assert "violates PodSecurity" in await admission_of({**pods[0], "securityContext": {}})


@pytest.mark.parametrize(
    ("value", "saying"),
    [
        ("llm.modle=x", "modle"),
        ("llm.model=x", "Set both llm.baseUrl and llm.model"),
        ("llm.provider=ollama,llm.model=x", "Set both llm.baseUrl and llm.model"),
    ],
)
async def test_a_bad_value_is_named(kubernetes_tools, value, saying):
    code, _, errors = await run("helm", "template", CHART, "--set", value, check=False)
    assert code and saying in errors
