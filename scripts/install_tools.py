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


async def install_from_conda_forge() -> None:
    virtual = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], FROM_CONDA_FORGE, virtual_packages=virtual)
    await rattler.install(records, TOOLS, show_progress=False)


def install_nats_server() -> None:
    """conda-forge has no build of it, so it comes from the system's packages."""
    link = TOOLS / "bin" / "nats-server"
    search = f"{os.environ['PATH']}:/usr/sbin"
    if not shutil.which("nats-server", path=search):
        if shutil.which("apt-get"):
            sudo = [] if os.geteuid() == 0 else ["sudo"]
            subprocess.run([*sudo, "apt-get", "update", "-qq"], check=True)
            subprocess.run([*sudo, "apt-get", "install", "-qqy", "nats-server"], check=True)
        elif shutil.which("brew"):
            subprocess.run(["brew", "install", "nats-server"], check=True)
        else:
            sys.exit("Install nats-server 2.9 or later, put it on PATH, and run this again.")
    if not link.exists():
        link.symlink_to(shutil.which("nats-server", path=search))


if __name__ == "__main__":
    asyncio.run(install_from_conda_forge())
    install_nats_server()
