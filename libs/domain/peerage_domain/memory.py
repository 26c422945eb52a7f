"""The values that memory is made of."""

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


class Origin(StrEnum):
    VERBATIM = "verbatim"
    MODEL = "model"
    USER = "user"


class Role(StrEnum):
    """What sort of participant a peer is."""

    PERSON = "person"
    ASSISTANT = "assistant"


class Ending(StrEnum):
    """A conclusion that only says that another stopped. It is never current memory."""

    OVER = "over"
    # The peer asked for the other to be forgotten.
    FORGET = "forget"


class Importance(IntEnum):
    """Where a conclusion appears without being asked for."""

    ORDINARY = 0
    PROFILE = 1  # On the card.
    VITAL = 2  # On the card, and in every context.
