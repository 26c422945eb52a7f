"""Words one piece of evidence on one line, so that its text cannot pass for the prompt's own."""

import json
import textwrap
from datetime import UTC, timedelta, timezone, tzinfo

from peerage.v1 import conclusions_pb2 as conclusions
from peerage.v1.dialectic_pb2 import Evidence
from peerage_domain.words import content_words, one_line
from peerage_models.tokens import clip_to_tokens, count_tokens

_LEVEL_NOTES = {
    conclusions.LEVEL_DEDUCTIVE: "inferred",
    conclusions.LEVEL_INDUCTIVE: "pattern",
    conclusions.LEVEL_CONTRADICTION: "contradiction",
}
_KIND_NOTES = {
    conclusions.KIND_DIRECTIVE: "standing request",
    conclusions.KIND_LESSON: "lesson",
}
_PIECE_CHARS = 100


def content_of(item: Evidence) -> str:
    return one_line(item.conclusion.content or item.message.content or item.card_line)


def peer_of(item: Evidence) -> str:
    return item.conclusion.observed_id or item.message.peer_id


def is_verbatim(item: Evidence) -> bool:
    return item.conclusion.origin == conclusions.ORIGIN_VERBATIM


def messages_behind(item: Evidence) -> set[str]:
    return {item.message.id, *(source.message_id for source in item.conclusion.sources)} - {""}


def statement(item: Evidence, text: str) -> str:
    peer = peer_of(item)
    if item.message.HasField("tool"):
        return f"Tool activity of {peer}: {json.dumps(text, ensure_ascii=False)}"
    if item.HasField("message") or is_verbatim(item):
        return f"{peer} said: {json.dumps(text, ensure_ascii=False)}"
    return text if peer.casefold() in text.casefold() else f"About {peer}: {text}"


def notes_on(item: Evidence, zone: tzinfo) -> str:
    """The day it was said where it was said, and what kind of thing it is."""
    if item.HasField("card_line"):
        return "profile"
    if item.HasField("message"):
        message = item.message
        if message.HasField("utc_offset_minutes"):
            zone = timezone(timedelta(minutes=message.utc_offset_minutes))
        return message.created_at.ToDatetime(UTC).astimezone(zone).date().isoformat()
    held = item.conclusion
    day = held.last_said_at.ToDatetime(UTC).astimezone(zone).date().isoformat()
    notes = [
        day,
        _LEVEL_NOTES.get(held.level),
        _KIND_NOTES.get(held.kind),
        f"about {held.event_date}" if held.event_date not in ("", day) else None,
    ]
    return ", ".join(note for note in notes if note)


def excerpt(text: str, query: str, tokens: int) -> str:
    """A long text is cut to the part that shares most words with the query."""
    if count_tokens(text) <= tokens:
        return text
    wanted = content_words(query)
    pieces = textwrap.wrap(text, _PIECE_CHARS, break_on_hyphens=False)
    best = max(range(len(pieces)), key=lambda at: len(wanted & content_words(pieces[at])))
    lead_in = " ".join(pieces[max(best - 1, 0) : best + 1])
    start = max(best - 1, 0) if count_tokens(lead_in) < tokens else best
    rest = " ".join(pieces[start:])
    kept = clip_to_tokens(rest, tokens)
    return f"{'… ' if start else ''}{kept}{'…' if kept != rest else ''}"
