"""Renders the API's messages as text and tables for a terminal."""

from collections.abc import Iterable
from datetime import UTC
from typing import TYPE_CHECKING

from rich.table import Table
from rich.text import Text

from peerage_cli.terminal import plain, table
from peerage_domain.display import enum_word

if TYPE_CHECKING:
    from google.protobuf.timestamp_pb2 import Timestamp

    from peerage.v1.conclusions_pb2 import Conclusion, Source
    from peerage.v1.context_pb2 import BriefResponse, MessageHit
    from peerage.v1.dialectic_pb2 import Answer
    from peerage.v1.entities_pb2 import Entity
    from peerage.v1.messages_pb2 import Message
    from peerage.v1.peers_pb2 import Peer
    from peerage.v1.sessions_pb2 import Session


def local_time(stamp: "Timestamp") -> str:
    return f"{stamp.ToDatetime(UTC).astimezone():%Y-%m-%d %H:%M}"


def provenance(conclusion: "Conclusion") -> str:
    notes = [enum_word(conclusion, "kind"), conclusion.model or enum_word(conclusion, "origin")]
    if (level := enum_word(conclusion, "level")) != "explicit":
        notes.append(level)
    if conclusion.event_date:
        notes.append(f"on {conclusion.event_date}")
    if conclusion.times_derived > 1:
        notes.append(f"said {conclusion.times_derived} times")
    if conclusion.pinned:
        notes.append("pinned")
    if conclusion.HasField("retracted_at"):
        notes.append("retracted")
    elif conclusion.replaced_by_id:
        notes.append("replaced")
    elif conclusion.HasField("valid_until"):
        notes.append(f"until {local_time(conclusion.valid_until)}")
    return ", ".join(notes)


def statement(conclusion: "Conclusion") -> Text:
    return plain(conclusion.content) + plain(f"  ({provenance(conclusion)})", "dim")


def quoted(source: "Source") -> Text:
    place = f"  {source.peer_id} in {source.session_id}"
    return Text.assemble(plain(f"“{source.quote}”", "green"), plain(place, "dim"))


def conclusions_table(conclusions: Iterable["Conclusion"]) -> Table:
    rows = ((plain(c.id, "dim"), c.observed_id, statement(c)) for c in conclusions)
    return table(("Id", "About", "Conclusion"), rows)


def peers_table(peers: Iterable["Peer"]) -> Table:
    rows = ((p.id, p.display_name, enum_word(p, "role"), local_time(p.created_at)) for p in peers)
    return table(("Peers", "Name", "Role", "Created"), rows)


def sessions_table(sessions: Iterable["Session"]) -> Table:
    return table(("Sessions", "Created"), ((s.id, local_time(s.created_at)) for s in sessions))


def briefing_table(briefing: "BriefResponse") -> Table:
    rows = (
        (plain(line.conclusion.id, "dim"), enum_word(line, "reason"), plain(line.text))
        for line in briefing.lines
    )
    return table(("Id", "Reason", "Line"), rows)


def messages_table(messages: Iterable["Message"]) -> Table:
    return table(("Id", "Message"), ((plain(m.id, "dim"), _said(m, m.content)) for m in messages))


def hits_table(hits: Iterable["MessageHit"]) -> Table:
    rows = (
        (plain(h.message.id, "dim"), f"{h.relevance:.2f}", _said(h.message, _passage(h)))
        for h in hits
    )
    return table(("Id", "Relevance", "Message"), rows)


def entities_table(entities: Iterable["Entity"]) -> Table:
    rows = (
        (e.name, ", ".join(e.aliases), ", ".join(e.attributes), str(e.conclusion_count))
        for e in entities
    )
    return table(("Name", "Also called", "Attributes", "Conclusions"), rows)


def _said(message: "Message", text: str) -> Text:
    place = plain(f" in {message.session_id}, {local_time(message.created_at)}\n", "dim")
    words = plain(text, "dim" if message.HasField("tool") else "")
    return Text.assemble(plain(message.peer_id, "cyan"), place, words)


def _passage(hit: "MessageHit") -> str:
    content, passage = hit.message.content, hit.passage
    before, after = content[: passage.start].strip(), content[passage.end :].strip()
    return f"{'… ' if before else ''}{passage.text}{' …' if after else ''}"


def citations(answer: "Answer", *, ids: bool = True) -> Table:
    """The source of each citation in the answer, or the top evidence if it cites nothing."""
    grid = Table.grid(padding=(0, 1))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for item in [e for e in answer.evidence if e.cited] or answer.evidence[:3]:
        if item.HasField("conclusion"):
            lines = [quoted(source) for source in item.conclusion.sources[:2]]
            lines = lines or [statement(item.conclusion)]
        elif item.card_line:
            lines = [plain(item.card_line) + plain("  from the card", "dim")]
        else:
            said = item.message
            place = plain(f"  {said.peer_id} in {said.session_id}", "dim")
            lines = [Text.assemble(plain(f"“{said.content[:300]}”", "green"), place)]
        if ids and not item.card_line:
            lines[0] += plain(f"  {item.conclusion.id or item.message.id}", "dim")
        grid.add_row(plain(f"[{item.number}]", "bold"), Text("\n").join(lines))
    return grid
