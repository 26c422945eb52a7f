"""Runs other programs, with none of this shell's Peerage settings."""

import asyncio
import sys
from pathlib import Path

from tests.harness.stack import environment

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"
UV = (sys.executable, "-m", "uv", "--quiet")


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
