"""Changes some values in a file of settings, and keeps the rest with its comments."""

import os
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import tomlkit

from peerage_domain.errors import StartupError
from peerage_runtime.config_file import Values

Table = MutableMapping[str, Any]


def write_config(path: Path, old: Values, new: Values) -> None:
    """`old` is what the file holds. Only `llm_` values may be new, but any may be taken away."""
    # A link is followed, so that a file kept among dotfiles stays where it is.
    path = path.resolve()
    document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
    for name in [name for name in old if name not in new]:
        for table, key in list(_places(document, name)):
            del table[key]
    for task, own in old.get("models", {}).items():
        for key in own.keys() - new["models"][task].keys():
            del dict(document)["models"][task][key]
    for name, value in new.items():
        if name.startswith("llm_") and value != old.get(name):
            _put(document, name, value)
    replace_file(path, tomlkit.dumps(document))


def _places(document: Table, name: str) -> Iterator[tuple[Table, str]]:
    """A value may be written as `llm_model`, or as `model` under `[llm]`."""
    section, _, key = name.partition("_")
    if name in document:
        yield document, name
    if key in document.get(section, {}):
        yield document[section], key


def _put(document: Table, name: str, value: Any) -> None:
    if not (places := list(_places(document, name))):
        places = [(document.setdefault("llm", tomlkit.table()), name.removeprefix("llm_"))]
    for table, key in places:
        table[key] = value


def replace_file(path: Path, text: str) -> None:
    """The new file is its owner's alone from the start, and appears whole or not at all."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
            try:
                draft.write(text)
                draft.flush()
                os.fsync(draft.fileno())
                Path(draft.name).replace(path)
            finally:
                Path(draft.name).unlink(missing_ok=True)
    except OSError as problem:
        raise StartupError(f"Cannot write {path}: {problem.strerror}.") from None
