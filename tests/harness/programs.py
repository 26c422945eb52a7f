"""Runs other programs, with none of this shell's Peerage settings."""

import asyncio
import os
import socket
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.harness.stack import environment

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"
# Its node_modules holds the npm packages that tests use, such as `openai`.
TYPESCRIPT = ROOT / "sdk" / "typescript"
# Node, npm, buf and grpcurl, as the Makefile installs them.
TOOLS_PATH = f"{TOOLS / 'bin'}{os.pathsep}{os.environ['PATH']}"
UV = (sys.executable, "-m", "uv", "--quiet")


@contextmanager
def dead_address():
    """Refuses connections. The port is held, so that nothing else can come to answer there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


async def run(*command, cwd=None, stdin=b"", **settings):
    """Returns its output. It must succeed."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(
        *map(str, command), cwd=cwd, env=environment(**settings), **pipes
    )
    out, errors = await process.communicate(stdin)
    assert process.returncode == 0, (out + errors).decode()
    return out.decode()


async def new_venv(folder, *install):
    """Returns the folder of its programs."""
    await run(*UV, "venv", "--clear", "--python", sys.executable, folder)
    await run(*UV, "pip", "install", "--python", folder / "bin" / "python", *install)
    return folder / "bin"
