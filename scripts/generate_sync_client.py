"""Generates the blocking client from the asynchronous one or, with --check, reports staleness."""

import re
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent / "libs" / "client" / "peerage"
REWRITES = {
    r"\b(?:async|await) ": "",
    r"\bAsyncGenerator\[Any, None\]": "Generator[Any, None, None]",
    r"\bAsync(?=[A-Z])": "",
    r"\b__a(enter|exit|iter)__": r"__\1__",
    r"\baclose\b": "close",
    r"\bgrpc\.aio\b": "grpc",
    r"\bpeerage\.aio\b": "peerage.sync",
    r"\bfrom asyncio import sleep\b": "from time import sleep",
}
RUFF_STEPS = (
    ["check", "--quiet", "--fix-only", "--extend-select=UP028", "--unsafe-fixes"],
    ["format"],
)


def blocking(source: Path, target: Path) -> str:
    code = source.read_text()
    for pattern, replacement in REWRITES.items():
        code = re.sub(pattern, replacement, code)
    code = f"# Generated from peerage/aio/{source.name} by `make stubs`. Do not edit.\n{code}"
    for step in RUFF_STEPS:
        ruff = [sys.executable, "-m", "ruff", *step, "--stdin-filename", str(target)]
        code = subprocess.check_output(ruff, input=code, text=True)
    return code


def main() -> None:
    for source in sorted((PACKAGE / "aio").glob("[!_]*.py")):
        target = PACKAGE / "sync" / source.name
        code = blocking(source, target)
        if "--check" not in sys.argv:
            target.write_text(code)
        elif not target.exists() or target.read_text() != code:
            sys.exit(f"peerage/sync/{target.name} is stale. Run `make stubs`.")


if __name__ == "__main__":
    main()
