"""Formats one piece of evidence as a line, quoted so that it cannot pass for instructions."""

import json
import re
import textwrap
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from google.protobuf.timestamp_pb2 import Timestamp

from peerage.v1 import conclusions_pb2 as conclusions
from peerage.v1.dialectic_pb2 import Evidence
from peerage_domain.text.words import content_words, one_line
from peerage_models.tokens import clip_to_tokens, count_tokens

_LEVEL_LABELS = {
    conclusions.LEVEL_DEDUCTIVE: "inferred",
    conclusions.LEVEL_INDUCTIVE: "pattern",
    conclusions.LEVEL_CONTRADICTION: "contradiction",
}
_KIND_LABELS = {
    conclusions.KIND_DIRECTIVE: "standing request",
    conclusions.KIND_LESSON: "lesson",
}
_PIECE_CHARS = 100
# What is asked stands at the end of a turn.
_QUESTION_CHARS = 200
SENTENCE_END = re.compile(r"(?<=[.!?]) |(?<=[。！？])")
_ASKS = re.compile(r"[?？؟]\W{0,3}$")
_REPLACED_TOKENS = 25
_MOST_REPLACED = 3


def chars_in(items: list[Evidence]) -> int:
    return sum(len(content_of(item)) for item in items)


def content_of(item: Evidence) -> str:
    text = one_line(item.conclusion.content or item.message.content or item.card_line)
    # This is how an excerpt shows its question, so that the two are recognized as duplicates.
    asked = questions_in(item.question.content)
    return f"(asked: {asked}) {text}" if asked else text


def questions_in(turn: str) -> str:
    """The sentences near its end that ask something."""
    ending = one_line(turn)[-2 * _QUESTION_CHARS :]
    return " ".join(filter(_ASKS.search, SENTENCE_END.split(ending)))[-_QUESTION_CHARS:]


def from_the_passage(item: Evidence) -> str:
    """A message from where a search matched it, which may share no word with the query."""
    start = item.passage.start
    return f"{'… ' if start else ''}{one_line(item.message.content[start:])}"


def peer_of(item: Evidence) -> str:
    return item.conclusion.observed_id or item.message.peer_id


def is_excerpt(item: Evidence) -> bool:
    return item.conclusion.origin == conclusions.ORIGIN_VERBATIM


def messages_behind(item: Evidence) -> set[str]:
    return {item.message.id, *(source.message_id for source in item.conclusion.sources)} - {""}


def messages_in(items: Iterable[Evidence]) -> set[str]:
    return {m for item in items for m in (*messages_behind(item), item.question.id)} - {""}


def beliefs_in(items: Iterable[Evidence]) -> set[str]:
    return {held.id for item in items for held in (item.conclusion, *item.replaced)} - {""}


def statement(item: Evidence, text: str) -> str:
    peer = peer_of(item)
    if item.message.HasField("tool"):
        return f"Tool activity of {peer}: {json.dumps(text, ensure_ascii=False)}"
    if item.HasField("message") or is_excerpt(item):
        return f"{peer} said: {json.dumps(text, ensure_ascii=False)}"
    return text if peer.casefold() in text.casefold() else f"About {peer}: {text}"


def labels_of(item: Evidence, zone: tzinfo, now: datetime) -> str:
    """The day on which it was said, what kind of thing it is, and whether it still holds."""
    if item.HasField("card_line"):
        return "profile"
    if item.HasField("message"):
        message = item.message
        changes = [_change(old, zone) for old in item.replaced[:_MOST_REPLACED]]
        if message.HasField("utc_offset_minutes"):
            zone = timezone(timedelta(minutes=message.utc_offset_minutes))
        return ", ".join([_day(message.created_at, zone), *changes])
    held = item.conclusion
    day = _day(held.last_said_at, zone)
    labels = [
        day,
        _LEVEL_LABELS.get(held.level),
        _KIND_LABELS.get(held.kind),
        f"about {held.event_date}" if held.event_date not in ("", day) else None,
        _end_of(held, zone, now),
    ]
    return ", ".join(label for label in labels if label)


def _change(old: conclusions.Conclusion, zone: tzinfo) -> str:
    words = json.dumps(clip_to_tokens(one_line(old.content), _REPLACED_TOKENS), ensure_ascii=False)
    return f"{words} was replaced on {_day(old.valid_until, zone)}"


def _end_of(held: conclusions.Conclusion, zone: tzinfo, now: datetime) -> str:
    if held.replaced_by_id:
        return f"replaced on {_day(held.valid_until, zone)}"
    expired = held.HasField("valid_until") and held.valid_until.ToDatetime(UTC) <= now
    return f"ended on {_day(held.valid_until, zone)}" if expired and not held.ending else ""


def _day(stamp: Timestamp, zone: tzinfo) -> str:
    return stamp.ToDatetime(UTC).astimezone(zone).date().isoformat()


def snippet(text: str, query: str, tokens: int) -> str:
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
