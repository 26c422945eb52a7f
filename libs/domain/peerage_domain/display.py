"""Words for counts and enum values, as the command line and the gateway show them."""

from typing import Any


def counted(number: int, noun: str) -> str:
    """Such as "1 message" or "2,000 summaries"."""
    plural = f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def enum_word(message: Any, field: str) -> str:
    """The value of a proto message's enum field, without its prefix: KIND_FACT is "fact"."""
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    known = values.get(getattr(message, field))
    return str(known.name.rpartition("_")[2].lower()) if known else "unknown"
