"""Runs sdk/typescript/test against a real stack, and the package as npm delivers it."""

import json
import re

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

import peerage
from tests.harness.browser import browser  # noqa: F401
from tests.harness.programs import ROOT, TOOLS_PATH, TYPESCRIPT, run


@pytest.fixture
def aimed(stack, api):
    return {"PATH": TOOLS_PATH, "http_url": stack.http_url, "workspace": api.workspace}


@pytest.mark.parametrize(
    "file",
    [
        pytest.param(file.name, marks=() if file.name == "client.test.ts" else pytest.mark.slow)
        for file in sorted((TYPESCRIPT / "test").glob("*.test.ts"))
    ],
)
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


@pytest.fixture(scope="module")
async def project(tmp_path_factory):
    """A folder outside the checkout, with the packed SDK and the example compiled."""
    folder = tmp_path_factory.mktemp("project")
    await run("npm", "pack", "--pack-destination", folder, cwd=TYPESCRIPT, PATH=TOOLS_PATH)
    (folder / "package.json").write_text('{"type": "module"}')
    options = "--no-audit", "--prefer-offline"
    await run("npm", "install", *options, *folder.glob("*.tgz"), cwd=folder, PATH=TOOLS_PATH)
    example = (ROOT / "examples" / "remember.ts").read_text()
    (folder / "example.ts").write_text(example)
    strict = "--strict", "--module", "nodenext", "--target", "es2022", "example.ts"
    await run(TYPESCRIPT / "node_modules/.bin/tsc", *strict, cwd=folder, PATH=TOOLS_PATH)
    return folder


@pytest.mark.slow
async def test_the_packed_sdk_runs_the_example_outside_the_checkout(project, aimed):
    assert "allergic to peanuts" in await run("node", "example.js", cwd=project, **aimed)
    others = 'await import("peerage/ai"); console.log((await import("peerage/v1")).PeerRole.PERSON)'
    assert await run("node", "-e", others, cwd=project, **aimed) == "1\n"


@pytest.mark.slow
async def test_it_runs_in_a_browser_on_another_origin(project, start_stack, browser):  # noqa: F811
    protobuf = "/node_modules/@bufbuild/protobuf/dist/esm"
    imports = {
        f"@bufbuild/protobuf{p}": f"{protobuf}{p}/index.js" for p in ("", "/wkt", "/codegenv2")
    }
    imports["peerage"] = "/node_modules/peerage/dist/index.js"
    app = web.Application()
    app.router.add_static("/", project)
    async with TestServer(app) as site:
        stack = await start_stack(allowed_origins=str(site.make_url("")))
        example = (project / "example.js").read_text()
        aimed = example.replace("new Client()", f"new Client({{ url: '{stack.http_url}' }})")
        assert aimed != example
        (project / "aimed.js").write_text(aimed)
        (project / "page.html").write_text(
            f'<script type="importmap">{json.dumps({"imports": imports})}</script>'
        )
        page, printed = await browser.new_page(), []
        page.on("console", lambda said: printed.append(said.text))
        await page.goto(str(site.make_url("/page.html")))
        await page.evaluate("import('/aimed.js').then(() => {})")
    assert "allergic to peanuts" in "".join(printed)
