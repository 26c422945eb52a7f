import json

import jsonschema
import pytest

from peerage.v1 import dialectic_pb2 as pb
from peerage_dialectic.response_schema import ResponseSchema
from peerage_domain.errors import InvalidArgument
from tests.harness.api import refused
from tests.harness.dialectic_scripts import chat_calls, level, steps

SCHEMA = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "pattern": "^(a+)+$", "maxLength": 1},
        "age": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        "pets": {"type": "array", "items": {"$ref": "#/$defs/Pet"}},
    },
    "required": ["city", "age", "pets"],
    "$defs": {"Pet": {"enum": ["bees", "cat"]}},
}
ASKED = {"query": "Where does ada live?", "response_schema_json": json.dumps(SCHEMA)}


def holding(inner, **more):
    return {"type": "object", "properties": {"a": inner}, **more}


def nested(depth):
    return {"type": "string"} if depth == 1 else holding(nested(depth - 1))


async def test_a_reply_that_does_not_fit_is_mended_once_and_bounds_are_only_hints(ada, model):
    good = '```json\n{"city": "Oslo [1] [55]", "age": null, "pets": ["bees"]}\n```'
    replies = iter([{"city": "Oslo", "age": None, "pets": ["dog"]}, good])
    model.on("dialectic", "structure", lambda call: next(replies))

    *deltas, last = [step async for step in ada.Chat(**ASKED, reasoning_level=level("medium"))]

    assert json.loads(last.answer.text) == {"city": "Oslo [1]", "age": None, "pets": ["bees"]}
    assert [step.delta for step in deltas] == [last.answer.text]
    assert steps(model) == ["investigate", "structure", "structure"]
    assert "$.pets[0]" in chat_calls(model)[-1].user


async def test_a_model_that_never_fits_the_schema_is_an_error(ada, model):
    with refused("MODEL_UNAVAILABLE", "does not fit the schema"):
        await ada.ask(**ASKED)


async def test_with_no_evidence_or_no_model_the_answer_is_still_json_that_fits(api):
    await api.EnsureWorkspace()
    empty = await api.ask(**ASKED)
    await api.say("s", "ada", "I live in Oslo.")
    unworded = await api.ask(**ASKED)

    nothing = "Nothing in memory bears on this question."
    assert json.loads(empty.text) == {"city": nothing, "age": None, "pets": []}
    assert "I live in Oslo." in json.loads(unworded.text)["city"]
    assert (empty.shortfall, unworded.shortfall) == (
        pb.SHORTFALL_NO_EVIDENCE,
        pb.SHORTFALL_NO_MODEL,
    )
    with refused("INVALID_ARGUMENT", "not valid JSON"):
        await api.ask("x", response_schema_json="{")


DOUBLING = {
    f"d{n}": {"properties": {key: {"$ref": f"#/$defs/d{n + 1}"} for key in "ab"}} for n in range(15)
} | {"d15": {}}


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "array"}, "root"),
        (holding({"allOf": [{}]}), "allOf"),
        (holding({"not": {}}), "not"),
        (holding({"if": {}, "then": {}}), "if"),
        (holding({"patternProperties": {}}), "patternProperties"),
        (holding({"additionalProperties": {"type": "string"}}), "additionalProperties"),
        (
            holding({"$ref": "#/$defs/A"}, **{"$defs": {"A": holding({"$ref": "#/$defs/A"})}}),
            "recursive",
        ),
        (holding({"$ref": "other.json"}), "own root"),
        (holding({"type": "text"}), "unknown type"),
        (holding({"enum": []}), "empty enum"),
        (holding({"required": "a"}), "malformed required"),
        (holding([1]), "where a schema belongs"),
        (nested(21), "20 levels"),
        (holding({"$ref": "#/$defs/d0"}, **{"$defs": DOUBLING}), "500 nodes"),
    ],
)
def test_an_unsupported_schema_is_refused_with_its_cause(schema, cause):
    with pytest.raises(InvalidArgument, match=cause):
        ResponseSchema(json.dumps(schema))


def test_a_placeholder_fits_its_schema():
    properties = {
        "flag": {"type": "boolean"},
        "count": {"type": "number"},
        "kind": {"const": "x"},
        "either": {"oneOf": [holding({"type": "string"}, required=["a"]), {"type": "integer"}]},
        "deep": nested(19) | {"required": ["a"]},
    }
    schema = {"type": "object", "properties": properties, "required": list(properties)}

    jsonschema.validate(ResponseSchema(json.dumps(schema)).placeholder("note"), schema)
