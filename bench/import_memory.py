"""The importer's peak memory, on a generated ChatGPT export: `import_memory.py [megabytes]`."""

import json
import random
import resource
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

TURNS = 40
WORDS = ["bees", "river", "the", "of", "Tromsø", "compile", "tomorrow", "I", "because", "garden"]


def conversation() -> str:
    """As JSON, with `NAME` for its id. Users write 40 words a turn, and the assistant 400."""
    chance, mapping = random.Random(1), {}
    for turn in range(TURNS):
        role, length = ("assistant", 400) if turn % 2 else ("user", 40)
        content = {"content_type": "text", "parts": [" ".join(chance.choices(WORDS, k=length))]}
        message = {"author": {"role": role}, "create_time": 1.7e9 + turn, "content": content}
        mapping[str(turn)] = {"parent": str(turn - 1), "message": message}
    return json.dumps({"id": "NAME", "current_node": str(TURNS - 1), "mapping": mapping})


def generate(path: Path, size: int) -> None:
    one = conversation().encode()
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w", force_zip64=True) as file,
    ):
        for number in range(size // len(one) + 1):
            file.write((b"," if number else b"[") + one.replace(b"NAME", b"%d" % number))
        file.write(b"]")


def main(megabytes: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        generate(export := Path(folder) / "export.zip", megabytes * 10**6)
        command = "import", "--dry-run", str(export)
        subprocess.run([sys.executable, "-m", "peerage_cli", *command], check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    print(f"{megabytes:,} MB of JSON: peak resident memory {peak / 10**6:.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
