"""The enums that describe a conclusion and a peer."""

from enum import IntEnum, StrEnum


class Level(StrEnum):
    EXPLICIT = "explicit"
    DEDUCTIVE = "deductive"
    INDUCTIVE = "inductive"
    CONTRADICTION = "contradiction"


class Kind(StrEnum):
    FACT = "fact"
    EVENT = "event"
    PREFERENCE = "preference"
    DIRECTIVE = "directive"
    LESSON = "lesson"

    @property
    def is_guidance(self) -> bool:
        """Whether it tells an agent how to act."""
        return self in (Kind.DIRECTIVE, Kind.LESSON)


class Origin(StrEnum):
    VERBATIM = "verbatim"
    MODEL = "model"
    USER = "user"


class Role(StrEnum):
    """What sort of participant a peer is."""

    PERSON = "person"
    ASSISTANT = "assistant"


class Ending(StrEnum):
    """Marks a conclusion that only says that another stopped being true. It is never current."""

    OVER = "over"
    # The peer asked for the other to be forgotten.
    FORGET = "forget"


class Importance(IntEnum):
    """Where a conclusion appears without being searched for. It is stored as `standing`."""

    ORDINARY = 0
    PROFILE = 1  # On the card.
    VITAL = 2  # On the card, and in every briefing.
