"""Validates a caller's configuration, and returns it in the form in which it is stored."""

from google.protobuf.message import Message

from peerage.v1.configuration_pb2 import Configuration, PeerConfiguration
from peerage_domain.configuration import LEVELS, MAX_PROJECT_CHARS, SLOT_TYPES, to_stored
from peerage_domain.errors import InvalidArgument
from peerage_domain.text.ignore_patterns import check_patterns
from peerage_domain.validation import check_size, clean_metadata, time_zone

MAX_INSTRUCTION_CHARS = 4000
MAX_SLOTS = 20
MAX_RETENTION_DAYS = 36_500


def checked_configuration(configuration: Configuration) -> str:
    """The stored form of a caller's configuration."""
    sections = [value for _, value in configuration.ListFields() if isinstance(value, Message)]
    for section in (configuration, *sections):
        check_size(
            "custom_instructions",
            getattr(section, "custom_instructions", ""),
            MAX_INSTRUCTION_CHARS,
        )
    check_size("language", configuration.language, 100)
    check_size("project", configuration.project, MAX_PROJECT_CHARS)
    _check_time_zone(configuration)
    _check_summary(configuration)
    check_patterns(configuration.ignore_patterns)
    _check_slots(configuration)
    _check_limits(configuration)
    return to_stored(configuration)


def checked_for_message(configuration: Configuration) -> str:
    """Keeps only the settings that have an effect on a single message."""
    kept = Configuration()
    kept.reasoning.MergeFrom(configuration.reasoning)
    if configuration.custom_instructions and not kept.reasoning.custom_instructions:
        kept.reasoning.custom_instructions = configuration.custom_instructions
    return checked_configuration(kept) if kept.reasoning.ListFields() else "{}"


def checked_for_peer(configuration: PeerConfiguration) -> str:
    _check_time_zone(configuration)
    return to_stored(configuration)


def _check_time_zone(configuration: Configuration | PeerConfiguration) -> None:
    if configuration.HasField("time_zone"):
        time_zone(configuration.time_zone)


def _check_summary(configuration: Configuration) -> None:
    summary = configuration.summary
    has_short = summary.HasField("messages_per_short_summary")
    has_long = summary.HasField("messages_per_long_summary")
    short, long = summary.messages_per_short_summary, summary.messages_per_long_summary
    if has_short and short < 10:
        raise InvalidArgument("messages_per_short_summary must be at least 10.")
    if has_long and long < 20:
        raise InvalidArgument("messages_per_long_summary must be at least 20.")
    if has_short and has_long and short >= long:
        raise InvalidArgument(
            "messages_per_short_summary must be less than messages_per_long_summary."
        )


def _check_slots(configuration: Configuration) -> None:
    slots = configuration.peer_card.slots
    check_size("peer_card.slots", slots, MAX_SLOTS)
    for slot in slots:
        check_size("a slot's name", slot.name, 60, least=1)
        check_size("a slot's description", slot.description, 200)
        if slot.type and slot.type not in SLOT_TYPES:
            raise InvalidArgument(f"A slot's type must be one of {', '.join(SLOT_TYPES)}.")
    if len({slot.name for slot in slots}) < len(slots):
        raise InvalidArgument("Two card slots have the same name; rename one.")


def _check_limits(configuration: Configuration) -> None:
    if not 0 <= configuration.retention_days <= MAX_RETENTION_DAYS:
        raise InvalidArgument(f"retention_days must be from 0 to {MAX_RETENTION_DAYS:,}.")
    if configuration.daily_token_budget < 0:
        raise InvalidArgument("daily_token_budget cannot be negative; 0 sets no bound.")
    if configuration.dialectic.max_level not in ("", *LEVELS):
        raise InvalidArgument(f"dialectic.max_level must be one of {', '.join(LEVELS)}.")
    clean_metadata("extra_json", configuration.extra_json)
