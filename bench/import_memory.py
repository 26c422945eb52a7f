"""The importer's peak memory over both passes, on a generated ChatGPT export.

    python -m bench.import_memory [megabytes] [--real]

It sends to a gRPC server that acknowledges each batch and keeps nothing, since a gigabyte takes a
real one long to store and index. With --real, it starts a Peerage with no chat model instead.
"""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import grpc

from peerage.v1 import messages_pb2, sessions_pb2, workspaces_pb2
from tests.harness.stack import Stack

TURNS = 40
WORDS = ["bees", "river", "the", "of", "Tromsø", "compile", "tomorrow", "I", "because", "garden"]


def conversation() -> str:
    """As JSON, with `NAME` for its id. Users write 40 words a turn, and the assistant 400."""
    chance, mapping = random.Random(1), {}
    for turn in range(TURNS):
        role, length = ("assistant", 400) if turn % 2 else ("user", 40)
        content = {"content_type": "text", "parts": [" ".join(chance.choices(WORDS, k=length))]}
        message = {"author": {"role": role}, "create_time": 1.7e9 + turn, "content": content}
        mapping[str(turn)] = {"parent": str(turn - 1), "message": message}
    return json.dumps({"id": "NAME", "current_node": str(TURNS - 1), "mapping": mapping})


def generate(path: Path, size: int) -> None:
    one = conversation().encode()
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w", force_zip64=True) as file,
    ):
        for number in range(size // len(one) + 1):
            file.write((b"," if number else b"[") + one.replace(b"NAME", b"%d" % number))
        file.write(b"]")


class Sink(grpc.GenericRpcHandler):
    """Replies as fully as Peerage does: AddMessages returns the messages."""

    def service(self, details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[bytes, bytes]":
        name = details.method.rpartition("/")[2]
        return grpc.unary_unary_rpc_method_handler(lambda request, _: self.reply(name, request))

    @staticmethod
    def reply(name: str, request: bytes) -> bytes:
        if name == "EnsureWorkspace":
            return workspaces_pb2.EnsureWorkspaceResponse().SerializeToString()
        if name == "EnsureSession":
            session = sessions_pb2.Session(metadata_json="{}")
            return sessions_pb2.EnsureSessionResponse(session=session).SerializeToString()
        given = messages_pb2.AddMessagesRequest.FromString(request).messages
        stored = [messages_pb2.Message(peer_id=m.peer_id, content=m.content) for m in given]
        return messages_pb2.AddMessagesResponse(messages=stored).SerializeToString()


@asynccontextmanager
async def receiver(folder: Path, real: bool) -> AsyncIterator[str]:
    if real:
        folder.chmod(0o755)  # Under root, PostgreSQL runs as another user.
        stack = Stack(folder)
        try:
            yield (await stack.start()).grpc_address
        finally:
            await stack.stop()
        return
    server = grpc.aio.server(handlers=[Sink()])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    yield f"127.0.0.1:{port}"
    await server.stop(None)


def measure(export: Path, *options: str) -> dict[str, int]:
    command = [sys.executable, "-m", "peerage_cli", "import", "--json", *options, str(export)]
    environment = os.environ | {"XDG_CONFIG_HOME": str(export.parent)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as importer:
        _, status, used = os.wait4(importer.pid, 0)
        if status or not importer.stdout:
            raise SystemExit("The import failed.")
        counts = json.load(importer.stdout)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"read": counts["messages"], "sent": counts.get("added", 0), "peak_mb": peak // 10**6}


async def main(megabytes: int, real: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        generate(export := Path(folder) / "export.zip", megabytes * 10**6)
        async with receiver(Path(folder), real) as address:
            print(json.dumps(await asyncio.to_thread(measure, export, "--yes", "--url", address)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", type=int, nargs="?", default=1000)
    parser.add_argument("--real", action="store_true")
    asyncio.run(main(**vars(parser.parse_args())))
