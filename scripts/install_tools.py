"""Installs the programs that the tests and checks run, into .tools."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import rattler

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
FROM_CONDA_FORGE = ["buf 1.66.*", "grpcurl"]
# conda-forge has no build of these.
FROM_THE_SYSTEM = ["nats-server", "pgbouncer"]


async def install_from_conda_forge() -> None:
    virtual = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], FROM_CONDA_FORGE, virtual_packages=virtual)
    await rattler.install(records, TOOLS, show_progress=False)


def install_from_system(program: str) -> None:
    link = TOOLS / "bin" / program
    search = f"{os.environ['PATH']}:/usr/sbin"
    if not shutil.which(program, path=search):
        if shutil.which("apt-get"):
            apt = [*([] if os.geteuid() == 0 else ["sudo"]), "apt-get", "-qq"]
            subprocess.run([*apt, "update"], check=True)
            subprocess.run([*apt, "install", "-y", "--no-install-recommends", program], check=True)
        elif shutil.which("brew"):
            subprocess.run(["brew", "install", program], check=True)
        else:
            sys.exit(f"Install {program}, put it on PATH, and run this again.")
    if not link.exists():
        link.symlink_to(shutil.which(program, path=search))


if __name__ == "__main__":
    asyncio.run(install_from_conda_forge())
    for program in FROM_THE_SYSTEM:
        install_from_system(program)
