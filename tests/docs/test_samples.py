"""The code samples of the README and of docs/ run as they stand. See `samples.py` for the rules."""

import re

import pytest

from tests.docs.pages import MANUAL, name_of, read_page
from tests.docs.samples import Target, run_samples, steps_of
from tests.docs.shell import commands_in
from tests.harness.keys import SECRET, signed
from tests.services.gateway.rest.clients.environments import python_with


def pages_with_samples():
    for path in MANUAL:
        if languages := {step.language for step in steps_of(path)}:
            is_quick = languages == {"python"} and read_page(path).needs <= {"output"}
            yield pytest.param(path, id=name_of(path), marks=() if is_quick else pytest.mark.slow)


@pytest.fixture
def shared_stack(path, request):
    """None if the page needs settings that no shared stack has."""
    needs = read_page(path).needs
    assert needs <= {"model", "proxy", "keys", "output"}
    if needs & {"proxy", "keys"}:
        return None
    return request.getfixturevalue("model_stack" if "model" in needs else "stack")


@pytest.fixture
async def target(path, shared_stack, start_stack, model):
    if shared_stack:
        target = Target(shared_stack.http_url, shared_stack.grpc_address, model.url)
        yield target
        # Work left over would call the next test's scripts.
        for workspace in target.workspaces:
            await shared_stack.api(workspace).EnsureWorkspace()
            await shared_stack.api(workspace).DeleteWorkspace()
        return
    needs = read_page(path).needs
    settings = {
        "model": {"llm_base_url": model.url, "llm_model": "scripted"},
        "proxy": {"proxy_base_url": model.url},
        "keys": {"auth_secret": SECRET},
    }
    stack = await start_stack(**{k: v for need in needs for k, v in settings.get(need, {}).items()})
    keys = {"PEERAGE_AUTH_SECRET": SECRET, "PEERAGE_API_KEY": signed(ad=True)}
    yield Target(stack.http_url, stack.grpc_address, model.url, "", keys if "keys" in needs else {})


@pytest.mark.parametrize("path", list(pages_with_samples()))
async def test_the_samples_run(path, target, tmp_path):
    if any("from honcho import" in step.code for step in steps_of(path)):
        python = await python_with("honcho-ai==2.7.0")
        target.variables["PYTHONPATH"] = next(python.parents[1].glob("lib/*/site-packages"))

    printed = await run_samples(path, target, tmp_path / "home")

    outputs = [block.code for block in read_page(path).blocks if block.comment == "test: output"]
    for line in "".join(outputs).splitlines():
        assert comparable(line) in comparable(printed), printed


def comparable(text):
    """Dates and spacing differ from run to run."""
    date = r"\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?|\b[A-Z][a-z]{2} \d\d?(?=:)"
    return re.sub(date, "DATE", " ".join(text.split()))


def test_a_sample_is_pointed_at_the_tests_own_server_and_workspace():
    target = Target("http://127.0.0.1:1", "127.0.0.1:2", "", "p-")

    assert target.aim("curl localhost:8000/v3/workspaces/a") == "curl 127.0.0.1:1/v3/workspaces/p-a"
    aimed = target.aim('Client("127.0.0.1:50051", workspace="b")')
    assert aimed == 'Client("127.0.0.1:2", workspace="p-b")'
    for address in ("https://models.example/v1", "localhost:8080", "grpcs://memory.example"):
        with pytest.raises(AssertionError, match="not run"):
            target.aim(f'Client("{address}")')


@pytest.mark.parametrize(
    ("script", "runs"),
    [
        ("ID=$(peerage search bees --json | jq -r '.hits[0].id')  # It's the best.", True),
        ("curl -X POST localhost:8000/v3/workspaces \\\n  -d '{\n}'", True),
        ("cat > notes.md <<EOF\nAda's bees\nEOF", True),
        ("peerage explain ID", False),
        ("peerage up &", False),
        ('echo "$(peerage init)"', False),
        ("peerage add hello && docker compose up", False),
        ("PEERAGE_URL=elsewhere peerage add hello", False),
        ("curl https://models.example", False),
    ],
)
def test_only_commands_that_call_the_server_are_run(script, runs):
    [command] = commands_in(f"{script}\n")
    assert command.can_run() == runs
