"""Other projects' clients, each pinned and installed once into a folder of its own."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from filelock import AsyncFileLock

from tests.harness.programs import ROOT

HERE = Path(__file__).parent
TOOLS = ROOT / ".tools" / "honcho-clients"


async def run(*command, env=None, cwd=None):
    process = await asyncio.create_subprocess_exec(
        *map(str, command),
        env=env,
        cwd=cwd,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    assert process.returncode == 0, output.decode()
    return output.decode()


def bare_environment(home, **more):
    """With none of the user's keys, proxies or settings, a client can only use the URL given."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), **more}


async def python_with(requirement):
    async def install(folder):
        uv = (sys.executable, "-m", "uv")
        await run(*uv, "venv", "--quiet", "--python", sys.executable, folder)
        await run(*uv, "pip", "install", "--quiet", "--python", folder, requirement)

    return await _once(requirement, install) / "bin" / "python"


async def node_with(package):
    """The node program, and the folder that holds the package."""
    programs = TOOLS.parent / "bin"

    async def install(folder):
        env = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
        options = ("--prefix", folder, "--no-package-lock", "--no-audit", "--ignore-scripts")
        await run(programs / "npm", "install", *options, package, env=env)

    return programs / "node", await _once(package, install)


async def _once(name, install):
    folder = TOOLS / "".join(c if c.isalnum() or c == "." else "-" for c in name).strip("-")
    TOOLS.mkdir(parents=True, exist_ok=True)
    async with AsyncFileLock(f"{folder}.lock"):
        if not (folder / ".installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            await install(folder)
            (folder / ".installed").touch()
    return folder
