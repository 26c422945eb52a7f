import asyncio
import json

import pytest

from tests.harness.commands import invoke


@pytest.fixture
def peerage(tmp_path):
    def run(*arguments):
        home = {"XDG_CONFIG_HOME": str(tmp_path / "config"), "PEERAGE_API_KEY": ""}
        return invoke(*arguments, **home)

    return run


@pytest.fixture
def through(peerage):
    """Runs a command on an api's workspace, and returns its JSON, or its error if it `fails`."""

    async def run(api, *arguments, fails=False):
        where = "--url", api._address(), "--workspace", api.workspace, "--json"
        result = await asyncio.to_thread(peerage, *arguments, *where)
        assert result.exit_code == int(fails), result.output
        return result.stderr if fails else json.loads(result.stdout)

    return run


@pytest.fixture
def read(peerage):
    def records(*arguments, kind="turn", show=("peer", "content")):
        result = peerage("import", "--print", "--time-zone", "UTC", *arguments)
        assert result.exit_code == 0, result.output
        found = (r for r in map(json.loads, result.stdout.splitlines()) if r["record"] == kind)
        return [tuple(record[name] for name in show) for record in found]

    return records


@pytest.fixture
def skipped(peerage):
    return lambda path: json.loads(peerage("import", "--dry-run", "--json", path).stdout)["skipped"]
