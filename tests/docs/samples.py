"""Runs a page's samples in order, against one server and in workspaces of the page's own.

- `python` blocks share a namespace, and may use `await`.
- Of `sh` blocks, the commands that `shell.py` allows are run. They share their variables.
- `ts` blocks run as one module, at the place of the last of them.
- `<!-- not run: reason -->` above a block leaves it out.
- `<!-- test: output -->` above a `text` block asserts that the samples print its lines.
- `<!-- test: model -->`, `proxy` or `keys` gives the page's server a scripted chat model, the
  proxy or authentication.
- The samples find the contents of `files/` in their folder.
"""

import json
import re
import shutil
import sys
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from tests.docs.pages import Block, name_of, read_page
from tests.docs.shell import commands_in
from tests.harness.programs import TOOLS_PATH, TYPESCRIPT, dead_address, run

HERE = Path(__file__).parent

_DEFAULT_ADDRESS = re.compile(r"(?:127\.0\.0\.1|localhost):(8000|50051)\b")
_ADDRESS = re.compile(r"(?<=://)[\w.:-]+|\b(?:localhost|\d+(?:\.\d+){3})(?::\d+)?")
_WORKSPACE = re.compile(
    r"""( workspace(?:_?id)?\\?"?\ ?[:=]\ ?\\?" | /v3/workspaces/(?!list\b)
        | \ (?:-w|--workspace)\  | (?:PEERAGE_WORKSPACE=|X-Peerage-Workspace"?:\ "?) )([\w-]+)""",
    re.VERBOSE | re.IGNORECASE,
)


def steps_of(path):
    """The blocks to run, in order."""
    page, blocks = read_page(path), []
    for block in page.blocks:
        if block.is_run and block.language == "sh":
            commands = commands_in(block.code)
            runnable = [c.text for c in commands if c.can_run(has_keys="keys" in page.needs)]
            blocks += [Block("sh", _confirmed(text), block.line, "") for text in runnable]
        elif block.is_run and block.language in ("python", "ts"):
            blocks.append(block)
    return _with_one_module(blocks)


def _confirmed(command):
    """At a terminal, the reader would be asked and would say yes."""
    return re.sub(r"\bpeerage (forget|rederive)\b", r"\g<0> --yes", command)


def _with_one_module(blocks):
    parts = [block for block in blocks if block.language == "ts"]
    if not parts:
        return blocks
    module = Block("ts", "\n".join(part.code for part in parts), parts[-1].line, "")
    return [module if b is parts[-1] else b for b in blocks if b is parts[-1] or b not in parts]


@dataclass
class Target:
    """Where a page's samples are pointed."""

    http_url: str
    grpc_address: str
    model_url: str
    prefix: str = field(default_factory=lambda: f"w{uuid.uuid4().hex[:8]}-")
    variables: dict = field(default_factory=dict)
    _named: set = field(default_factory=lambda: {"default"})

    @property
    def workspaces(self):
        return [self.prefix + name for name in self._named]

    def aim(self, code):
        """Puts in this server's addresses and the page's workspaces. Refuses any other address."""
        ours = {"8000": self.http_url.removeprefix("http://"), "50051": self.grpc_address}
        code = _DEFAULT_ADDRESS.sub(lambda found: ours[found[1]], code)
        others = set(_ADDRESS.findall(code)) - set(ours.values())
        assert not others, f"A sample names {others}. Put `<!-- not run: reason -->` above it."
        self._named.update(name for _, name in _WORKSPACE.findall(code))
        return _WORKSPACE.sub(rf"\1{self.prefix}\2", code)

    def environment(self):
        return {
            "PEERAGE_URL": self.grpc_address,
            "PEERAGE_HTTP_URL": self.http_url,
            "PEERAGE_WORKSPACE": f"{self.prefix}default",
            "OPENAI_BASE_URL": self.model_url,
            "OPENAI_API_BASE": self.model_url,
            "OPENAI_API_KEY": "none",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "LANGSMITH_TRACING": "false",
            "LANGCHAIN_TRACING_V2": "false",
            **self.variables,
        }


async def run_samples(path, target, folder):
    """Returns all that they printed."""
    steps = [[step.language, target.aim(step.code), step.line] for step in steps_of(path)]
    _furnish(folder)
    plan = folder / ".steps.json"
    plan.write_text(json.dumps(steps))
    with dead_address() as nowhere:
        variables = {
            "HOME": folder,
            "CURL_HOME": folder,
            "PATH": f"{Path(sys.executable).parent}:{TOOLS_PATH}",
            # A client that defaults to a hosted service gets no further than this closed port.
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), f"http://{nowhere}"),
            "NO_PROXY": "127.0.0.1",
            "NODE_USE_ENV_PROXY": "1",
            **target.environment(),
        }
        driver = sys.executable, "-P", HERE / "driver.py", plan, name_of(path)
        return await run(*driver, cwd=folder, **variables)


def _furnish(folder):
    shutil.copytree(HERE / "files", folder, dirs_exist_ok=True)
    (folder / ".curlrc").write_text("fail-with-body\nsilent\nshow-error\n")
    # The SDK is installed from its sources, beside the packages that its own tests use.
    sdk = folder / "node_modules" / "peerage"
    sdk.mkdir(parents=True)
    for package in (TYPESCRIPT / "node_modules").iterdir():
        (sdk.parent / package.name).symlink_to(package)
    (sdk / "src").symlink_to(TYPESCRIPT / "src")
    manifest = (TYPESCRIPT / "package.json").read_text()
    (sdk / "package.json").write_text(re.sub(r'"\./dist/(.*)\.js"', r'"./src/\1.ts"', manifest))
