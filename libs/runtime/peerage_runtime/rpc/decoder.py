"""Decodes a request, and repairs text that is not UTF-8.

Some Protobuf libraries, JavaScript's among them, write half a surrogate pair as it stands. An
agent re-sends a refused batch for ever, so such text is cleaned rather than refused.
"""

import re
from contextlib import suppress
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError, Message
from google.protobuf.unknown_fields import UnknownFieldSet

from peerage_domain.errors import InvalidArgument
from peerage_runtime.offload import SMALL_INPUT
from peerage_runtime.rpc.value_counts import check_protobuf_counts

_SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]")
# It has the same length as a surrogate, so the encoded lengths around it stay correct.
_REPLACEMENT = "\ufffd".encode()


def decode(kind: type[Message], body: bytes) -> Message:
    try:
        if len(body) > SMALL_INPUT:
            check_protobuf_counts(kind.DESCRIPTOR, body)
        with suppress(DecodeError):
            return kind.FromString(body)
        return kind.FromString(_repaired(kind.DESCRIPTOR, body))
    except (DecodeError, LookupError):
        raise InvalidArgument(
            f"The request is not a valid {kind.__name__}; check that its strings are UTF-8."
        ) from None


def _repaired(descriptor: Any, body: bytes) -> bytes:
    repaired, at = bytearray(body), 0
    fields: Any = UnknownFieldSet(Empty.FromString(body))
    for found in fields:
        field = descriptor.fields_by_number.get(found.field_number)
        if field is None or not isinstance(found.data, bytes):
            continue
        at = body.index(found.data, at)
        if field.type == FieldDescriptor.TYPE_STRING:
            repaired[at : at + len(found.data)] = _SURROGATE.sub(_REPLACEMENT, found.data)
        elif field.message_type:
            repaired[at : at + len(found.data)] = _repaired(field.message_type, found.data)
        at += len(found.data)
    return bytes(repaired)
