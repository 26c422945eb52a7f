"""How a configuration is stored, and inherited from workspace to session to message."""

import json
from functools import lru_cache
from typing import TypeVar

from google.protobuf import json_format
from google.protobuf.message import Message

from peerage.v1.configuration_pb2 import Configuration

MAX_PROJECT_CHARS = 200
LEVELS = ("minimal", "low", "medium", "high", "max")
SLOT_TYPES = ("string", "number", "boolean", "date", "list")

DEFAULTS = json_format.ParseDict(
    {
        "reasoning": {"enabled": True},
        "peer_card": {"use": True, "create": True},
        "summary": {
            "enabled": True,
            "messages_per_short_summary": 20,
            "messages_per_long_summary": 60,
        },
        "dream": {"enabled": True},
        "time_zone": "UTC",
        "mask_secrets": True,
    },
    Configuration(),
)

_M = TypeVar("_M", bound=Message)


def to_stored(settings: Message) -> str:
    fields = json_format.MessageToDict(settings, preserving_proto_field_name=True)
    return json.dumps(fields)


def from_stored(kind: type[_M], stored: str) -> _M:
    return kind() if stored == "{}" else json_format.Parse(stored, kind())


@lru_cache(maxsize=1024)
def effective(*stored: str) -> Configuration:
    """Merges stored layers over the defaults, workspace first. Do not change the cached result."""
    result = Configuration()
    result.CopyFrom(DEFAULTS)
    for layer in stored:
        result.MergeFrom(from_stored(Configuration, layer))
    return result


def instructions_for(configuration: Configuration, section: str) -> str:
    own: str = getattr(configuration, section).custom_instructions
    return own or configuration.custom_instructions
