"""Reads a Claude Code transcript, in file order because compaction breaks the parent chain."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce

from peerage_importer.fields import object_of, spoken, text_of, without_spans
from peerage_importer.records import ImportOptions, Json, Record, Skip, Thread, Turn, legal_id
from peerage_importer.times import moment

_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
_MADE_BY_THE_PROGRAM = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_INSERTED = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_MARKUP = ("<command-", "<local-command-", "<bash-", "<task-notification", "[Request interrupted")


def is_entry(record: Json) -> bool:
    return "type" in record and bool({"parentUuid", "leafUuid", "snapshot"} & record.keys())


def read(entries: Iterable[Json], stem: str, options: ImportOptions) -> Iterator[Record]:
    assistant = options.assistant or "claude-code"
    turns: list[Turn] = []
    details: Json = {}
    seen, reply = set(), None
    for entry in map(_as_typed, entries):
        kind, message = text_of(entry.get("type")), object_of(entry.get("message"))
        if kind in _TITLES:
            details[kind] = entry.get(_TITLES[kind])
        text = reduce(without_spans, _INSERTED, spoken(message.get("content")))
        uuid = text_of(entry.get("uuid"))
        if reason := "repeated line" if uuid and uuid in seen else _skip_reason(entry, text):
            yield Skip(reason)
            continue
        seen.add(uuid)
        details = {key: entry.get(key) for key in ("sessionId", "cwd", "gitBranch")} | details
        if reply and reply == message.get("id"):
            turns[-1] = replace(turns[-1], content=f"{turns[-1].content}\n\n{text}")
            continue
        session = f"claude-code:{legal_id(details['sessionId'] or stem)}"
        peer, reply = options.user if kind == "user" else assistant, message.get("id")
        turns.append(Turn(session, peer, text, moment(entry.get("timestamp"), options)))
    if turns:
        title = next((details[kind] for kind in _TITLES if details.get(kind)), None)
        about = {"title": title, "cwd": details["cwd"], "git_branch": details["gitBranch"]}
        yield Thread.of_chat(
            turns[0].session, options.user, assistant, source="claude-code", **about
        )
    yield from turns


def _as_typed(entry: Json) -> Json:
    """What a person types while the agent is working is written down as an attachment."""
    queued = object_of(entry.get("attachment"))
    if queued.get("type") != "queued_command" or queued.get("commandMode", "prompt") != "prompt":
        return entry
    by_person = object_of(queued.get("origin")).get("kind", "human") == "human"
    made = queued.get("isMeta") or not by_person
    return entry | {"type": "user", "message": {"content": queued.get("prompt")}, "isMeta": made}


def _skip_reason(entry: Json, text: str) -> str | None:
    if entry.get("type") not in ("user", "assistant"):
        return "not a message"
    if entry.get("isSidechain"):
        return "subagent's message"
    synthetic = object_of(entry.get("message")).get("model") == "<synthetic>"
    if synthetic or any(map(entry.get, _MADE_BY_THE_PROGRAM)) or text.startswith(_MARKUP):
        return "written by the program"
    return None if text else "no spoken text"
