"""What is indexed: a session's messages, or a peer's conclusions, in order."""

from dataclasses import dataclass
from typing import NamedTuple

from peerage_context.index.store import Address
from peerage_domain.sentences import sentences
from peerage_store.statements import Executor, Statement, Statements

SQL = Statements("peerage_context", "documents")

CHUNK_CHARS = 800
# A point's id is its row's id times this, plus the chunk's number.
MAX_CHUNKS = 256


class Document(NamedTuple):
    address: Address
    # Its place in its session's or peer's order.
    cursor: int
    chunks: list[str]


@dataclass(frozen=True, slots=True)
class Source:
    _read: Statement
    _existing: Statement

    async def documents(
        self, db: Executor, subject: int, *, after: int, limit: int, newest: bool = False
    ) -> list[Document]:
        order = (SQL.newest_first if newest else SQL.oldest_first).clause()
        rows = await self._read.rows(db, subject=subject, after=after, limit=limit, order=order)
        return [
            Document(
                Address(row["id"], row["peer"], row["session"], row["position"]),
                row["cursor"],
                chunks_of(row["content"]),
            )
            for row in rows
        ]

    async def existing(self, db: Executor, keys: list[int]) -> set[int]:
        return set(await self._existing.column(db, keys=keys))


MESSAGES = Source(SQL.messages, SQL.existing_messages)
CONCLUSIONS = Source(SQL.conclusions, SQL.existing_conclusions)


def chunks_of(content: str) -> list[str]:
    if len(content) <= CHUNK_CHARS:
        return [content] if content.strip() else []
    chunks: list[str] = []
    for sentence in sentences(content):
        if chunks and len(chunks[-1]) + len(sentence.text) < CHUNK_CHARS:
            chunks[-1] += f" {sentence.text}"
        else:
            chunks.append(sentence.text)
    return chunks[:MAX_CHUNKS]
