"""settings.md, from the groups that `Settings` is made of."""

import ast
import inspect
import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from pydantic import BaseModel, SecretStr
from pydantic.fields import FieldInfo

from peerage_runtime.setting_groups import ModelOverride, ModelPrice
from peerage_runtime.settings import PREFIX, Settings
from reference.markdown import one_line, page, prose, table

INTRODUCTION = """\
These are all of the server's settings. You can give each as an environment variable, or in a TOML
file under its name in lower case and without the prefix: `PEERAGE_HTTP_PORT=9000` is
`http_port = 9000`. [Configuration](configuration.md) explains where the file is and which source
wins, and the [glossary](glossary.md) defines the terms."""


def settings_page() -> str:
    groups = [
        base for base in Settings.__bases__ if issubclass(base, BaseModel) and base.model_fields
    ]
    if loose := set(Settings.model_fields).difference(*(group.model_fields for group in groups)):
        raise SystemExit(f"Put {', '.join(sorted(loose))} in a group of setting_groups.py.")
    parts = [part for group in groups for part in _section(group, "Variable", _variable)]
    parts += [part for entry in (ModelOverride, ModelPrice) for part in _section(entry, "Key", str)]
    source = "libs/runtime/peerage_runtime/setting_groups.py"
    return page("Settings", source, [INTRODUCTION, *parts])


def _section(group: type[BaseModel], heading: str, spell: Callable[[str], str]) -> Iterator[str]:
    yield f"## {group.model_config['title']}"
    yield re.sub(r"docs/(\S+\.md)", r"[\1](../\1)", prose(one_line(group.__doc__ or "")))
    docstrings = _docstrings(group)
    rows = (
        (f"`{spell(name)}`", _default(field), prose(docstrings[name]))
        for name, field in group.model_fields.items()
    )
    yield table((heading, "Default", "Description"), rows)


def _variable(name: str) -> str:
    return PREFIX + name.upper()


def _default(field: FieldInfo) -> str:
    """A default that is computed depends on the machine, so its description gives it."""
    if field.is_required():
        return "required"
    if field.default_factory or field.default in (None, "", {}, SecretStr("")):
        return "unset"
    return f"`{str(field.default).lower() if field.annotation is bool else field.default}`"


def _docstrings(group: type[BaseModel]) -> dict[str, str]:
    """Pydantic can read these too, but would do so at every start of the server."""
    found = {}
    for field, after in pairwise([*ast.parse(inspect.getsource(group)).body[0].body, None]):
        match field, after:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = text
            case ast.AnnAssign(target=ast.Name(name)), _:
                raise SystemExit(f"Give the setting {name} a docstring.")
    return found
