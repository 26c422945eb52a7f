"""An argument is read, or refused with an error of Peerage's own."""

import json
from contextlib import suppress
from datetime import UTC, datetime

import jwt
from hypothesis import strategies as st

from peerage.v1.messages_pb2 import AddMessagesRequest
from peerage_dialectic.background.schedule import next_run
from peerage_dialectic.response_schema import ResponseSchema
from peerage_domain.errors import InvalidArgument, Unauthenticated
from peerage_domain.write_tokens import WriteToken
from peerage_gateway.auth.tokens import verify
from peerage_gateway.bodies import parse_json
from peerage_runtime.rpc.decoder import decode
from tests.harness.keys import SECRET, signed
from tests.system.fuzz.strategies import AWKWARD, any_json, damaged, fuzz, mutated, spliced

NOW = datetime(2025, 3, 30, 0, 30, tzinfo=UTC)
CLAIMS = {"w": "w", "p": "ada", "s": "s", "k": "id", "ad": False, "exp": 2e9, "iat": 1, "nbf": 1}
SCHEMA = {
    "type": "object",
    "properties": {
        "town": {"type": ["string", "null"], "enum": ["Oslo", None]},
        "pets": {"type": "array", "items": {"$ref": "#/$defs/pet"}},
        "age": {"anyOf": [{"type": "integer"}, {"const": "unknown"}]},
    },
    "required": ["town", "pets", "age"],
    "additionalProperties": False,
    "$defs": {"pet": {"type": "object", "properties": {"name": {"type": "string"}}}},
}
BATCH = AddMessagesRequest(session_id="s", messages=[{"peer_id": "ada", "content": "Tromsø"}] * 2)
CRON_FIELD = st.sampled_from(["*", "*", "1", "2"]) | spliced(
    ["*", "/", "-", ",", "0", "5", "31", "L", "LW", "#", "FRI", "FEB", "²"], most=3
)


@fuzz(st.lists(CRON_FIELD, min_size=5, max_size=5), st.sampled_from(["Europe/Oslo", "UTC"]))
def test_a_schedule_runs_in_the_future_or_is_refused(fields, zone):
    with suppress(InvalidArgument):
        assert next_run(" ".join(fields), zone, NOW) > NOW


@fuzz(spliced(["Europe", "Oslo", "/", "UTC", "x" * 300, "zone.tab", *AWKWARD], most=3))
def test_a_time_zone_is_known_or_refused(zone):
    with suppress(InvalidArgument):
        assert next_run("0 9 * * *", zone, NOW) > NOW


@fuzz(mutated(CLAIMS))
def test_no_slip_in_a_keys_claims_makes_it_an_admin(claims):
    token = jwt.PyJWS().encode(json.dumps(claims).encode(), SECRET, "HS256")

    with suppress(Unauthenticated):
        assert not verify(token, SECRET).is_admin or claims["ad"] is True


@fuzz(damaged(signed(w="w", p="ada").encode()))
def test_a_damaged_key_is_refused_or_unchanged(token):
    with suppress(Unauthenticated):
        key = verify(token.decode("latin-1"), SECRET)
        assert (key.workspace, key.peer) == ("w", "ada")


@fuzz(damaged(WriteToken(26, 4095).encode().encode()))
def test_a_write_token_fits_the_database_or_is_refused(token):
    with suppress(InvalidArgument):
        assert all(0 <= part < 2**63 for part in WriteToken.decode(token.decode("latin-1")))


@fuzz(mutated(SCHEMA), any_json)
def test_a_schema_is_refused_or_can_judge_and_stand_in(given, answer):
    with suppress(InvalidArgument):
        schema = ResponseSchema(json.dumps(given))
        assert isinstance(answer, dict) or schema.problem_with(answer)
        assert isinstance(schema.placeholder("Unknown."), dict)


@fuzz(any_json.map(lambda value: json.dumps([value]).encode()).flatmap(damaged))
def test_a_json_body_is_refused_or_storable(body):
    with suppress(InvalidArgument):
        written = json.dumps(parse_json(body), ensure_ascii=False).encode()
        assert b"\\u0000" not in written.replace(b"\\\\", b"")


@fuzz(damaged(BATCH.SerializeToString()))
def test_a_damaged_grpc_request_is_refused_or_whole(body):
    with suppress(InvalidArgument):
        request = decode(AddMessagesRequest, body)
        assert AddMessagesRequest.FromString(request.SerializeToString()) == request
