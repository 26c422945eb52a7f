"""Reads one conversation of a ChatGPT data export."""

import re
from collections.abc import Iterator
from datetime import datetime

from peerage_importer.fields import object_of, spoken, text_of
from peerage_importer.readers.branches import ancestry, newest_leaf
from peerage_importer.records import (
    ChatGptMemory,
    Fact,
    ImportOptions,
    Json,
    MemoryDeletion,
    Record,
    Skip,
    Thread,
    Turn,
    UnreadableSource,
    legal_id,
)
from peerage_importer.times import moment

_FORGET = re.compile(r"(please,? )?forget\b", re.IGNORECASE)


def read(conversation: Json, options: ImportOptions) -> Iterator[Record]:
    nodes = {key: object_of(node) for key, node in object_of(conversation["mapping"]).items()}
    messages = {
        key: said for key, node in nodes.items() if (said := object_of(node.get("message")))
    }
    # A request to forget took effect, whatever became of its branch or its conversation.
    for key, message in list(messages.items()):
        if _FORGET.match(words := _sent_to_memory(message)):
            when = message.get("create_time") or conversation.get("create_time")
            yield MemoryDeletion(words, moment(when, options))
            del messages[key]
    if conversation.get("is_do_not_remember"):
        yield Skip("in a conversation marked not to be remembered", len(messages))
        return
    at = moment(conversation.get("create_time"), options)
    name = conversation.get("conversation_id") or conversation.get("id") or (at and at.timestamp())
    if not name:
        raise UnreadableSource("the conversation has neither an id nor a create_time")
    session, assistant = f"chatgpt:{legal_id(name)}", options.assistant or "chatgpt"
    parents = {key: text_of(node.get("parent")) for key, node in nodes.items()}
    leaf = text_of(conversation.get("current_node"))
    if leaf not in nodes:
        leaf = newest_leaf(
            parents, lambda key: moment(messages.get(key, {}).get("create_time"), options)
        )
    shown = [messages[key] for key in ancestry(parents, leaf) if key in messages]
    yield Skip("on an edited or regenerated branch", len(messages) - len(shown))
    records = []
    for message in shown:
        at = moment(message.get("create_time"), options) or at
        records.append(_record(message, session, options.user, assistant, at))
    if any(isinstance(record, Turn) for record in records):
        title = conversation.get("title")
        yield Thread.of_chat(session, options.user, assistant, source="chatgpt", title=title)
    yield from records


def _record(message: Json, session: str, user: str, assistant: str, at: datetime | None) -> Record:
    role, content = object_of(message.get("author")).get("role"), object_of(message.get("content"))
    metadata, recipient = object_of(message.get("metadata")), message.get("recipient") or "all"
    text = spoken(content.get("parts"))
    if note := _sent_to_memory(message):
        return ChatGptMemory(user, user, note, at, session=session)
    about_user = object_of(metadata.get("user_context_message_data")).get("about_user_message")
    if spoken(about_user):
        return Fact(user, user, spoken(about_user), at)
    if role not in ("user", "assistant") or recipient != "all":
        return Skip("system or tool message")
    if metadata.get("is_visually_hidden_from_conversation"):
        return Skip("hidden message")
    if not text or content.get("content_type") not in ("text", "multimodal_text"):
        return Skip("no spoken text")
    return Turn(session, user if role == "user" else assistant, text, at)


def _sent_to_memory(message: Json) -> str:
    """`bio` is ChatGPT's own memory tool."""
    role, content = object_of(message.get("author")).get("role"), object_of(message.get("content"))
    if role != "assistant" or message.get("recipient") != "bio":
        return ""
    return spoken(content.get("parts") or content.get("text"))
