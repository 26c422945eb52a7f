"""The services as separate processes, on real Postgres and NATS."""

import asyncio

from tests.harness.api import Api
from tests.harness.stack import Process, free_port, run_cli

INTERNAL = ("ingest", "deriver", "context", "dialectic")


class Cluster:
    def __init__(self, folder, derivers=1, **settings):
        ports = {name: free_port() for name in (*INTERNAL, "gateway", "http")}
        addresses = {f"{name}_address": f"127.0.0.1:{ports[name]}" for name in INTERNAL}
        self.settings = {
            "data_dir": folder / "data",
            "internal_token": "test",
            **addresses,
            **settings,
        }
        self.grpc_address = f"127.0.0.1:{ports['gateway']}"
        self.http_url = f"http://127.0.0.1:{ports['http']}"
        commands = {name: [name] for name in INTERNAL}
        commands["gateway"] = [
            "gateway",
            "--grpc-port",
            ports["gateway"],
            "--http-port",
            ports["http"],
        ]
        for number in range(2, derivers + 1):
            commands[f"deriver{number}"] = ["deriver", "--grpc-port", 0]
        self.processes = {
            name: Process(folder / f"{name}.log", ["serve", *command], dict(self.settings))
            for name, command in commands.items()
        }

    async def start(self):
        code, _, errors = await run_cli("migrate", **self.settings)
        assert code == 0, errors
        await asyncio.gather(*(process.start() for process in self.processes.values()))
        return self

    async def stop(self):
        return await asyncio.gather(*(process.stop() for process in self.processes.values()))

    def api(self, workspace="w", key=None):
        return Api(lambda: self.grpc_address, workspace, key)
