"""Reads the conversations and the memories of a Claude data export."""

import re
from collections.abc import Iterator

from peerage_importer.fields import list_of, object_of, spoken, text_of
from peerage_importer.readers.branches import ancestry, newest_leaf
from peerage_importer.records import (
    Fact,
    ImportOptions,
    Json,
    Record,
    Skip,
    Thread,
    Turn,
    UnreadableSource,
    legal_id,
)
from peerage_importer.times import moment

_EMPHASIZED = re.compile(r"\*{1,3}[^*\s][^*]*\*{1,3}")
_FRONT_MATTER = re.compile(r"\A---\r?\n\w+:.*?\n---\r?$", re.DOTALL | re.MULTILINE)


def read(conversation: Json, options: ImportOptions) -> Iterator[Record]:
    if not conversation.get("uuid"):
        raise UnreadableSource("the conversation has no uuid")
    session, assistant = f"claude:{legal_id(conversation['uuid'])}", options.assistant or "claude"
    peers = {"human": options.user, "assistant": assistant}
    messages = [object_of(message) for message in list_of(conversation["chat_messages"])]
    shown = _newest_branch(messages, options)
    yield Skip("on an edited or regenerated branch", len(messages) - len(shown))
    at, turns = moment(conversation.get("created_at"), options), []
    for message in shown:
        at = moment(message.get("created_at"), options) or at
        # Beside blocks, `text` holds placeholders for those that are not speech.
        text = spoken(message.get("content") or message.get("text"))
        yield Skip("attachment", len(list_of(message.get("attachments"))))
        if not (peer := peers.get(text_of(message.get("sender")).strip().casefold())):
            yield Skip("sender that is neither human nor assistant")
        elif text:
            turns.append(Turn(session, peer, text, at))
        else:
            yield Skip("no spoken text")
    if turns:
        title = conversation.get("name")
        yield Thread.of_chat(session, options.user, assistant, source="claude", title=title)
    yield from turns


def read_memories(account: Json, options: ImportOptions) -> Iterator[Record]:
    """Each paragraph or list item is a fact. Headings are not."""
    projects = object_of(account.get("project_memories")).values()
    for markdown in (account.get("conversations_memory"), *projects):
        yield from (Fact(options.user, options.user, text) for text in _statements(markdown))
    for file in map(object_of, list_of(account.get("memory_files"))):
        at = moment(file.get("updated_at"), options)
        yield from (
            Fact(options.user, options.user, t, at) for t in _statements(file.get("content"))
        )


def _statements(markdown: object) -> Iterator[str]:
    for line in map(str.strip, _FRONT_MATTER.sub("", text_of(markdown)).splitlines()):
        heading = line.startswith("#") or _EMPHASIZED.fullmatch(line)
        if not heading and (text := line.removeprefix("* ").lstrip("- ")):
            yield text


def _newest_branch(messages: list[Json], options: ImportOptions) -> list[Json]:

    by_id = {text_of(message.get("uuid")): message for message in messages}
    parents = {key: text_of(m.get("parent_message_uuid")) for key, m in by_id.items()}
    if not any(parent and parent in by_id for parent in parents.values()):
        return messages  # An older export, which is flat.
    newest = newest_leaf(parents, lambda key: moment(by_id[key].get("created_at"), options))
    return [by_id[key] for key in ancestry(parents, newest)]
