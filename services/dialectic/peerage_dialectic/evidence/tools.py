"""The tools that a model may use. None takes a peer, a session or a scope as an argument."""

import asyncio
import json
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any

from peerage.v1.dialectic_pb2 import Evidence, ToolCall
from peerage_dialectic.evidence.evidence_set import EvidenceEntry, EvidenceSet
from peerage_dialectic.evidence.first_search import MOST_LISTED, merged_hits
from peerage_dialectic.evidence.lines import chars_in
from peerage_dialectic.evidence.reader import EvidenceReader
from peerage_dialectic.question import Question
from peerage_dialectic.spans import tool_span
from peerage_domain.text.dates import Period
from peerage_domain.validation import clean_text
from peerage_models.chat.model import Json
from peerage_models.prompts import load_prompt
from peerage_runtime.offload import offload_slow
from peerage_store.reads.topics import Topic

# The reasoner's own search, of conclusions and messages at once. It is not offered to a model.
SEARCH_ALL = "search"
LIST = "list_memory"
HITS = 12
SCAN_ROWS = 40
RESULT_TOKENS = 1_200
LIST_TOKENS = 6_000
MAX_ARGUMENT_CHARS = 1_000
# Of the level's prompt. The rest is for the instructions, the question and the model's turns.
_EVIDENCE_SHARE = 0.8
_TOPIC_PARTS = "entity", "attribute", "first_day", "last_day"


class BadToolCall(Exception):
    """The message goes back to the model."""


@cache
def tool_definitions() -> list[Json]:
    return [
        {
            "type": "function",
            "function": {
                "name": name,
                "description": tool["description"],
                "parameters": {
                    "type": "object",
                    "properties": tool["parameters"],
                    "required": tool.get("required", list(tool["parameters"])),
                },
            },
        }
        for name, tool in json.loads(load_prompt("peerage_dialectic", "tools")).items()
    ]


class Toolbox:
    """The same calls over the same memory add the same evidence, which the cache relies on."""

    def __init__(self, reader: EvidenceReader, question: Question, evidence: EvidenceSet) -> None:
        self.evidence = evidence
        self.calls: list[ToolCall] = []
        self._reader = reader
        self._question = question

    async def run(self, name: str, arguments: Json) -> tuple[str, list[EvidenceEntry]]:
        """Returns the result's text for the model, and the new entries that it shows."""
        # The arguments may quote the evidence, and a search sends them to the embedder.
        await self._reader.confirm_inputs()
        try:
            with tool_span(_known(name)):
                result = await (
                    self._list(arguments) if name == LIST else self._find(name, arguments)
                )
        except BadToolCall as problem:
            return f"Error: {problem}", []
        await self._reader.record_inputs(self.evidence)
        self.calls.append(ToolCall(name=name, arguments_json=json.dumps(arguments)))
        return result

    @property
    def _room(self) -> int:
        return int(self._question.level.prompt_tokens * _EVIDENCE_SHARE) - self.evidence.tokens

    async def _list(self, arguments: Json) -> tuple[str, list[EvidenceEntry]]:
        items, total = await self._reader.listing(self._topic(arguments), MOST_LISTED)
        if not items:
            return "Nothing found. Try another name or attribute, or search.", []
        room = min(self._room, LIST_TOKENS)
        added = await offload_slow(
            chars_in(items), self.evidence.add_latest, items, self._question.text, room
        )
        listed = [entry for entry in map(self.evidence.entry_for, items) if entry]
        order = " ".join(f"[{number}]" for number in dict.fromkeys(e.number for e in listed))
        extent = f"All {total}" if len(listed) == total else f"Only {len(listed)} of {total}"
        return "\n".join([*(e.line for e in added), f"{extent}, oldest first: {order}"]), added

    async def _find(self, name: str, arguments: Json) -> tuple[str, list[EvidenceEntry]]:
        items, query = await self._read(name, arguments)
        known = {entry.number: entry for entry in map(self.evidence.entry_for, items) if entry}
        # The reasoner's own search is not limited by the room left, as each prompt picks what fits.
        room = RESULT_TOKENS if name == SEARCH_ALL else min(self._room, RESULT_TOKENS)
        added = await offload_slow(chars_in(items), self.evidence.add, items, query, room)
        lines = [entry.line for entry in added]
        if known:
            lines.append("Already in the evidence: " + " ".join(f"[{n}]" for n in known))
        if len(items) == SCAN_ROWS or not all(map(self.evidence.entry_for, items)):
            lines.append("There may be more than is shown; ask more narrowly.")
        return "\n".join(lines) or "Nothing found.", added

    async def _read(self, name: str, arguments: Json) -> tuple[list[Evidence], str]:
        """What was found, and the words to cut long texts around."""
        reader = self._reader
        match name:
            case "read_messages":
                start, end = self._days(arguments)
                return await reader.between(start, end, SCAN_ROWS), self._question.text
            case "follow_premises":
                held = self._numbered(arguments.get("number")).conclusion
                return await reader.support_of(held), held.content
            case "grep_messages":
                phrase = _text(arguments, "text")
                return await reader.grep(phrase, SCAN_ROWS), phrase
        query = _text(arguments, "query")
        if name == "search_memory":
            return await reader.conclusions(query, HITS), query
        if name == "search_messages":
            return await reader.messages(query, HITS), query
        held_hits, said_hits = await asyncio.gather(
            reader.conclusions(query, HITS // 2), reader.messages(query, HITS)
        )
        return merged_hits(held_hits, said_hits, self._question.level.item_tokens), query

    def _topic(self, arguments: Json) -> Topic:
        given = {name: _text(arguments, name) for name in _TOPIC_PARTS if arguments.get(name)}
        if not given:
            raise BadToolCall(f"give at least one of {', '.join(_TOPIC_PARTS)}.")
        days = {"first_day": str(date.min), "last_day": str(date.max)}
        start, end = self._days(days | given)
        return Topic(
            names=[given["entity"]] if "entity" in given else (),
            attribute=given.get("attribute", "").lower(),
            periods=[Period(start.date(), end.date() - timedelta(1))]
            if days.keys() & given
            else (),
        )

    def _days(self, arguments: Json) -> tuple[datetime, datetime]:
        try:
            first, last = (
                date.fromisoformat(_text(arguments, name)[:10])
                for name in ("first_day", "last_day")
            )
        except ValueError:
            raise BadToolCall("write first_day and last_day as YYYY-MM-DD.") from None
        # The calendar's outermost days cannot be moved to another zone.
        first, last = (min(max(day, date(2, 1, 1)), date(9998, 1, 1)) for day in (first, last))
        midnight = time(tzinfo=self._question.zone)
        return datetime.combine(first, midnight), datetime.combine(last + timedelta(1), midnight)

    def _numbered(self, number: Any) -> Evidence:
        for entry in self.evidence.entries:
            if str(entry.number) == str(number) and entry.item.HasField("conclusion"):
                return entry.item
        raise BadToolCall("number must be that of a conclusion in the evidence.")


def _known(name: str) -> str:
    offered = [tool["function"]["name"] for tool in tool_definitions()]
    if name not in (*offered, SEARCH_ALL):
        raise BadToolCall(f"there is no such tool; use one of {', '.join(offered)}.")
    return name


def _text(arguments: Json, name: str) -> str:
    value = arguments.get(name)
    text = clean_text(value).strip() if isinstance(value, str) else ""
    if not 0 < len(text) <= MAX_ARGUMENT_CHARS:
        raise BadToolCall(f"{name} must be a text of 1 to {MAX_ARGUMENT_CHARS:,} characters.")
    return text
