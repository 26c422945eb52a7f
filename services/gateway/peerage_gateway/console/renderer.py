"""The Jinja environment, and the filters that the templates use. All output is escaped."""

from datetime import UTC, datetime

from google.protobuf.timestamp_pb2 import Timestamp
from jinja2 import Environment, PackageLoader, StrictUndefined

from peerage.context import slot_value
from peerage.v1.conclusions_pb2 import Conclusion, Edit
from peerage_domain.display import counted, enum_word
from peerage_domain.money import money
from peerage_gateway.console.citations import split_at_citations
from peerage_gateway.console.names import peer_name, session_title

_PAST = {
    "assert": "Asserted",
    "correct": "Corrected",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "retract": "Retracted",
    "restore": "Restored",
    "undo": "A change was undone",
}


def day(time: Timestamp) -> str:
    moment = time.ToDatetime(UTC)
    return f"{moment.day} {moment:%b %Y}"


def minute(time: Timestamp) -> str:
    return f"{day(time)}, {time.ToDatetime(UTC):%H:%M} UTC"


def ago(time: Timestamp) -> str:
    """How long ago within a week, and otherwise the day."""
    minutes = int((datetime.now(UTC) - time.ToDatetime(UTC)).total_seconds() // 60)
    if not 0 <= minutes < 7 * 24 * 60:
        return day(time)
    for size, unit in ((24 * 60, "day"), (60, "hour"), (1, "minute")):
        if minutes >= size:
            return f"{counted(minutes // size, unit)} ago"
    return "just now"


def status(conclusion: Conclusion) -> str:
    if conclusion.HasField("retracted_at"):
        return "corrected" if conclusion.replaced_by_id else "retracted"
    if conclusion.replaced_by_id:
        return "replaced"
    ends = conclusion.HasField("valid_until")
    if ends and conclusion.valid_until.ToDatetime(UTC) <= datetime.now(UTC):
        return "expired"
    return "held"


def observers_of(edit: Edit) -> list[str]:
    changed = *edit.lost, *edit.gained, *edit.pinned, *edit.unpinned
    return list(dict.fromkeys(conclusion.observer_id for conclusion in changed))


def past(change: str) -> str:
    """The heading for an entry in a conclusion's history."""
    return _PAST.get(change, change.replace("_", " ").capitalize())


TEMPLATES = Environment(
    loader=PackageLoader("peerage_gateway.console"),
    autoescape=True,
    enable_async=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(
    day=day,
    minute=minute,
    ago=ago,
    peer_name=peer_name,
    session_title=session_title,
    counted=counted,
    enum_word=enum_word,
    status=status,
    observers_of=observers_of,
    past=past,
    slot_value=slot_value,
    money=money,
    grouped="{:,}".format,
    split_at_citations=split_at_citations,
)
