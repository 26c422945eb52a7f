"""Validates the JSON Schema that a caller gives for an answer, and checks answers against it."""

import json
import time
from collections.abc import Callable
from itertools import islice
from typing import Any

from peerage_domain.errors import InvalidArgument, LimitExceeded
from peerage_domain.validation import check_size, json_object
from peerage_models.chat.model import Json

FIELD = "response_schema_json"
MAX_CHARS = 50_000
MAX_DEPTH = 20
MAX_NODES = 500
# With each reference written out, counting only the names and values that are enforced.
MAX_EXPANDED_CHARS = 500_000
# Each choice of an anyOf is tried on each part of an answer, and no size limit keeps that short.
MAX_CHECK_SECONDS = 1
_ERRORS_COMPARED = 100

_UNSUPPORTED = ("allOf", "not", "if", "then", "else", "patternProperties")
_DEFINITIONS = ("$defs", "definitions")
# Emptiest first.
_BLANKS: Json = {"null": None, "array": [], "string": "", "boolean": False, "integer": 0}
_TYPES = (*_BLANKS, "number", "object")
_KINDS: dict[str, type | tuple[type, ...]] = {
    "properties": dict,
    "required": list,
    "enum": list,
    "anyOf": list,
    "oneOf": list,
    "type": (str, list),
    "$ref": str,
}


class ResponseSchema:
    """The model sees the schema as given. Only its shape is enforced: bounds are hints."""

    def __init__(self, text: str) -> None:
        check_size(FIELD, text, MAX_CHARS)
        self.given = json_object(FIELD, text)
        self._nodes = self._chars = 0
        try:
            self._shape = self._shape_of(self.given, 1, ())
        except RecursionError:
            raise LimitExceeded(f"{FIELD} has a value that is nested too deeply.") from None
        if self._shape.get("type") != ["object"]:
            raise InvalidArgument(f'{FIELD} must have "type": "object" at its root.')

    def problem_with(self, value: Any) -> str | None:
        """Says why the value does not fit, if it does not. It is slow, so use a thread."""
        from jsonschema import Draft202012Validator, validators  # Slow to load, seldom needed.
        from jsonschema.exceptions import best_match

        ends_at = time.thread_time() + MAX_CHECK_SECONDS
        rules = {k: _until(ends_at, rule) for k, rule in Draft202012Validator.VALIDATORS.items()}
        validator = validators.create(Draft202012Validator.META_SCHEMA, rules)(self._shape)
        error = best_match(islice(validator.iter_errors(value), _ERRORS_COMPARED))
        return None if error is None else f"{error.json_path}: {error.message[:300]}"

    def placeholder(self, note: str) -> Any:
        """The emptiest value that fits, with the note in its first required free text."""
        return _blank(self._shape, [note])

    def _shape_of(self, node: Any, depth: int, within: tuple[str, ...]) -> Json:
        """References are written out, so the limits hold for what a schema expands to."""
        self._admit(node, depth)
        if node is True:
            return {}
        if "$ref" in node:
            reference = node["$ref"]
            return self._shape_of(self._target(reference, within), depth, (*within, reference))
        shape = _own_keywords(node)
        self._chars += len(json.dumps([shape, *node.get("properties", ())], ensure_ascii=False))
        if self._chars > MAX_EXPANDED_CHARS:
            raise LimitExceeded(f"{FIELD} expands to over {MAX_EXPANDED_CHARS:,} characters.")
        if "properties" in node:
            shape["properties"] = {
                name: self._shape_of(inner, depth + 1, within)
                for name, inner in node["properties"].items()
            }
        if "items" in node:
            shape["items"] = self._shape_of(node["items"], depth + 1, within)
        if choices := node.get("anyOf") or node.get("oneOf"):
            shape["anyOf"] = [self._shape_of(inner, depth + 1, within) for inner in choices]
        return shape

    def _admit(self, node: Any, depth: int) -> None:
        self._nodes += 1
        if depth > MAX_DEPTH:
            raise LimitExceeded(f"{FIELD} is more than {MAX_DEPTH} levels deep; flatten it.")
        if self._nodes > MAX_NODES:
            raise LimitExceeded(f"{FIELD} has more than {MAX_NODES} nodes; ask for less.")
        if node is not True:
            _check_keywords(node)

    def _target(self, reference: str, within: tuple[str, ...]) -> Any:
        if reference in within or reference == "#":
            raise InvalidArgument(f"{FIELD} is recursive at {reference[:100]!r}; unroll it.")
        if len(within) >= MAX_DEPTH:
            raise LimitExceeded(f"{FIELD} nests more than {MAX_DEPTH} references; flatten it.")
        section, _, name = reference.removeprefix("#/").partition("/")
        name = name.replace("~1", "/").replace("~0", "~")
        known = self.given.get(section) if section in _DEFINITIONS else None
        if not (reference.startswith("#/") and isinstance(known, dict) and name in known):
            raise InvalidArgument(
                f"{FIELD} has the $ref {reference[:100]!r}; refer only to its own root $defs."
            )
        return known[name]


def _until(ends_at: float, rule: Callable[..., Any]) -> Callable[..., Any]:
    def timed(*arguments: Any) -> Any:
        if time.thread_time() > ends_at:
            raise LimitExceeded(f"{FIELD} takes too long to check; give it fewer choices.")
        return rule(*arguments)

    return timed


def _check_keywords(node: Any) -> None:
    if not isinstance(node, dict):
        raise InvalidArgument(f"{FIELD} has a {type(node).__name__} where a schema belongs.")
    for keyword in _UNSUPPORTED:
        if keyword in node:
            raise InvalidArgument(f"{FIELD} uses {keyword}, which is not supported.")
    if not isinstance(node.get("additionalProperties", True), bool):
        raise InvalidArgument(f"{FIELD} may set additionalProperties only to true or false.")
    for keyword, kind in _KINDS.items():
        if keyword in node and not isinstance(node[keyword], kind):
            raise InvalidArgument(f"{FIELD} has a malformed {keyword}.")
    for keyword in ("enum", "anyOf", "oneOf", "type"):
        if node.get(keyword) == []:
            raise InvalidArgument(f"{FIELD} has an empty {keyword}, which nothing can fit.")
    if not all(isinstance(name, str) for name in node.get("required", ())):
        raise InvalidArgument(f"{FIELD} has a malformed required.")


def _own_keywords(node: Json) -> Json:
    shape: Json = {key: node[key] for key in ("enum", "additionalProperties") if key in node}
    if "required" in node:
        shape["required"] = list(dict.fromkeys(node["required"]))
    if "const" in node:
        shape["enum"] = [node["const"]]
    if types := node.get("type", "object" if "properties" in node else None):
        shape["type"] = [types] if isinstance(types, str) else types
        if not all(name in _TYPES for name in shape["type"]):
            raise InvalidArgument(f"{FIELD} has an unknown type; use {', '.join(_TYPES)}.")
    return shape


def _blank(shape: Json, notes: list[str]) -> Any:
    if "enum" in shape:
        return None if None in shape["enum"] else shape["enum"][0]
    if "anyOf" in shape and "properties" not in shape:
        return _blank(min(shape["anyOf"], key=_fullness), notes)
    kind = _TYPES[_fullness(shape)]
    if kind == "object":
        properties = shape.get("properties", {})
        return {name: _blank(properties.get(name, {}), notes) for name in shape.get("required", ())}
    return notes.pop() if kind == "string" and notes else _BLANKS.get(kind, 0)


def _fullness(shape: Json) -> int:
    untyped = "string" if "enum" in shape else "null"
    return min(_TYPES.index(name) for name in shape.get("type", [untyped]))
