"""Runs sdk/typescript/test against a real stack, and the package as npm delivers it."""

import json
import re

import pytest

import peerage
from tests.harness.programs import ROOT, TOOLS_PATH, TYPESCRIPT, run


@pytest.fixture
def aimed(stack, api):
    return {"PATH": TOOLS_PATH, "http_url": stack.http_url, "workspace": api.workspace}


@pytest.mark.parametrize("file", sorted(f.name for f in (TYPESCRIPT / "test").glob("*.test.ts")))
async def test_the_sdk(file, aimed, parrot):
    printed = await run("node", f"test/{file}", cwd=TYPESCRIPT, MODEL_URL=parrot.url, **aimed)
    assert re.search(r"pass [1-9]", printed), printed


async def test_it_has_every_method_of_the_python_sdk():
    script = """
        const sdk = await import("./src/index.ts");
        const classes = ["Client", "Peer", "Session", "Context", "AnswerStream"];
        const members = classes.map((c) => [c, Object.getOwnPropertyNames(sdk[c].prototype)]);
        console.log(JSON.stringify({ ...Object.fromEntries(members), "": Object.keys(sdk) }));
    """
    found = json.loads(await run("node", "-e", script, cwd=TYPESCRIPT, PATH=TOOLS_PATH))
    for name, members in found.items():
        public = vars(getattr(peerage, name)) if name else peerage.__all__
        wanted = {m.replace("_", "").lower() for m in public if not m.startswith(("_", "Async"))}
        # There is no channel to hold or close, and a context's fields are not on its prototype.
        missing = wanted - {member.lower() for member in members} - {"reply", "tokens"}
        assert missing == ({"channel", "close"} if name == "Client" else set())


@pytest.mark.slow
async def test_the_packed_sdk_runs_the_readmes_example_outside_the_checkout(aimed, tmp_path):
    await run("npm", "pack", "--pack-destination", tmp_path, cwd=TYPESCRIPT, PATH=TOOLS_PATH)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    options = "--no-audit", "--prefer-offline"
    await run("npm", "install", *options, *tmp_path.glob("*.tgz"), cwd=tmp_path, PATH=TOOLS_PATH)
    example = re.search(r"```ts\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    (tmp_path / "example.ts").write_text(example)

    strict = "--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"
    await run(TYPESCRIPT / "node_modules/.bin/tsc", *strict, "example.ts", cwd=tmp_path, **aimed)
    assert "allergic to peanuts" in await run("node", "example.ts", cwd=tmp_path, **aimed)
    others = 'await import("peerage/ai"); console.log((await import("peerage/v1")).PeerRole.PERSON)'
    assert await run("node", "-e", others, cwd=tmp_path, **aimed) == "1\n"
