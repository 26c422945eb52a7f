"""Requests generated from the OpenAPI description, valid and not."""

import sys
from pathlib import Path

import pytest

from tests.services.gateway.rest.clients.environments import bare_environment, run

# Most requests name things that exist, so that they get past the first look-up. Registering a
# webhook is left out, since events would then be posted to a generated address.
CONFIGURATION = """
[[operations]]
include-operation-id = "get_or_create_webhook"
enabled = false

[[operations]]
include-method = ["GET", "POST", "PUT"]
[operations.parameters]
"path.workspace_id" = "fuzzed"
"path.session_id" = "s"
"path.peer_id" = "ada"
"path.scope_id" = "home"
"""


@pytest.mark.slow
@pytest.mark.timeout(1800)
async def test_no_generated_request_gets_a_server_error(start_stack, tmp_path):
    stack = await start_stack()
    api = stack.api("fuzzed")
    await api.EnsureSession(session_id="s", scope_ids=["home"])
    await api.say("s", "ada", "I keep bees on the roof.")
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)

    printed = await run(
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{stack.http_url}/openapi.json"),
        *("--checks", "not_a_server_error,response_schema_conformance"),
        *("--phases", "coverage,fuzzing", "--max-examples", 20, "--seed", 1, "--no-shrink"),
        *("--suppress-health-check", "all"),
        env=bare_environment(tmp_path),
        cwd=tmp_path,
    )
    print(printed)
    assert "Unexpected" not in stack.log.read_text()
