"""Runs the rendered chart's containers as local processes, with only addresses swapped."""

import asyncio
import base64
import re

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.harness.nats import TOOLS
from tests.harness.stack import Process, free_port, run_cli

MOUNTS = "/etc/peerage"


class ChartProcesses:
    def __init__(self, manifests, folder, database_url):
        self._folder = folder
        self._database_url = database_url
        self._secrets = {
            item["metadata"]["name"]: {
                key: base64.b64decode(v).decode() for key, v in item["data"].items()
            }
            for item in manifests
            if item["kind"] == "Secret"
        }
        self.pods = {
            item["metadata"]["name"].removeprefix("peerage-"): item["spec"]["template"]["spec"]
            for item in manifests
            if item["kind"] in ("Deployment", "StatefulSet")
        }
        self.ports = {
            (name, port["containerPort"]): free_port()
            for name, pod in self.pods.items()
            for port in pod["containers"][0]["ports"]
        }
        self.services = {}
        self._nats = None

    async def start(self):
        self._mount(self.pods["gateway"])
        await self._start_nats()
        for name, pod in self.pods.items():
            for container in pod.get("initContainers", []):
                code, _, errors = await run_cli(
                    *container["command"][1:], **self.environment(name, container)
                )
                assert code == 0, errors
            if (container := pod["containers"][0]).get("command", [""])[0] == "peerage":
                log = self._folder / f"{name}.log"
                self.services[name] = Process(
                    log, container["command"][1:], self.environment(name, container)
                )
        await asyncio.gather(*(service.start() for service in self.services.values()))

    async def stop(self):
        await asyncio.gather(*(service.stop() for service in self.services.values()))
        if self._nats:
            self._nats.kill()
            await self._nats.wait()

    async def probe(self, name, kind):
        port = self.ports[name, self.pods[name]["containers"][0][kind]["grpc"]["port"]]
        async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:
            reply = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        return reply.status == health_pb2.HealthCheckResponse.SERVING

    def environment(self, name, container):
        values = {}
        for entry in container["env"]:
            if source := entry.get("valueFrom", {}).get("secretKeyRef"):
                values[entry["name"]] = self._secrets[source["name"]][source["key"]]
            else:
                values[entry["name"]] = self.localized(entry["value"], values)
        for variable, value in values.items():
            if variable.endswith("_PORT"):
                values[variable] = str(self.ports[name, int(value)])
        # No Qdrant server can be had, so its address is emptied and the index is embedded.
        swapped = {
            "PEERAGE_HOST": "127.0.0.1",
            "PEERAGE_DATABASE_URL": self._database_url,
            "PEERAGE_QDRANT_URL": "",
        }
        return {
            **values,
            **{k: v for k, v in swapped.items() if k in values},
            "data_dir": self._folder / name,
        }

    def localized(self, text, variables):
        def address(found):
            return f"127.0.0.1:{self.ports[found[1], int(found[2])]}"

        text = re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], text)
        text = re.sub(r"peerage-(\w+)\.memory\.svc:(\d+)", address, text)
        return text.replace(MOUNTS, str(self._folder))

    def _mount(self, pod):
        for volume in pod["volumes"]:
            for key, text in self._secrets.get(
                volume.get("secret", {}).get("secretName"), {}
            ).items():
                (self._folder / volume["name"]).mkdir(exist_ok=True)
                (self._folder / volume["name"] / key).write_text(text)

    async def _start_nats(self):
        container = self.pods["nats"]["containers"][0]
        variables = self.environment("nats", container)
        arguments = [self.localized(argument, variables) for argument in container["args"]]
        # The last of each flag wins.
        arguments += [
            f"--port={self.ports['nats', 4222]}",
            f"--store_dir={self._folder}",
            "--addr=127.0.0.1",
        ]
        with (self._folder / "nats.log").open("wb") as log:
            self._nats = await asyncio.create_subprocess_exec(
                TOOLS / container["command"][0], *arguments, stderr=log
            )
