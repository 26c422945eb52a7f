"""Generates the gRPC stubs from the protos or, with --check, reports the stale ones."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROTOS = ROOT / "protos"
CLIENT = ROOT / "libs" / "client"


def generate(into: Path) -> dict[Path, bytes]:
    tools = Path(sys.executable).parent
    protos = sorted(PROTOS.rglob("*.proto"))
    services = [proto for proto in protos if "\nservice " in proto.read_text()]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}"]
    protoc += [f"--plugin={tools / f'protoc-gen-{name}'}" for name in ("mypy", "mypy_grpc")]
    for outputs, files in (
        ([f"--python_out={into}", f"--mypy_out=quiet:{into}"], protos),
        ([f"--grpc_python_out={into}", f"--mypy_grpc_out=quiet:{into}"], services),
    ):
        subprocess.run([*protoc, *outputs, *map(str, files)], check=True)
    return stubs_in(into)


def stubs_in(folder: Path) -> dict[Path, bytes]:
    files = [*folder.rglob("*_pb2*.py"), *folder.rglob("*_pb2*.pyi")]
    return {file.relative_to(folder): file.read_bytes() for file in files}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        fresh, committed = generate(Path(scratch)), stubs_in(CLIENT)
        stale = sorted(
            name for name in {*fresh, *committed} if fresh.get(name) != committed.get(name)
        )
        if stale and "--check" in sys.argv:
            sys.exit(f"Stale stubs: {', '.join(map(str, stale))}. Run `make stubs`.")
        for name in stale:
            if name in fresh:
                shutil.copyfile(Path(scratch) / name, CLIENT / name)
            else:
                (CLIENT / name).unlink()


if __name__ == "__main__":
    main()
