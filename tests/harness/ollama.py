"""A real Ollama from conda-forge, with a real model so small that its words are junk."""

import asyncio
import json
import os
import signal
from contextlib import suppress
from dataclasses import dataclass

import httpx
import rattler
from aiohttp import web
from huggingface_hub import snapshot_download

from tests.harness.api import eventually
from tests.harness.programs import TOOLS
from tests.harness.stack import free_port

PACKAGE = "ollama ==0.24.0 cpu*"
WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ["config.json", "tokenizer*.json", "special_tokens_map.json", "model.safetensors"]
FOLDER = TOOLS / "ollama"
MODEL = "smollm2"
TEMPLATE = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)
# Ollama converts the weights itself. With more threads it stalls beside any other work.
MODELFILE = f'''FROM .
TEMPLATE """{TEMPLATE}"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''


class Ollama:
    def __init__(self, folder):
        self.log = folder / "ollama.log"
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}/v1"
        self._environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "OLLAMA_HOST": self.address,
            "OLLAMA_MODELS": str(folder / "models"),
            "OLLAMA_NO_CLOUD": "1",
        }
        self._process = None

    async def install(self):
        """Leaves the server running, with MODEL."""
        virtual = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [PACKAGE], virtual_packages=virtual)
        await rattler.install(records, FOLDER, show_progress=False)
        weights = FOLDER / MODEL
        await asyncio.to_thread(snapshot_download, WEIGHTS, allow_patterns=FILES, local_dir=weights)
        (weights / "Modelfile").write_text(MODELFILE)
        await self.start()
        creating = await self._run("create", MODEL, cwd=weights)
        assert await creating.wait() == 0, self.log.read_text()

    async def start(self):
        self._process = await self._run("serve")

        async def answers():
            assert self._process.returncode is None, self.log.read_text()
            with suppress(httpx.TransportError):
                return await self.call("GET", "/api/version")

        await eventually(answers)

    async def kill(self):
        """As a crash would, with the process that runs the model."""
        if self._process and self._process.returncode is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            await self._process.wait()

    async def variant(self, name, opening="", **parameters):
        """MODEL under another name. Each of its replies goes on from the words of `opening`."""
        made = {"model": name, "from": MODEL, "template": TEMPLATE + opening, "stream": False}
        await self.call("POST", "/api/create", made | {"parameters": parameters})
        return name

    async def call(self, method, path, body=None):
        """Ollama's own API, which Peerage's chat calls do not use."""
        async with httpx.AsyncClient(timeout=240, trust_env=False) as client:
            response = await client.request(method, f"http://{self.address}{path}", json=body)
        return response.raise_for_status().json()

    async def _run(self, *arguments, cwd=None):
        with self.log.open("ab") as log:
            return await asyncio.create_subprocess_exec(
                *(FOLDER / "bin" / "ollama", *arguments),
                env=self._environment,
                cwd=cwd,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )


@dataclass
class Exchange:
    request: dict
    response: str

    @property
    def last(self):
        """The reply, or the last chunk of a stream. Either holds the server's own counts."""
        lines = [line.removeprefix("data: ") for line in self.response.split("\n")]
        return json.loads([line for line in lines if line.startswith("{")][-1])


class Wiretap:
    """Passes chat calls on unchanged, and keeps those that Ollama answered."""

    async def start(self, ollama):
        self.exchanges = []
        self._client = httpx.AsyncClient(
            base_url=f"http://{ollama.address}", timeout=None, trust_env=False
        )
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._pass_on)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def stop(self):
        await self._runner.cleanup()
        await self._client.aclose()

    async def _pass_on(self, request):
        body = await request.json()
        reply = await self._client.post(request.path, json=body)
        if reply.is_success:
            self.exchanges.append(Exchange(body, reply.text))
        kind = {"Content-Type": reply.headers["Content-Type"]}
        return web.Response(body=reply.content, status=reply.status_code, headers=kind)
