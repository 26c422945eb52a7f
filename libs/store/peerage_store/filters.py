"""Compiles the filter language to parameterized SQL."""

import json
from enum import Enum, auto
from typing import Any

from peerage_domain.errors import InvalidFilter
from peerage_domain.validation import json_object
from peerage_store.statements import Clause


class Resource(Enum):
    """What is filtered. Its statement names the row w, p, s, m or b, in this order."""

    WORKSPACE = auto()
    PEER = auto()
    SESSION = auto()
    MESSAGE = auto()
    CONCLUSION = auto()


_COLUMNS = {
    Resource.WORKSPACE: {"id": "w.name", "metadata": "w.metadata"},
    Resource.PEER: {"id": "p.name", "metadata": "p.metadata"},
    Resource.SESSION: {"id": "s.name", "metadata": "s.metadata"},
    Resource.MESSAGE: {
        "peer_id": "m.peer_name",
        "session_id": "m.session_name",
        "metadata": "m.metadata",
    },
    Resource.CONCLUSION: {
        "observer_id": "b.observer_name",
        "observed_id": "b.observed_name",
        "session_id": "b.session_name",
        "level": "b.level",
    },
}


def compile_filter(resource: Resource, filter_json: str, workspace: str = "") -> Clause:
    """`workspace` is the name that a condition on workspace_id is compared with."""
    clause = Clause()
    conditions: dict[str, Any] = json_object("filter", filter_json) if filter_json else {}
    for at, (name, value) in enumerate(conditions.items()):
        if name not in _COLUMNS[resource]:
            raise InvalidFilter(f"Cannot filter on {name[:100]!r}.")
        column, parameter = _COLUMNS[resource][name], f"filter_{at}"
        if name == "metadata":
            clause &= Clause(f"{column} @> ${parameter}", {parameter: json.dumps(value)})
        else:
            clause &= Clause(f"{column} = ${parameter}", {parameter: value})
    return clause
