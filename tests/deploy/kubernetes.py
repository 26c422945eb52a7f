"""Helm, and a real Kubernetes API server on loopback. It stores objects, and runs no container."""

import asyncio
import json
import os
import secrets
from pathlib import Path

import rattler
import yaml

from tests.harness.api import eventually
from tests.harness.stack import free_port

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy" / "k8s"
TOOLS = ROOT / ".tools" / "kubernetes"
PACKAGES = [
    "kubernetes-helm",
    "kubernetes-server 1.34.*",
    "kubernetes-client 1.34.*",
    "etcd",
    "openssl",
]


async def install_tools():
    if not (TOOLS / ".installed").exists():
        virtual = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=virtual)
        await rattler.install(records, TOOLS, show_progress=False)
        (TOOLS / ".installed").touch()


async def run(program, *arguments, stdin="", kubeconfig=os.devnull, check=True):
    """Always with a kubeconfig of the test's own, so that no real cluster is ever reached."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    environment = {"PATH": os.defpath, "HOME": str(TOOLS / "home"), "KUBECONFIG": str(kubeconfig)}
    process = await asyncio.create_subprocess_exec(
        TOOLS / "bin" / program, *map(str, arguments), env=environment, **pipes
    )
    out, errors = (text.decode() for text in await process.communicate(stdin.encode()))
    assert not (check and process.returncode), errors
    return process.returncode, out, errors


async def render(values, release="peerage", namespace="memory"):
    _, out, _ = await run(
        "helm", "template", release, CHART, "-n", namespace, "-f", "-", stdin=json.dumps(values)
    )
    return [document for document in yaml.safe_load_all(out) if document]


class ApiServer:
    def __init__(self, folder):
        self._folder = folder
        self._config = folder / "kubeconfig"
        self._processes = []

    async def start(self):
        folder, token, port = self._folder, secrets.token_hex(), free_port()
        etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        await run("openssl", "genrsa", "-out", folder / "signing.key", "2048")
        (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        await self._spawn(
            "etcd",
            f"--data-dir={folder / 'etcd'} --listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd} --initial-cluster=default={peer}",
            f"--listen-peer-urls={peer} --initial-advertise-peer-urls={peer}",
        )
        await self._spawn(
            "kube-apiserver",
            f"--etcd-servers={etcd} --bind-address=127.0.0.1 --secure-port={port}",
            f"--cert-dir={folder}",
            "--advertise-address=127.0.0.1 --endpoint-reconciler-type=none",
            f"--token-auth-file={folder / 'tokens.csv'} --service-cluster-ip-range=10.96.0.0/16",
            f"--service-account-key-file={folder / 'signing.key'} --service-account-issuer=test",
            f"--service-account-signing-key-file={folder / 'signing.key'}",
        )
        server = {
            "server": f"https://127.0.0.1:{port}",
            "certificate-authority": str(folder / "apiserver.crt"),
        }
        config = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self._config.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", **config}))

        async def ready():
            return (await self.run("kubectl", "get", "--raw", "/readyz", check=False))[0] == 0

        await eventually(ready, 120)
        return self

    async def stop(self):
        for process in self._processes:
            if process.returncode is None:
                process.kill()
                await process.wait()

    async def run(self, program, *arguments, **options):
        return await run(program, *arguments, kubeconfig=self._config, **options)

    async def get(self, namespace, kinds):
        _, out, _ = await self.run("kubectl", "get", kinds, "-n", namespace, "-o", "json")
        return {item["metadata"]["name"]: item for item in json.loads(out)["items"]}

    async def _spawn(self, program, *options):
        with (self._folder / f"{program}.log").open("wb") as log:
            self._processes.append(
                await asyncio.create_subprocess_exec(
                    TOOLS / "bin" / program, *" ".join(options).split(), stdout=log, stderr=log
                )
            )
