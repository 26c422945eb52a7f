"""Changes some values in a file of settings, and keeps the rest with its comments."""

from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit

from peerage_cli.files import replace_file
from peerage_runtime.config_file import Values

Table = MutableMapping[str, Any]


def write_config(path: Path, old: Values, new: Values) -> None:
    """`old` is what the file holds. Only `llm_` values may be new, but any may be taken away."""
    # A link is followed, so that a file kept among dotfiles stays where it is.
    path = path.resolve()
    document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
    for name in [name for name in old if name not in new]:
        for table, key in list(_entries(document, name)):
            del table[key]
    for task, own in old.get("models", {}).items():
        for key in own.keys() - new["models"][task].keys():
            del dict(document)["models"][task][key]
    for name, value in new.items():
        if name.startswith("llm_") and value != old.get(name):
            _put(document, name, value)
    replace_file(path, tomlkit.dumps(document))


def _entries(document: Table, name: str) -> Iterator[tuple[Table, str]]:
    """A value may be written as `llm_model`, or as `model` under `[llm]`."""
    section, _, key = name.partition("_")
    if name in document:
        yield document, name
    if key in document.get(section, {}):
        yield document[section], key


def _put(document: Table, name: str, value: Any) -> None:
    if not (entries := list(_entries(document, name))):
        entries = [(document.setdefault("llm", tomlkit.table()), name.removeprefix("llm_"))]
    for table, key in entries:
        table[key] = value
