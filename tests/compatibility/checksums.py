"""The checksums of what each release has fixed for good. `make checksums` writes this version's."""

import hashlib
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).parents[2]
FIXTURES = Path(__file__).parent / "fixtures"
RELEASED = Path(__file__).parent / "released"
MIGRATIONS = ROOT / "libs/store/peerage_store/migrations"


def line_for(file):
    """In the format of `sha256sum`."""
    return f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(ROOT)}"


def refuse_if_released(number):
    if (RELEASED / f"{number}.sha256").exists():
        raise SystemExit(f"Version {number} is released. Raise the version in pyproject.toml.")


if __name__ == "__main__":
    number = version("peerage")
    refuse_if_released(number)
    fixed = [*sorted(MIGRATIONS.glob("*.sql")), *sorted((FIXTURES / number).iterdir())]
    (RELEASED / f"{number}.sha256").write_text("".join(f"{line_for(file)}\n" for file in fixed))
