"""Results as a model reads them: few fields, and none that is empty."""

from typing import Any, TypeAlias

from peerage.v1.conclusions_pb2 import Conclusion, Kind, Level
from peerage.v1.context_pb2 import MessageHit
from peerage.v1.dialectic_pb2 import Evidence
from peerage.v1.entities_pb2 import Entity
from peerage.v1.messages_pb2 import Message

Json: TypeAlias = dict[str, Any]


def conclusion(held: Conclusion) -> Json:
    sources = [
        {
            "quote": source.quote,
            "message_id": source.message_id,
            "session": source.session_id,
            "said_at": source.said_at.ToJsonString(),
        }
        for source in held.sources
    ]
    return _present(
        id=held.id,
        text=held.content,
        about=held.observed_id,
        held_by=held.observer_id if held.observer_id != held.observed_id else "",
        kind=Kind.Name(held.kind).removeprefix("KIND_").lower(),
        level=Level.Name(held.level).removeprefix("LEVEL_").lower(),
        since=_time(held, "valid_from"),
        until=_time(held, "valid_until"),
        retracted_at=_time(held, "retracted_at"),
        replaced_by=held.replaced_by_id,
        sources=sources,
        premise_ids=list(held.premise_ids),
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


def _time(held: Any, field: str) -> str:
    return getattr(held, field).ToJsonString() if held.HasField(field) else ""


def _present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value}
