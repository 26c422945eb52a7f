"""Notes as a model would have written them, stored through the import API with no model."""

from datetime import UTC, datetime

from peerage_domain.validation import new_id

ORDINARY, PROFILE, VITAL = range(3)
SAID_AT = datetime(2025, 3, 1, 12, tzinfo=UTC)


def note(content, standing=ORDINARY, *, peer="ada", at=SAID_AT, held_by=(), **fields):
    """An entry for RestoreMemory. `session` is where it was said, and `slots` what it fills."""
    observers = list(held_by or [peer])
    sessions = [fields.pop("session")] if "session" in fields else []
    belief = {"standing": standing, "learned_at": at, "card_fields": fields.pop("slots", [])}
    conclusion = {
        "observed_id": peer,
        "content": content,
        "level": "LEVEL_EXPLICIT",
        "kind": f"KIND_{fields.pop('kind', 'fact').upper()}",
        "origin": "ORIGIN_MODEL",
        "confidence": 0.9,
        "created_at": at,
        "derivations": [{"audience": observers, "session_ids": sessions, "said_at": at}],
        "beliefs": [{"id": new_id(), "observer_id": name, **belief} for name in observers],
    }
    return {"conclusion": conclusion | fields}
