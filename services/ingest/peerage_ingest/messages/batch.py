"""Validates a batch of messages, and prepares the rows to store."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from peerage.v1.messages_pb2 import NewMessage, ToolActivity
from peerage_domain import validation
from peerage_domain.errors import InvalidArgument
from peerage_domain.text.markers import is_memory_file
from peerage_domain.text.secrets import mask_secrets
from peerage_ingest.configuration_checks import checked_for_message
from peerage_ingest.messages import tool_messages
from peerage_ingest.messages.audience import audience_of
from peerage_ingest.messages.metadata_secrets import mask_metadata
from peerage_ingest.messages.session_cache import SessionState

# The limit for a batch that holds one document. The longest upload has fewer pieces than this.
MAX_DOCUMENT_PIECES = 1000
MAX_OFFSET_MINUTES = 24 * 60 - 1


class ValidMessage(NamedTuple):
    """A validated message. `created_at` is None unless the caller gave it."""

    author: str
    content: str
    metadata: str
    configuration: str = "{}"
    created_at: datetime | None = None
    utc_offset_minutes: int | None = None
    tool: ToolActivity | None = None
    from_document: bool = False


class MessageRow(NamedTuple):
    given: ValidMessage
    public_id: str
    author: int
    content: str
    token_count: int
    created_at: datetime
    audience: list[int]
    fingerprint: bytes


def check_batch(messages: Sequence[NewMessage]) -> Iterator[ValidMessage]:
    most = validation.MAX_BATCH
    if len(messages) > most and all(message.from_document for message in messages):
        most = MAX_DOCUMENT_PIECES
    validation.check_size("messages", messages, most, least=1)
    return (_check(message, f"messages[{at}]") for at, message in enumerate(messages))


def prepare_batch(batch: list[ValidMessage], state: SessionState) -> Iterator[MessageRow]:
    return _prepare(batch, state, masking=state.configuration().mask_secrets)


def prepare_masked(batch: list[ValidMessage], state: SessionState) -> Iterator[MessageRow]:
    """For messages whose secrets have been masked already."""
    return _prepare(batch, state, masking=False)


def _prepare(
    batch: list[ValidMessage], state: SessionState, *, masking: bool
) -> Iterator[MessageRow]:
    now = datetime.now(UTC)
    audiences = {
        (author, own): audience_of(
            state.members[author],
            state.members.values(),
            reasoning=state.configuration(own).reasoning.enabled,
        )
        for author, own in {(given.author, given.configuration) for given in batch}
    }
    for given in map(_masked, batch) if masking else batch:
        content = tool_messages.readable(given.tool) if given.tool else given.content
        created_at, key = given.created_at or now, state.workspace.hash_key
        yield MessageRow(
            given=given,
            public_id=validation.new_id(),
            author=state.members[given.author].peer,
            content=content,
            token_count=tool_messages.token_count(content, given.tool),
            created_at=created_at,
            audience=audiences[given.author, given.configuration],
            fingerprint=fingerprint(key, given.author, created_at, content, given.tool),
        )


def fingerprint(
    key: bytes, author: str, created_at: datetime, content: str, tool: ToolActivity | None
) -> bytes:
    """Identifies a message across replays. Content has no NUL, so it cannot imitate a tool's."""
    said = b"\0" + tool.SerializeToString(deterministic=True) if tool else content.encode()
    heading = f"{author}\0{created_at.isoformat()}\0".encode()
    return hashlib.blake2b(heading + said, key=key, digest_size=16).digest()


def _masked(given: ValidMessage) -> ValidMessage:
    content, metadata = mask_secrets(given.content), mask_metadata(given.metadata)
    if given.tool:
        return given._replace(metadata=metadata, tool=tool_messages.masked(given.tool))
    if (content, metadata) == (given.content, given.metadata):
        return given
    return given._replace(content=content, metadata=metadata)


def _check(message: NewMessage, field: str) -> ValidMessage:
    content = validation.clean_text(message.content)
    validation.check_size(f"{field}.content", content, validation.MAX_MESSAGE_CHARS)
    if abs(message.utc_offset_minutes) > MAX_OFFSET_MINUTES:
        raise InvalidArgument(f"{field}.utc_offset_minutes must be less than a day.")
    has_tool = message.HasField("tool")
    if has_tool and content:
        raise InvalidArgument(
            f"{field} has both content and tool; put the text in tool.text or tool.result.output."
        )
    configured = message.HasField("configuration")
    return ValidMessage(
        author=validation.check_id(f"{field}.peer_id", message.peer_id),
        content=content,
        metadata=validation.clean_metadata(f"{field}.metadata", message.metadata_json),
        configuration=checked_for_message(message.configuration) if configured else "{}",
        created_at=validation.optional_moment(message, "created_at"),
        utc_offset_minutes=message.utc_offset_minutes
        if message.HasField("utc_offset_minutes")
        else None,
        tool=tool_messages.checked(f"{field}.tool", message.tool) if has_tool else None,
        # An agent's memory file is uploaded too, but it holds its author's own notes.
        from_document=message.from_document and not (has_tool or is_memory_file(content)),
    )
