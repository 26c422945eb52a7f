"""The process in which one page's samples run. `samples.py` starts it."""

import ast
import asyncio
import inspect
import json
import os
import subprocess
import sys
from pathlib import Path


def run_python(code, line, page, namespace, loop):
    # The blank lines make a traceback give the line of the page.
    source = "\n" * (line - 1) + code
    compiled = compile(source, page, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if inspect.iscoroutine(result := eval(compiled, namespace)):
        loop.run(result)


def run_shell(code, saved):
    """Keeps the variables that the command sets, for the samples that follow."""
    script = f"set -aeuo pipefail\n{code}\nenv -0 > '{saved}'"
    subprocess.run(["bash", "-c", script], check=True)
    os.environ.update(pair.split("=", 1) for pair in saved.read_text().split("\0") if pair)


def run_typescript(code):
    Path("sample.mts").write_text(code)
    subprocess.run(["node", "sample.mts"], check=True)


def main(plan, page):
    sys.stdout.reconfigure(line_buffering=True)
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        os.environ[name] = os.environ[name.upper()]
    namespace = {"__name__": "__main__"}
    with asyncio.Runner() as loop:
        for language, code, line in json.loads(plan.read_text()):
            print(f"Running {page}:{line}", file=sys.stderr)
            if language == "python":
                run_python(code, line, page, namespace, loop)
            elif language == "sh":
                run_shell(code, plan.with_name(".variables"))
            else:
                run_typescript(code)


if __name__ == "__main__":
    main(Path(sys.argv.pop(1)), sys.argv.pop(1))
