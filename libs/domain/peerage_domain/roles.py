"""Decides whether a peer is a person or an assistant."""

import re
from functools import lru_cache

from peerage_domain.memory import Role

MAX_DISPLAY_NAME_CHARS = 100
# The author of the replies that ConversationService stores.
ASSISTANT_PEER = "assistant"


_ASSISTANT_WORDS = {"assistant", "agent", "bot", "chatbot", "chatgpt", "copilot", "gpt", "llm"}
_PERSON_WORDS = {"user", "human", "person", "customer"}
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# A version or serial number, such as 2, v2, 4o or 3f9a.
_SERIAL = re.compile(r"v?\d.*|(?=.*\d)[0-9a-f]+", re.IGNORECASE)


def effective_role(peer_id: str, stored: str) -> Role:
    return Role(stored) if stored else _role_from_id(peer_id)


@lru_cache(maxsize=4096)
def _role_from_id(peer_id: str) -> Role:
    """Guesses the role. In doubt it is a person, since little is learned from an assistant.

    The last word says what the peer is: "support-bot" is a bot, and "travel-agent-sue" is Sue. A
    tag such as "agent:" or "user:" says it too. The domain of an email address is ignored.
    """
    local = peer_id.lstrip("@").partition("@")[0]
    tag, words = local.partition(":")[0].lower(), _words(local)
    if not words or words[0].lower() in _PERSON_WORDS:
        return Role.PERSON
    # Ai is also a given name and a surname.
    is_ai = words == ["ai"] or words[-1] == "AI"
    named = tag in _ASSISTANT_WORDS or words[-1].lower() in _ASSISTANT_WORDS
    return Role.ASSISTANT if is_ai or named else Role.PERSON


def _words(name: str) -> list[str]:
    parts = [part for part in _WORD_BREAK.split(name) if part and not _SERIAL.fullmatch(part)]
    return [part.rstrip("0123456789") for part in parts]
