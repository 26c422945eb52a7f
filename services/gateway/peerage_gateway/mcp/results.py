"""Converts replies to compact JSON for a model, leaving out empty fields."""

from typing import Any, TypeAlias

from peerage.v1.conclusions_pb2 import Conclusion
from peerage.v1.context_pb2 import MessageHit
from peerage.v1.dialectic_pb2 import Evidence
from peerage.v1.entities_pb2 import Entity
from peerage.v1.messages_pb2 import Message
from peerage_domain.display import enum_word

Json: TypeAlias = dict[str, Any]


def conclusion(belief: Conclusion) -> Json:
    sources = [
        {
            "quote": source.quote,
            "message_id": source.message_id,
            "session": source.session_id,
            "said_at": source.said_at.ToJsonString(),
        }
        for source in belief.sources
    ]
    return _present(
        id=belief.id,
        text=belief.content,
        about=belief.observed_id,
        held_by=belief.observer_id if belief.observer_id != belief.observed_id else "",
        kind=enum_word(belief, "kind"),
        level=enum_word(belief, "level"),
        since=_time(belief, "valid_from"),
        until=_time(belief, "valid_until"),
        retracted_at=_time(belief, "retracted_at"),
        replaced_by=belief.replaced_by_id,
        sources=sources,
        premise_ids=list(belief.premise_ids),
    )


def message(said: Message) -> Json:
    return {
        "id": said.id,
        "peer": said.peer_id,
        "session": said.session_id,
        "said_at": said.created_at.ToJsonString(),
        "text": said.content,
    }


def message_hit(hit: MessageHit) -> Json:
    found, passage = message(hit.message) | {"relevance": hit.relevance}, hit.passage
    if passage.text != hit.message.content.strip():
        found["passage"] = {"text": passage.text, "start": passage.start, "end": passage.end}
    return found


def entity(named: Entity) -> Json:
    return _present(
        name=named.name,
        aliases=list(named.aliases),
        attributes=list(named.attributes),
        conclusion_count=named.conclusion_count,
        last_said_at=_time(named, "last_said_at"),
    )


def citation(evidence: Evidence) -> Json:
    if evidence.HasField("message"):
        return {"number": evidence.number, "message": message(evidence.message)}
    if evidence.HasField("conclusion"):
        return {"number": evidence.number, "conclusion": conclusion(evidence.conclusion)}
    return {"number": evidence.number, "card_line": evidence.card_line}


def _time(belief: Any, field: str) -> str:
    return getattr(belief, field).ToJsonString() if belief.HasField(field) else ""


def _present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value}
