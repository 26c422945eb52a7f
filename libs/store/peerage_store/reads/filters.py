"""Compiles the filter language to parameterized SQL.

A condition on an unset field is NULL in SQL, which AND and OR treat as false. Only NOT and `ne`
have to take care of it.
"""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum, auto
from typing import Any

from peerage_domain.errors import InvalidFilter, LimitExceeded
from peerage_domain.validation import check_size, clean_metadata, clean_text, json_object
from peerage_store.statements import Clause, Statements

SQL = Statements(__package__, "filters")

MAX_DEPTH = 5
MAX_CONDITIONS = 200
MAX_VALUES = 1000
MAX_FILTER_CHARS = 1_000_000
ANYTHING = "*"

_ORDERINGS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_OPERATORS = (*_ORDERINGS, "ne", "in", "contains", "icontains")
# Python and Postgres read this alike. It is bounded so that whatever matches fits a numeric.
_NUMBER = r"[-+]?[0-9]{1,200}(\.[0-9]{1,200})?([eE][-+]?[0-9]{1,3})?"


class Resource(Enum):
    """What is filtered. The statement must alias its table as w, p, s, m or b respectively."""

    WORKSPACE = auto()
    PEER = auto()
    SESSION = auto()
    MESSAGE = auto()
    CONCLUSION = auto()


@dataclass(frozen=True, slots=True)
class _Type:
    sql: str
    wanted: str
    # Gives None for a value that is not of this type.
    read: Callable[[Any], Any]


def _text(value: Any) -> str | None:
    return clean_text(value) if isinstance(value, str) else None


def _number(value: Any) -> Decimal | None:
    written = str(value) if isinstance(value, int | float | str) else ""
    return Decimal(written) if re.fullmatch(_NUMBER, written) else None


def _time(value: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(value)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        return None


def _flag(value: Any) -> bool | None:
    return value if isinstance(value, bool) else None


def _scalar_text(value: Any) -> str | None:
    return json.dumps(value) if isinstance(value, int | float) else _text(value)


_TEXT = _Type("text", "a string", _text)
# Equality follows aliases, so a merged peer's old id matches the kept peer.
_PEER = _Type("text", "a string, the id of a peer", _text)
_NUMERIC = _Type("numeric", "a number", _number)
_TIME = _Type("timestamptz", "an ISO 8601 time", _time)
_FLAG = _Type("boolean", "true or false", _flag)
_SCALAR = _Type("text", "a string, a number or a boolean", _scalar_text)

_WORKSPACE_ID = ("$filter_workspace::text", _TEXT)
_OBSERVER, _OBSERVED = ("b.observer_name", _PEER), ("b.observed_name", _PEER)
_FIELDS: dict[Resource, dict[str, tuple[str, _Type]]] = {
    Resource.WORKSPACE: {"id": ("w.name", _TEXT), "created_at": ("w.created_at", _TIME)},
    Resource.PEER: {
        "id": ("p.name", _PEER),
        "workspace_id": _WORKSPACE_ID,
        "created_at": ("p.created_at", _TIME),
    },
    Resource.SESSION: {
        "id": ("s.name", _TEXT),
        "workspace_id": _WORKSPACE_ID,
        "is_active": ("(s.erasure_id IS NULL)", _FLAG),
        "created_at": ("s.created_at", _TIME),
    },
    Resource.MESSAGE: {
        "id": ("m.public_id", _TEXT),
        "peer_id": ("m.peer_name", _PEER),
        "session_id": ("m.session_name", _TEXT),
        "workspace_id": _WORKSPACE_ID,
        "position": ("m.position", _NUMERIC),
        "token_count": ("m.token_count", _NUMERIC),
        "created_at": ("m.created_at", _TIME),
    },
    Resource.CONCLUSION: {
        "id": ("b.public_id", _TEXT),
        "content": ("b.content", _TEXT),
        "observer_id": _OBSERVER,
        "observer": _OBSERVER,
        "observed_id": _OBSERVED,
        "observed": _OBSERVED,
        "session_id": ("b.session_name", _TEXT),
        "workspace_id": _WORKSPACE_ID,
        "level": ("b.level", _TEXT),
        "kind": ("b.kind", _TEXT),
        "origin": ("b.origin", _TEXT),
        "attribute": ("b.attribute", _TEXT),
        "project": ("b.project", _TEXT),
        "times_derived": ("b.times", _NUMERIC),
        "is_replaced": ("(b.replaced_by IS NOT NULL)", _FLAG),
        "is_retracted": ("(b.retracted_at IS NOT NULL)", _FLAG),
        "created_at": ("b.learned_at", _TIME),
    },
}
_METADATA = {
    Resource.WORKSPACE: "w.metadata",
    Resource.PEER: "p.metadata",
    Resource.SESSION: "s.metadata",
    Resource.MESSAGE: "m.metadata",
    Resource.CONCLUSION: "'{}'::jsonb",
}


def compile_filter(resource: Resource, filter_json: str, workspace: str = "") -> Clause:
    """`workspace` is the name that a condition on workspace_id is compared with."""
    check_size("filter", filter_json, MAX_FILTER_CHARS)
    if not (conditions := json_object("filter", filter_json) if filter_json else None):
        return Clause()
    compiler = _Compiler(resource)
    sql = compiler.group(conditions, depth=0)
    return Clause(sql, compiler.values | {"filter_workspace": workspace})


@dataclass(frozen=True, slots=True)
class _Field:
    name: str
    sql: str
    type: _Type


class _Compiler:
    def __init__(self, resource: Resource) -> None:
        self._resource = resource
        self._conditions = 0
        self.values: dict[str, Any] = {}

    def group(self, conditions: Any, depth: int) -> str:
        if not isinstance(conditions, dict):
            raise InvalidFilter("AND, OR and NOT each take a list of objects.")
        self._count()
        return _all(self._entry(name, value, depth) for name, value in conditions.items())

    def _entry(self, name: str, value: Any, depth: int) -> str:
        if name in ("AND", "OR", "NOT"):
            return self._logical(name, value, depth + 1)
        if name == "metadata":
            return self._metadata(value)
        if name == "source_ids" and self._resource is Resource.CONCLUSION:
            return self._premises(value)
        fields = _FIELDS[self._resource]
        if name not in fields:
            known = ", ".join([*fields, "metadata"])
            raise InvalidFilter(f"Cannot filter on {name[:100]!r}; use one of {known}.")
        return self._condition(_Field(name, *fields[name]), value)

    def _logical(self, name: str, groups: Any, depth: int) -> str:
        if depth > MAX_DEPTH:
            raise LimitExceeded(f"The filter is more than {MAX_DEPTH} levels deep; flatten it.")
        if not isinstance(groups, list):
            raise InvalidFilter(f"{name} takes a list of objects.")
        parts = [self.group(group, depth) for group in groups]
        if name == "AND":
            return _all(parts)
        return _any(parts) if name == "OR" else f"({_any(parts)} IS NOT TRUE)"

    def _condition(self, field: _Field, value: Any) -> str:
        if isinstance(value, dict):
            return _all(self._operation(field, *pair) for pair in value.items())
        return self._operation(field, "in", value if isinstance(value, list) else [value])

    def _operation(self, field: _Field, operator: str, operand: Any) -> str:
        self._count()
        if operator not in _OPERATORS:
            known = ", ".join(_OPERATORS)
            raise InvalidFilter(f"Unknown operator {operator[:100]!r}; use one of {known}.")
        if operator == "in":
            return self._one_of(field, _listed(field, operand))
        if operator == "ne" and operand is None:
            return f"{field.sql} IS NOT NULL"
        if operator == "ne":
            return f"({self._equal_to_any(field, [_read(field, operand)])} IS NOT TRUE)"
        value = self._bind(_read(field, operand), field.type.sql)
        if operator in _ORDERINGS and field.type is not _FLAG:
            collation = ' COLLATE "C"' if field.type.sql == "text" else ""
            return f"{field.sql} {_ORDERINGS[operator]} {value}{collation}"
        if field.type.sql != "text":
            raise InvalidFilter(f"{operator} cannot be used on {field.name}.")
        # Ids are stored with the "C" collation, which knows only ASCII's cases.
        return f'strpos(lower({field.sql} COLLATE "default"), lower({value})) > 0'

    def _one_of(self, field: _Field, operands: list[Any]) -> str:
        if ANYTHING in operands:
            return "true"
        values = [_read(field, operand) for operand in operands if operand is not None]
        parts = [f"{field.sql} IS NULL"] if None in operands else []
        return _any([*parts, self._equal_to_any(field, values)] if values else parts)

    def _equal_to_any(self, field: _Field, values: list[Any]) -> str:
        listed = self._bind(values, f"{field.type.sql}[]")
        if field.type is _PEER:
            listed = SQL.kept_names.clause(names=Clause(listed)).sql
        return f"({field.sql} = ANY({listed}))"

    def _metadata(self, conditions: Any) -> str:
        if conditions == ANYTHING:
            return "true"
        if not isinstance(conditions, dict):
            raise InvalidFilter('metadata takes an object, such as {"topic": "travel"}.')
        parts, contained = [], {}
        for key, value in conditions.items():
            if isinstance(value, dict) and any(operator in value for operator in _OPERATORS):
                parts += [self._on_key(key, *pair) for pair in value.items()]
            elif value != ANYTHING:
                contained[key] = value
        if contained:
            wanted = clean_metadata("The metadata filter", _json_text(contained))
            parts.append(f"{_METADATA[self._resource]} @> {self._bind(wanted, 'jsonb')}")
        return _all(parts)

    def _on_key(self, key: str, operator: str, operand: Any) -> str:
        """Compares as numbers if the operand is or spells one, and else as text."""
        name = f"metadata.{key[:100]}"
        stored = f"({_METADATA[self._resource]} ->> {self._bind(clean_text(key), 'text')})"
        is_number = f"{stored} ~ {self._bind(f'^{_NUMBER}$', 'text')}"
        text = _Field(name, stored, _SCALAR)
        number = _Field(name, f"(CASE WHEN {is_number} THEN {stored}::numeric END)", _NUMERIC)
        if operator == "in":
            operands = _listed(text, operand)
            if ANYTHING in operands:
                return "true"
            numbers = [item for item in operands if _number(item) is not None]
            texts = [item for item in operands if _number(item) is None]
            test = _any([self._operation(number, "in", numbers), self._one_of(text, texts)])
        else:
            numeric = _number(operand) is not None and not operator.endswith("contains")
            test = self._operation(number if numeric else text, operator, operand)
        return _all([f"{stored} IS NOT NULL", test])

    def _premises(self, value: Any) -> str:
        if value == ANYTHING:
            return "true"
        if isinstance(value, dict):
            if set(value) not in ({"contains"}, {"in"}):
                raise InvalidFilter('source_ids takes {"contains": id} or {"in": [ids]}.')
            (value,) = value.values()
        premise = _Field("source_ids", "premise.public_id", _TEXT)
        wanted = self._operation(premise, "in", value if isinstance(value, list) else [value])
        return SQL.has_premise.clause(premise=Clause(wanted)).sql

    def _bind(self, value: Any, sql_type: str) -> str:
        name = f"filter_{len(self.values)}"
        self.values[name] = value
        return f"${name}::{sql_type}"

    def _count(self) -> None:
        self._conditions += 1
        if self._conditions > MAX_CONDITIONS:
            raise LimitExceeded(f"The filter has over {MAX_CONDITIONS} parts; use `in` for lists.")


def _read(field: _Field, operand: Any) -> Any:
    if (value := field.type.read(operand)) is None:
        raise InvalidFilter(f"{field.name} must be compared with {field.type.wanted}.")
    return value


def _listed(field: _Field, operand: Any) -> list[Any]:
    if not isinstance(operand, list):
        raise InvalidFilter(f"`in` on {field.name} takes a list.")
    check_size(f"`in` on {field.name}", operand, MAX_VALUES)
    return operand


def _json_text(value: Any) -> str:
    try:
        return clean_text(json.dumps(value, ensure_ascii=False))
    except RecursionError:
        raise LimitExceeded("The metadata filter is nested too deeply; flatten it.") from None


def _all(parts: Iterable[str]) -> str:
    return f"({' AND '.join(parts) or 'true'})"


def _any(parts: Iterable[str]) -> str:
    return f"({' OR '.join(parts) or 'false'})"
