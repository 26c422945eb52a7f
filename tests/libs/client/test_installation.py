"""Peerage as pip delivers it, run outside the checkout."""

import json

import pytest

from tests.harness.programs import ROOT, UV, new_venv, run

PINNED = ("--constraint", ROOT / "constraints.txt")
USE_THE_SDK = """
import peerage
with peerage.Client() as client:
    client.session("s").add_messages(peerage.message("ada", "I keep bees."))
    print(client.search("insects")[0].message.content)
"""


@pytest.mark.slow
async def test_the_client_installs_alone_with_only_grpc_and_protobuf(tmp_path, stack, api):
    python = await new_venv(tmp_path / "venv", *PINNED, ROOT / "libs" / "client") / "python"
    listed = json.loads(await run(*UV[:-1], "pip", "list", "--python", python, "--format=json"))
    names = {package["name"] for package in listed}
    assert names - {"typing-extensions"} == {"peerage-client", "grpcio", "protobuf"}

    aimed = {"url": stack.grpc_address, "workspace": api.workspace}
    assert await run(python, "-c", USE_THE_SDK, cwd=tmp_path, **aimed) == "I keep bees.\n"


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git"])
async def test_an_install_by_pip_runs_the_demo_and_installs_into_hermes(tmp_path, source):
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        await run(*UV, "build", "--out-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    programs = await new_venv(tmp_path / "venv", "pip")
    await run(programs / "pip", "install", "--quiet", "--no-compile", *PINNED, package)

    printed = await run(programs / "peerage", "demo", cwd=tmp_path)
    assert "allergic to peanuts" in printed.partition("The briefing")[2]
    await run(programs / "peerage", "hermes", "install", cwd=tmp_path, HERMES_HOME=tmp_path)
    assert (tmp_path / "plugins" / "peerage" / "plugin.yaml").exists()
