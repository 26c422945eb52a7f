"""A real Ollama from conda-forge, with a real model so small that its words are junk."""

import asyncio
import os
import signal
from contextlib import suppress

import httpx
import rattler
from huggingface_hub import snapshot_download

from tests.harness.api import eventually
from tests.harness.programs import TOOLS
from tests.harness.stack import free_port

PACKAGE = "ollama 0.24.0 cpu*"
WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ["config.json", "tokenizer*.json", "special_tokens_map.json", "model.safetensors"]
FOLDER = TOOLS / "ollama"
MODEL = "smollm2"
# Ollama converts the weights itself. With more threads it stalls beside any other work.
MODELFILE = '''FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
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

    async def variant(self, name, **parameters):
        """MODEL under another name, with these Modelfile parameters."""
        made = {"model": name, "from": MODEL, "parameters": parameters, "stream": False}
        await self.call("POST", "/api/create", made)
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
