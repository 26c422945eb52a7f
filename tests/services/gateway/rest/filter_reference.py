"""The filter language in plain Python, over resources as the REST API shows them."""

import json
import operator
import re
from datetime import UTC, datetime
from decimal import Decimal

COMPARE = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
OPERATORS = {*COMPARE, "ne", "in", "contains", "icontains"}


def matches(item, conditions):
    return all(_entry(item, name, value) for name, value in conditions.items())


def _entry(item, name, value):
    if name in ("AND", "OR", "NOT"):
        results = [matches(item, group) for group in value]
        return {"AND": all(results), "OR": any(results), "NOT": not any(results)}[name]
    if name == "metadata":
        return all(_on_metadata(item.get("metadata", {}), *pair) for pair in value.items())
    if not isinstance(value, dict):
        value = {"in": value if isinstance(value, list) else [value]}
    read = {"created_at": _time, "token_count": _number, "times_derived": _number}.get(name, str)
    return all(_holds(item[name], op, operand, read) for op, operand in value.items())


def _holds(stored, op, operand, read):
    if op == "in":
        return any(one == "*" or not _holds(stored, "ne", one, read) for one in operand)
    stored, operand = (None if value is None else read(value) for value in (stored, operand))
    if op == "ne":
        return stored != operand
    if stored is None:
        return False
    return COMPARE[op](stored, operand) if op in COMPARE else operand.lower() in stored.lower()


def _on_metadata(metadata, key, wanted):
    if wanted == "*":
        return True
    if isinstance(wanted, dict) and OPERATORS & set(wanted):
        return all(_on_key(metadata.get(key), op, operand) for op, operand in wanted.items())
    return _contains(metadata, {key: wanted})


def _on_key(stored, op, operand):
    if op == "in":
        return any(
            one == "*" or (stored is not None and not _on_key(stored, "ne", one)) for one in operand
        )
    numeric = _number(operand) is not None and not op.endswith("contains")
    return stored is not None and _holds(stored, op, operand, _number if numeric else _text)


def _contains(stored, wanted):
    if isinstance(wanted, dict):
        return isinstance(stored, dict) and all(
            key in stored and _contains(stored[key], value) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        return isinstance(stored, list) and all(
            any(_contains(held, one) for held in stored) for one in wanted
        )
    return stored == wanted and isinstance(stored, bool) == isinstance(wanted, bool)


def _text(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _number(value):
    return Decimal(text) if re.fullmatch(r"-?\d+(\.\d+)?", text := _text(value)) else None


def _time(value):
    moment = datetime.fromisoformat(value)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
