"""Converts configuration between v3's JSON and the protos.

Honcho's Python SDK raises on keys that it does not know. So Peerage's own settings are accepted
inside `configuration`, but shown beside it, under `extensions`.
"""

from typing import Annotated, Any

from google.protobuf import json_format
from pydantic import BaseModel, ConfigDict, Field

from peerage.v1 import configuration_pb2 as pb
from peerage_domain.configuration import MAX_PROJECT_CHARS
from peerage_gateway.bodies import parse_json
from peerage_gateway.rest.fields import JsonObject, json_text

Count = Annotated[int, Field(ge=0, lt=2**31)]

_HONCHO_SECTIONS = {
    "reasoning": {"enabled", "custom_instructions"},
    "peer_card": {"use", "create", "custom_instructions"},
    "summary": {
        "enabled",
        "messages_per_short_summary",
        "messages_per_long_summary",
        "custom_instructions",
    },
    "dream": {"enabled", "custom_instructions"},
    "dialectic": {"custom_instructions"},
}


class _WithInstructions(BaseModel):
    custom_instructions: str | None = None


class Switch(_WithInstructions):
    enabled: bool | None = None


class CardSlot(BaseModel):
    name: str
    description: str | None = None
    type: str | None = None


class CardSettings(_WithInstructions):
    use: bool | None = None
    create: bool | None = None
    slots: list[CardSlot] | None = None


class SummarySettings(Switch):
    messages_per_short_summary: Count | None = None
    messages_per_long_summary: Count | None = None
    structured: bool | None = None


class DialecticSettings(_WithInstructions):
    max_level: str | None = None


class MessageConfiguration(_WithInstructions):
    reasoning: Switch | None = None

    def proto(self) -> pb.Configuration:
        return pb.Configuration(**self.model_dump(exclude_none=True))


class Configuration(_WithInstructions):
    """Other keys are the application's own: they are stored and shown again."""

    model_config = ConfigDict(extra="allow")

    reasoning: Switch | None = None
    peer_card: CardSettings | None = None
    summary: SummarySettings | None = None
    dream: Switch | None = None
    dialectic: DialecticSettings | None = None
    language: str | None = None
    time_zone: str | None = None
    mask_secrets: bool | None = None
    ignore_patterns: list[str] | None = None
    retention_days: Count | None = None
    daily_token_budget: Annotated[int, Field(ge=0, lt=2**63)] | None = None

    @property
    def own_keys(self) -> JsonObject:
        return {key: value for key, value in (self.model_extra or {}).items() if value is not None}

    @property
    def own_keys_json(self) -> str | None:
        return json_text(self.own_keys or None)

    def proto(self, stored: pb.Configuration | None = None) -> pb.Configuration:
        """`stored` is merged in for an ingest of 0.1.0, which knows no `extra_changes_json`."""
        known = self.model_dump(exclude_none=True, include=set(Configuration.model_fields))
        if self.own_keys:
            known["extra_json"] = json_text(_own_keys_in(stored) | self.own_keys)
        # Applications had keys of this name before it was a setting, so it stays theirs too.
        project = self.own_keys.get("project")
        if isinstance(project, str) and len(project) <= MAX_PROJECT_CHARS:
            known["project"] = project
        return pb.Configuration(**known)


class PeerConfiguration(BaseModel):
    observe_me: bool | None = None
    time_zone: str | None = None

    @property
    def unnamed(self) -> list[str]:
        """The settings to leave as they are. Honcho's SDKs clear a configuration by sending {}."""
        named = self.model_fields_set
        return sorted(set(PeerConfiguration.model_fields) - named) if named else []

    def proto(self) -> pb.PeerConfiguration:
        return pb.PeerConfiguration(observe_me=self.observe_me, time_zone=self.time_zone)


class MemberConfiguration(BaseModel):
    observe_me: bool | None = None
    observe_others: bool | None = None

    def proto(self) -> pb.MemberConfiguration:
        return pb.MemberConfiguration(
            observe_me=self.observe_me, observe_others=self.observe_others
        )


def split(stored: pb.Configuration) -> tuple[JsonObject, JsonObject]:
    """Honcho's settings with the application's own, then Peerage's."""
    ours: dict[str, Any] = json_format.MessageToDict(stored, preserving_proto_field_name=True)
    ours.pop("extra_json", None)
    shown = _own_keys_in(stored)
    if "custom_instructions" in ours:
        shown["custom_instructions"] = ours.pop("custom_instructions")
    if "daily_token_budget" in ours:
        # Protobuf's JSON writes a 64-bit integer as a string.
        ours["daily_token_budget"] = stored.daily_token_budget
    for name, keys in _HONCHO_SECTIONS.items():
        if (section := ours.pop(name, None)) is not None:
            shown[name] = {key: value for key, value in section.items() if key in keys}
            if rest := {key: value for key, value in section.items() if key not in keys}:
                ours[name] = rest
    return shown, ours


def split_for_peer(stored: pb.PeerConfiguration) -> tuple[JsonObject, JsonObject]:
    ours = json_format.MessageToDict(stored, preserving_proto_field_name=True)
    return ({"observe_me": ours.pop("observe_me")} if "observe_me" in ours else {}), ours


def _own_keys_in(stored: pb.Configuration | None) -> JsonObject:
    """Over gRPC the JSON may spell half a surrogate pair, which no reply can carry."""
    return parse_json(stored.extra_json.encode()) if stored and stored.extra_json else {}
